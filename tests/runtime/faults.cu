#include "muda_like/fuse.cuh"
#include "muda_like/portable.cuh"
#include "tests/support/gpu.cuh"

namespace {

__global__ void store(int* to) { *to = 1; }
__global__ void require_even(int n) { MUDA_LIKE_ASSERT(n % 2 == 0); }

struct Store {
  __device__ void operator()(int i) const { to(i) = 1; }
  View<int> to;
};

}  // namespace

TEST_CASE("an illegal address is fatal and destructors stay quiet" *
          doctest::test_suite("faults")) {
  if (std::string output; ran_in_own_process(&output)) {
    CHECK(output.empty());
    return;
  }
  const Stream stream;
  const Event event;
  DeviceBuffer<int> buffer(10);
  const PinnedBuffer<int> pinned(10);
  const Graph graph{Fill{buffer, 1}, HostCall{[] {}}};
  const Error error = error_of([&] { Kernel{stream, store}(nullptr).synchronize(); });
  CHECK(error.is_fatal());
  CHECK(stream.synchronize_no_throw() == error.code());
}

TEST_CASE("a body that uses an arena of the host is stopped" * doctest::test_suite("faults")) {
  if (ran_in_own_process()) return;
  Arena memory{Executor::host()};
  CHECK_ERROR("view \"far\" is of an Arena on the host",
              on({}).then(ParallelFor{3, Store{memory.array<int>(3, "far")}}).synchronize());
}

TEST_CASE("a failed assertion is quoted with its place" * doctest::test_suite("faults")) {
  if (ran_in_own_process()) return;
  const Stream stream;
  Kernel{stream, require_even}(2).synchronize();
  const Error error = error_of([&] { Kernel{stream, require_even}(3).synchronize(); });
  CHECK(error.is_fatal());
  CHECK_MENTIONS(error, "faults.cu:8: assertion n % 2 == 0 is false in block (0, 0, 0)");
}

TEST_CASE("a failed assertion gives its numbers" * doctest::test_suite("faults")) {
  if (ran_in_own_process()) return;
  const auto body = [] __device__(int i) {
    MUDA_LIKE_ASSERT_MSG(i != 700, "item %d has mass %.3f, under %ld", i, i / 8.0, 1L << 40);
  };
  CHECK_ERROR("i != 700 is false: item 700 has mass 87.500, under 1099511627776 in block",
              on({}).then(ParallelFor{1000, body}).synchronize());
}

TEST_CASE("an index out of bounds names the view" * doctest::test_suite("faults")) {
  if (ran_in_own_process()) return;
  const Stream stream;
  DeviceBuffer<int> buffer(1000, std::string{"100% \"mass\""});
  on(stream).then(
      ParallelFor{1001, [v = buffer.view()] __device__(int i) { v(i) = 1; }}.block(256));
  const Error error = error_of([&] { static_cast<void>(buffer.to_host(stream)); });
  CHECK(error.is_fatal());
  CHECK_MENTIONS(error, "view \"100% \"mass\"\": index 1000 is outside size 1000");
  CHECK_MENTIONS(error, "block (3, 0, 0), thread (232, 0, 0)");
}

TEST_CASE("a whole GPU out of bounds at once gives one intact message" *
          doctest::test_suite("faults")) {
  if (ran_in_own_process()) return;
  DeviceBuffer<int> buffer(12, "grid");
  const auto v = buffer.view(Extent{4, 3});
  CHECK_ERROR(
      "view \"grid\": index -1 is outside size 3 on axis 1",
      on({}).then(ParallelFor{1 << 24, [v] __device__(int) { v(0, -1) = 1; }}).synchronize());
}

TEST_CASE("a fault that finds no record prints and traps" * doctest::test_suite("faults")) {
  if (std::string output; ran_in_own_process(&output)) {
    CHECK_MESSAGE(output.find("assertion n % 2 == 0 is false") != std::string::npos, output);
    return;
  }
  require_even<<<1, 1>>>(3);
  CHECK(cudaDeviceSynchronize() != cudaSuccess);
}

TEST_CASE("a fault that nobody asks for is printed at exit") {
  if (std::string output; ran_in_own_process(&output)) {
    CHECK_MESSAGE(output.find("the count -4 is negative") != std::string::npos, output);
    return;
  }
  DeviceVar<int> count{-4};
  on({}).then(ParallelFor{count, [] __device__(int) {}});
  CHECK(cudaDeviceSynchronize() == cudaSuccess);
}

