#include "tests/memory/random_operations.cuh"

TEST_CASE("random buffer operations match a vector on the GPU") {
  check_random_operations(scaled(100, 10));
}

TEST_CASE("running out of memory loses nothing") {
  const Stream stream;
  DeviceBuffer<int> buffer(iota(10));
  const Error error = error_of([&] { buffer.resize(1LL << 38, stream); });
  CHECK(error.code() == cudaErrorMemoryAllocation);
  CHECK_MENTIONS(error, "1099511627776 bytes");
  CHECK_MENTIONS(error, "are free");
  CHECK(buffer.to_host(stream) == iota(10));
}

TEST_CASE("set and assign take their values at once and do not wait") {
  const Stream stream;
  DeviceVar<int> value;
  DeviceBuffer<int> small(4);
  DeviceBuffer<int> large(1 << 20);
  PinnedBuffer<int> pinned(iota(4));
  auto values = iota(1 << 20);
  on(stream).then(Once{Pause{300}});
  int answer = 42;
  value.set(answer, stream);
  small.assign(pinned, stream);
  large.assign(values, stream);
  answer = pinned[0] = values.back() = -1;
  CHECK_PENDING(stream);
  CHECK(value.get(stream) == 42);
  CHECK(small.to_host(stream) == iota(4));
  CHECK(large.to_host(stream) == iota(1 << 20));
}

TEST_CASE("resizes and fills and sums make no host wait") {
  const Stream stream;
  DeviceBuffer<int> buffer(10);
  DeviceVar<int> sum;
  buffer.reserve(10'000, stream);
  for (const int milliseconds : {0, 200}) {  // The first round loads the kernels.
    on(stream).then(Once{Pause{milliseconds}});
    for (const int n : {5000, 100, 10'000}) {
      buffer.resize(n, stream);
      on(stream).then(Fill{buffer, 2},
                      Sum{n, [v = buffer.view()] __device__(int i) { return v(i); }, sum});
    }
  }
  CHECK_PENDING(stream);
  CHECK(sum.get(stream) == 20'000);
}

TEST_CASE("a buffer dropped under a running kernel is not reused") {
  const Stream busy = Stream::non_blocking();
  const Stream other;
  DeviceVar<int> seen;
  for (const bool capturing : {false, true}) {
    if (capturing) other.begin_capture(cudaStreamCaptureModeGlobal);
    {
      const DeviceBuffer<int> doomed(iota(1000));
      on(busy).then(Once{[v = doomed.view(), out = seen.view()] __device__ {
        spin_for(50'000);
        *out += v(999);
      }});
    }
    const DeviceBuffer<int> successor(1000);
    if (capturing) CHECK(other.end_capture().release() != nullptr);
    CHECK(busy.query());
  }
  CHECK(seen.get(busy) == 2 * 999);
}

TEST_CASE("a full device still assigns and drops safely" * doctest::test_suite("large")) {
  if (ran_in_own_process()) return;
  const Stream busy = Stream::non_blocking();
  DeviceBuffer<int> kept(1 << 24);
  auto doomed = std::make_unique<DeviceBuffer<int>>(10);
  on(busy).then(Once{Pause{0}}).synchronize();
  void* hoard = nullptr;
  for (std::size_t bytes = std::size_t{1} << 36; bytes > 0;) {
    if (cudaMalloc(&hoard, bytes) != cudaSuccess) bytes /= 2;
  }
  kept.assign(iota(1 << 24), busy);
  CHECK(kept.to_host(busy) == iota(1 << 24));
  on(busy).then(Once{Pause{100}});
  doomed.reset();
  CHECK(busy.query());
}

TEST_CASE("a buffer outlives its stream") {
  DeviceBuffer<bool> buffer;
  {
    const Stream stream;
    buffer.resize(3, stream);
    on(stream).then(Fill{buffer.view().subview(1, 1), true});
  }
  CHECK(buffer.to_host({}) == std::vector<bool>{false, true, false});
}

TEST_CASE("an AppendList counts what did not fit and keeps the rest") {
  const Stream stream;
  AppendList<int> list(100);
  DeviceVar<int> sum;
  const auto push = [&](int n) {
    on(stream).then(ParallelFor{n, [l = list.view()] __device__(int i) { l.push(i); }});
  };
  push(100'000);
  CHECK(list.size(stream) == 100);
  CHECK(list.overflow(stream) == 99'900);
  const auto kept = list.to_host(stream);
  list.reserve(100'000, stream);
  CHECK(list.to_host(stream) == kept);
  list.clear(stream);
  push(1000);
  on(stream).then(
      ParallelFor{list, [l = list.view()] __device__(int i) { l(i) *= 2; }},
      Sum{std::as_const(list), [l = list.view()] __device__(int i) { return l(i); }, sum});
  CHECK(list.overflow(stream) == 0);
  CHECK(sum.get(stream) == 999 * 1000);
}

TEST_CASE("peak remembers an overflow that clear forgets" * doctest::test_suite("loops")) {
  const Stream stream;
  AppendList<int> list(100);
  DeviceVar<int> pass;
  const auto push = [&](int first, int later) {
    const auto body = [=, l = list.view(), k = pass.view()] __device__(int i) {
      if (i < (*k == 0 ? first : later)) l.push(i);
    };
    on(stream).then(Fill{pass, 0},
                    While{Below{pass.view(), 2}, [&](StreamView s) { list.clear(s); },
                          ParallelFor{1000, body}, Once{Add{pass.view()}}});
    return list.peak(stream);
  };
  CHECK(push(70, 50) == 70);
  CHECK(push(1000, 50) == 1000);
  CHECK(list.overflow(stream) == 0);
  CHECK(push(0, 300) == 1000);
  list.reserve(10'000'000, stream);
  CHECK(list.peak(stream) == 100);
  CHECK(push(120, 3) == 120);
  CHECK(list.to_host(stream).capacity() == 3);
}

TEST_CASE("memory that was freed on a busy stream can be allocated again" *
          doctest::test_suite("large")) {
  if (ran_in_own_process()) return;
  constexpr std::size_t gib = 1 << 30;
  const Stream stream;
  on(stream).then(Once{Pause{0}}).synchronize();
  std::size_t free = 0;
  std::size_t total = 0;
  void* ballast = nullptr;
  cudaMemGetInfo(&free, &total);
  REQUIRE(cudaMalloc(&ballast, free - 5 * gib) == cudaSuccess);
  DeviceBuffer<char> old(3 * gib);
  DeviceBuffer<char> fresh;
  on(stream).then(Once{Pause{300}});
  old.free(stream);
  fresh.resize(4 * gib, stream);
  CHECK(fresh.size() == 4 * gib);
}
