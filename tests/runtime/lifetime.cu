#include "tests/support/gpu.cuh"

namespace {

__global__ void use_shared(int* out) {
  extern __shared__ int words[];
  words[20'000] = 7;
  *out = words[20'000];
}

void use_everything() {
  const Stream stream;
  DeviceVar<int> value{-1};
  on(stream).then(ParallelFor{value, [] __device__(int) {}});
  CHECK_ERROR("negative", stream.synchronize());
  Kernel{1, 1, 100'000, stream, use_shared}(value.data());
  const int passes = can_loop() ? 2000 : 2;
  const Graph graph{Repeat{passes, Once{Add{value.view()}}}};
  on(stream).then(graph);
  CHECK(value.get(stream) == 7 + passes);
}

}  // namespace

TEST_CASE("static owners end in silence") {
  if (std::string output; ran_in_own_process(&output)) {
    CHECK(output.empty());
    return;
  }
  // Made before CUDA starts, so destroyed after it has shut down.
  static std::unique_ptr<DeviceBuffer<int>> late;
  static const Stream stream;
  static const Event event;
  static DeviceBuffer<int> buffer(100);
  static const PinnedBuffer<int> pinned(100);
  static const Graph graph{Fill{buffer, 3}, HostCall{[] {}}};
  late = std::make_unique<DeviceBuffer<int>>(100);
  on(stream).then(graph);
  CHECK(all_are(buffer.to_host(stream), 3));
}

TEST_CASE("nothing is stale after a device reset") {
  if (std::string output; ran_in_own_process(&output)) {
    CHECK(output.empty());
    return;
  }
  use_everything();
  {
    const Stream old_stream;
    const Event old_event;
    DeviceBuffer<int> old_buffer(100);
    const PinnedBuffer<int> old_pinned(100);
    const Graph old_graph{Fill{old_buffer, 1}};
    REQUIRE(cudaDeviceReset() == cudaSuccess);
    use_everything();
  }
  use_everything();
  const Stream outlives_the_last_reset;
  REQUIRE(cudaDeviceReset() == cudaSuccess);
}

TEST_CASE("the first launch may be in a capture while another thread allocates") {
  if (ran_in_own_process()) return;
  int* value = nullptr;
  cudaStream_t raw = nullptr;
  cudaGraph_t graph = nullptr;
  cudaGraphExec_t executable = nullptr;
  REQUIRE(cudaMalloc(&value, sizeof(int)) == cudaSuccess);
  REQUIRE(cudaStreamCreate(&raw) == cudaSuccess);
  REQUIRE(cudaStreamBeginCapture(raw, cudaStreamCaptureModeGlobal) == cudaSuccess);
  on_threads(2, [&](int thread) {
    if (thread == 0) Kernel{1, 1, 100'000, raw, use_shared}(value);
    for (int i = 0; i < 20 * thread; ++i) CHECK(DeviceBuffer<int>(1000).size() == 1000);
  });
  REQUIRE(cudaStreamEndCapture(raw, &graph) == cudaSuccess);
  REQUIRE(cudaGraphInstantiate(&executable, graph) == cudaSuccess);
  REQUIRE(cudaGraphLaunch(executable, raw) == cudaSuccess);
  std::vector<int> result(1);
  on(raw).then(Copy{View{value, 1}, result}).synchronize();
  CHECK(result[0] == 7);
}
