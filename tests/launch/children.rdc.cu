// As a release is built.
#undef MUDA_LIKE_CHECKS
#define MUDA_LIKE_CHECKS 0
#include "tests/support/gpu.cuh"

namespace {

__global__ void add_one(int* count) { atomicAdd(count, 1); }

__global__ void slow_digit(int* to, int digit) {
  spin_for(1000);
  *to = *to * 10 + digit;
}

__global__ void one_child_each(int n, int* count) {
  if (static_cast<int>(blockIdx.x * blockDim.x + threadIdx.x) < n) {
    Kernel{Stream::FireAndForget{}, add_one}(count);
  }
}

__global__ void slow_family(int* count, int generations) {
  spin_for(2000);
  atomicAdd(count, 1);
  if (generations > 1) Kernel{1, 2, Stream::FireAndForget{}, slow_family}(count, generations - 1);
}

__global__ void copy_int(const int* from, int* to) { *to = *from; }

__global__ void tail_first(int* values) {
  Kernel{Stream::TailLaunch{}, copy_int}(values, values + 1);
  for (int i = 0; i < 4; ++i) Kernel{Stream::FireAndForget{}, slow_family}(values, 3);
}

__global__ void recurse(int* count, int left) {
  atomicAdd(count, 1);
  if (left > 1) Kernel{Stream::FireAndForget{}, recurse}(count, left - 1);
}

__global__ void relay(int* count, int left) {
  ++*count;
  if (left > 1) fixed::Kernel<1, 1, Stream::TailLaunch{}, relay>(count, left - 1);
}

constexpr int bad_launch_line = __LINE__ + 2;
__global__ void launch_with(int block, StreamView stream, int* count) {
  Kernel{1, block, stream, add_one}(count);
}

__global__ void use_shared(int* out) {
  extern __shared__ int words[];
  words[30'000] = 5;
  *out = words[30'000];
}

__host__ __device__ void three_digits(int* to) {
  Kernel{Stream::FireAndForget{}, slow_digit}(to, 1).kernel(1, 1, slow_digit)(to, 2).kernel(
      1, 1, 0, slow_digit)(to, 3);
}

__global__ void steps_in_a_kernel(View<int> v, View<int, 0> order, View<int, 0> n) {
  on(Stream::FireAndForget{})
      .then(Sequence{Once{[=] {
                       spin_for(1000);
                       *order = 1;
                       *n = 5;
                     }},
                     Once{Digit{order, 2}}},
            ParallelFor{v.size(), [=](int i) { v(i) = i + *order; }},
            ParallelFor{0, [=](int) { *order = 9; }}, ParallelFor{n, [=](int i) { v(i) = -1; }})
      .kernel(1, 1, [=](char a, double b) { *order += a + static_cast<int>(b); })(char{1}, 100.0);
}

/// `start` launches `tail_first`, directly or through a parent.
void check_descendants_are_seen(void (*start)(StreamView, int*)) {
  const Stream stream;
  DeviceBuffer<int> values(4);
  const auto steps = Sequence{Fill{values, 0}, [&](StreamView s) { start(s, values.data()); },
                              Once{[v = values.view()] __device__ { v(2) = v(0), v(3) = v(1); }}};
  on(stream).then(steps);
  CHECK(all_are(values.to_host(stream), 28));
  on(stream).then(Graph{steps});
  CHECK(all_are(values.to_host(stream), 28));
}

}  // namespace

TEST_CASE("one function chains on the host and in a device lambda") {
  DeviceVar<int> order;
  three_digits(order.data());
  Kernel{[to = order.data()] __device__ { three_digits(to); }}();
  CHECK(order.get({}) == 123123);
}

TEST_CASE("a tail launch and the next host launch see every descendant's writes") {
  check_descendants_are_seen([](StreamView s, int* values) { Kernel{s, tail_first}(values); });
}

TEST_CASE("an overlapping step waits for the children of the step before") {
  check_descendants_are_seen([](StreamView s, int* values) {
    on(s).then(Once{[values] __device__ { Kernel{Stream::FireAndForget{}, tail_first}(values); }});
  });
}

TEST_CASE("a step that tail-launches ends with nothing after it") {
  const Stream stream;
  DeviceVar<int> count;
  const auto parent = [p = count.data()]
      __device__(int) { Kernel{Stream::TailLaunch{}, add_one}(p); };
  for (int round = 0; round < 20; ++round) on(stream).then(ParallelFor{1, parent}).synchronize();
  CHECK(count.get(stream) == 20);
}

TEST_CASE("deep recursion and a long relay finish") {
  const Stream stream;
  DeviceVar<int> count;
  Kernel{stream, recurse}(count.data(), 64).kernel(1, 1, relay)(count.data(), scaled(100'000, 100));
  CHECK(count.get(stream) == 64 + scaled(100'000, 100));
}

TEST_CASE("steps run from a kernel") {
  const Stream stream;
  DeviceBuffer<int> values(100'000);
  DeviceVar<int> order;
  DeviceVar<int> n;
  Kernel{stream, steps_in_a_kernel}(values, order, n);
  auto expected = iota(100'000, 12);
  std::fill_n(expected.begin(), 5, -1);
  CHECK(values.to_host(stream) == expected);
  CHECK(order.get(stream) == 113);
}

TEST_CASE("every lost child is counted" * doctest::test_suite("faults")) {
  const Stream stream;
  DeviceVar<int> ran;
  one_child_each<<<196, 256, 0, stream>>>(50'000, ran.data());
  const Error error = error_of([&] { stream.synchronize(); });
  CHECK_FALSE(error.is_fatal());
  CHECK_MENTIONS(error, "set_pending_launch_limit");
  CHECK_MENTIONS(error, "launches lost: " + std::to_string(50'000 - ran.get(stream)) + ";");
}

TEST_CASE("a higher pending-launch limit loses none") {
  if (ran_in_own_process()) return;
  DeviceVar<int> ran;
  set_pending_launch_limit(20'000);
  Kernel{40, 256, one_child_each}(10'000, ran.data());
  CHECK(ran.get({}) == 10'000);
  CHECK_ERROR("-1 is outside", set_pending_launch_limit(-1));
}

TEST_CASE("a bad launch in a kernel is thrown once with its line") {
  const Stream stream;
  DeviceVar<int> count;
  const std::string line = "children.rdc.cu:" + std::to_string(bad_launch_line) + ": ";
  const auto run = [&](int block, StreamView to) {
    Kernel{stream, launch_with}(block, to, count.data()).synchronize();
  };
  CHECK_ERROR(line + "a block of 1025", run(1025, Stream::TailLaunch{}));
  CHECK_ERROR(line + "wrong stream", run(1, {}));
  CHECK_ERROR(line + "wrong stream", run(1, stream));
  CHECK_ERROR(line + "wrong stream", run(1, Stream::GraphTailLaunch{}));
  run(7, Stream::TailLaunch{});
  CHECK(count.get(stream) == 7);
}

TEST_CASE("a child gets large shared memory once the host allows it") {
  DeviceVar<int> out;
  const Once parent{[p = out.data()]
                    __device__ { Kernel{1, 1, 130'000, Stream::TailLaunch{}, use_shared}(p); }};
  // Memcheck takes the arguments of a launch that CUDA refuses for a wild write.
  if (!sanitized()) CHECK_ERROR("allow_shared_memory", on({}).then(parent).synchronize());
  allow_shared_memory(use_shared, 130'000);
  on({}).then(parent);
  CHECK(out.get({}) == 5);
}
