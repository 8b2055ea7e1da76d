#include "tests/support/host.cuh"

namespace {

__global__ void takes(double /*a*/, View<const int> /*v*/, int /*n*/) {}
__global__ void empty() {}

std::vector<unsigned> shape() {
  const stand_in::Launch& l = state().last;
  return {l.grid.x, l.grid.y, l.block.x, l.block.y, static_cast<unsigned>(l.bytes)};
}

using Shape = std::vector<unsigned>;
using Launcher = Kernel<void (*)()>;
static_assert(!std::is_copy_constructible_v<Launcher> && !std::is_move_constructible_v<Launcher>);

}  // namespace

TEST_CASE("each form reaches the launch call") {
  const Stream stream;
  Kernel{empty}();
  CHECK(shape() == Shape{1, 1, 1, 1, 0});
  CHECK(state().last.stream == cudaStreamLegacy);
  CHECK(state().last.kernel == reinterpret_cast<const void*>(empty));
  Kernel{stream, empty}();
  CHECK(state().last.stream == stream.get());
  Kernel{Extent{2, 3}, dim3{4, 5}, empty}();
  CHECK(shape() == Shape{2, 3, 4, 5, 0});
  enum : std::uint8_t { seven = 7 };
  Kernel{{2, 3}, {seven, 5}, seven, empty}();
  CHECK(shape() == Shape{2, 3, 7, 5, 7});
  Kernel{2, 3, 0, empty}();
  CHECK(shape() == Shape{2, 1, 3, 1, 0});
  Kernel{2, 3, std::size_t{64}, 0, empty}();
  CHECK(shape() == Shape{2, 1, 3, 1, 64});
  CHECK(state().last.stream == cudaStreamLegacy);
  Kernel{6, 7, stream, empty}().kernel(8, 9, 10, empty).cooperative().cluster(4).overlap()();
  CHECK(shape() == Shape{8, 1, 9, 1, 10});
  CHECK(state().last.stream == stream.get());
  CHECK((state().last.cooperative && state().last.overlap && state().last.cluster.x == 4));
  fixed::Kernel<dim3{3, 2}, 32, Stream::FireAndForget{}, empty>();
  CHECK(shape() == Shape{3, 2, 32, 1, 0});
  CHECK(state().last.stream == cudaStreamLegacy);
  CHECK_FALSE(state().last.overlap);
}

TEST_CASE("arguments arrive in the parameters' types") {
  const DeviceBuffer<int> buffer(3);
  int seen = 0;
  state().read_arguments = [&](void** arguments) {
    CHECK(*static_cast<double*>(arguments[0]) == 2);
    CHECK(static_cast<View<const int>*>(arguments[1])->data() == buffer.data());
    seen = *static_cast<int*>(arguments[2]);
  };
  Kernel{takes}(2, buffer, buffer.size());
  state().read_arguments = nullptr;
  CHECK(seen == 3);
  CHECK_ERROR("2147483648 does not fit", Kernel{takes}(2, buffer, 1LL << 31));
}

TEST_CASE("bad shapes throw with the value and the limit and the line") {
  const long before = state().launches;
  const std::string here = "kernel.host.cu:" + std::to_string(__LINE__ + 1) + ": ";
  CHECK_ERROR(here + "a grid of 4294967296 x 1 x 1", Kernel{1LL << 32, 1, empty}());
  CHECK_ERROR("a grid of -1 x", Kernel{-1, 1, empty}());
  CHECK_ERROR("65536 x 1 is outside the limits of 0 to 2147483647 x 65535",
              Kernel{Extent{1, 65'536}, 1, empty}());
  CHECK_ERROR("1025 x 1 x 1 is outside the limits of 1 to 1024", Kernel{1, 1025, empty}());
  CHECK_ERROR("a block of 64 x 64", Kernel{1, dim3{64, 64}, empty}());
  CHECK_ERROR("a block of 0 x", Kernel{0, 0, empty}());
  CHECK_ERROR("(Kernel \"advect\"", Kernel{-1, 1, empty}.named("advect")());
  CHECK_ERROR("-1 bytes", Kernel{1, 1, -1, empty}());
  CHECK_ERROR("cluster of 4 x 1 x 1 does not divide a grid of 6", Kernel{6, 1, empty}.cluster(4)());
  CHECK_ERROR("232445 bytes of shared memory were requested beside 4 static bytes, and 232448",
              Kernel{1, 1, 232'445, empty}());
  CHECK_ERROR("-5 is negative", on({}).then(ParallelFor{-5, [] __device__(int) {}}));
  Kernel{Extent{5, 0}, 1, empty}();
  CHECK(state().launches == before);
}

TEST_CASE("a failed launch names the kernel and clears CUDA's error") {
  const Stream installs;
  state().fail_in = 1;
  CHECK_ERROR("launching \"advect\"", Kernel{empty}.named("advect")());
  CHECK(cudaGetLastError() == cudaSuccess);
  state().fail_in = 1;
  CHECK_ERROR("empty: launching", fixed::Kernel<1, 1, Stream::Default{}, empty>());
  CHECK_ERROR("granted 4096 of the 5000", set_pending_launch_limit(5000));
}

TEST_CASE("shared memory is opted into only past the default limit") {
  const int before = state().calls["cudaFuncSetAttribute"];
  Kernel{1, 1, 48 * 1024 - 4, empty}();
  CHECK(state().calls["cudaFuncSetAttribute"] == before);
  Kernel{1, 1, 48 * 1024, empty}();
  CHECK(state().calls["cudaFuncSetAttribute"] == before + 1);
}

TEST_CASE("a tail launch on the host first waits for the device") {
  const int waits = state().calls["cudaFree"];
  Kernel{Stream::TailLaunch{}, empty}().synchronize();
  CHECK(state().calls["cudaFree"] == waits + 1);
  CHECK(state().last.stream == cudaStreamLegacy);
}
