#include "tests/support/gpu.cuh"

namespace {

__global__ void store(int* to) { *to = 1; }
__global__ void require_even(int n) { MUDA_LIKE_ASSERT(n % 2 == 0); }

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

TEST_CASE("a failed assertion is quoted with its place" * doctest::test_suite("faults")) {
  if (ran_in_own_process()) return;
  const Stream stream;
  Kernel{stream, require_even}(2).synchronize();
  const Error error = error_of([&] { Kernel{stream, require_even}(3).synchronize(); });
  CHECK(error.is_fatal());
  CHECK_MENTIONS(error, "faults.cu:6: assertion n % 2 == 0 is false in block (0, 0, 0)");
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