TEST_CASE("a bad index names its step and its own values under each engine" *
          doctest::test_suite("faults")) {
  if (std::getenv("ENGINE") == nullptr) {
    for (const char* engine : {"0", "1", "2"}) {
      setenv("ENGINE", engine, 1);
      ran_in_own_process();
    }
    unsetenv("ENGINE");
    return;
  }
  DeviceBuffer<float> positions(std::vector<float>(3000, 11.F), "x");
  DeviceBuffer<float> cells(32 * 32 * 32, "grid");
  const DeviceVar<int> count{1001};
  const auto scatter = [x = positions.view(), grid = cells.view(Extent{32, 32, 32})]
      __device__(int p) {
        const int at[] = {int(x(3 * p)), int(x(3 * p + 1)), int(x(3 * p + 2))};
        for (int o = 0; o < 27; ++o)
          atomicAdd(&grid(at[0] + o % 3, at[1] + o / 3 % 3, at[2] + o / 9), 1.F);
      };
  const std::string line = "faults.cu:" + std::to_string(__LINE__ + 1) + ": ";
  const Sequence steps{Fill{cells, 0}, ParallelFor{count, scatter}.named("scatter"),
                       Fill{cells, 1}};
  const Graph graph{steps};
  const AnyStep engines[] = {steps, std::cref(graph), Fuse{steps}};
  const Error error =
      error_of([&] { on({}).then(engines[*std::getenv("ENGINE") - '0']).synchronize(); });
  CHECK_MENTIONS(error, line + "view \"x\": index 3000 is outside size 3000");
  CHECK_MENTIONS(error, "(ParallelFor \"scatter\"); the kernel may have been on any stream");
}

TEST_CASE("a fatal fault that nobody asks for is printed at exit" * doctest::test_suite("faults")) {
  if (std::string output; ran_in_own_process(&output)) {
    CHECK_MESSAGE(output.find("no synchronize reported this") != std::string::npos, output);
    return;
  }
  Kernel{require_even}(3);
  CHECK(cudaDeviceSynchronize() != cudaSuccess);
}

TEST_CASE("throw_if_faulted gives what foreign code cannot see" * doctest::test_suite("faults")) {
  if (std::string output; ran_in_own_process(&output)) {
    CHECK(output.empty());
    return;
  }
  const DeviceVar<int> count{-4};
  on({}).then(ParallelFor{count, [] __device__(int) {}});
  CHECK(cudaDeviceSynchronize() == cudaSuccess);
  CHECK_ERROR("-4 is negative", throw_if_faulted());
  CHECK_NOTHROW(throw_if_faulted());
  Kernel{require_even}(3);
  CHECK(cudaDeviceSynchronize() != cudaSuccess);
  CHECK_ERROR("n % 2 == 0 is false", throw_if_faulted());
}

TEST_CASE("a captured view of pageable memory explains the crash" * doctest::test_suite("faults")) {
  int reachable = 0;
  cudaDeviceGetAttribute(&reachable, cudaDevAttrPageableMemoryAccess, 0);
  if (ran_in_own_process()) return;
  std::vector<int> host(32);
  const Error error =
      error_of([&] { on({}).then(ParallelFor{32, Store{{host.data(), 32}}}).synchronize(); });
  CHECK_MENTIONS(error, reachable != 0 ? "nothing was thrown" : "a view of pageable host memory");
}

TEST_CASE("MUDA_LIKE_SYNC makes each step throw its own failure" * doctest::test_suite("faults")) {
  setenv("MUDA_LIKE_SYNC", "1", 1);
  const bool is_parent = ran_in_own_process();
  unsetenv("MUDA_LIKE_SYNC");
  if (is_parent) return;
  const Stream stream;
  const DeviceVar<int> count{-4};
  const ParallelFor bad{count, Store{}};
  const Graph graph{bad};
  CHECK_ERROR("-4 is negative", bad(stream));
  CHECK_ERROR("(Graph)", graph(stream));
  CHECK_THROWS_AS(HostCall{[] { throw std::range_error{""}; }}(stream), std::range_error);
  const std::string line = "faults.cu:" + std::to_string(__LINE__ + 1) + ": ";
  const Error error = error_of([&] { Kernel{stream, store}.named("wild")(nullptr); });
  CHECK_MENTIONS(error, line);
  CHECK_MENTIONS(error, "(Kernel \"wild\")");
  CHECK(error.is_fatal());
}
