// What the hand-written baselines share.
#pragma once
#include "muda_like/muda_like.cuh"
#include "tools/benchmarks/bench.hpp"

namespace bench {

using namespace muda_like;

/// Launches with or without programmatic dependent launch.
template <class... P, class... A>
void launch(void (*kernel)(P...), dim3 grid, dim3 block, cudaStream_t stream, bool overlap,
            A... arguments) {
  cudaLaunchAttribute attribute{};
  attribute.id = cudaLaunchAttributeProgrammaticStreamSerialization;
  attribute.val.programmaticStreamSerializationAllowed = 1;
  const cudaLaunchConfig_t config{grid, block, 0, stream, &attribute, overlap ? 1U : 0U};
  check(cudaLaunchKernelEx(&config, kernel, arguments...));
}

__device__ inline void plain_wait([[maybe_unused]] bool release_early) {
#if defined(__CUDA_ARCH__) && __CUDA_ARCH__ >= 900
  if (release_early) cudaTriggerProgrammaticLaunchCompletion();
  cudaGridDependencySynchronize();
#endif
}

/// When a hand-written kernel lets the next one start.
enum class Trigger : std::uint8_t { never, before_wait, after_wait, at_end };
inline constexpr Trigger every_trigger[] = {Trigger::never, Trigger::before_wait,
                                            Trigger::after_wait, Trigger::at_end};

__device__ inline void wait_and_trigger(Trigger trigger) {
  plain_wait(trigger == Trigger::before_wait);
  if (trigger == Trigger::after_wait) detail::trigger_next();
}

__device__ inline void trigger_at_end(Trigger trigger) {
  if (trigger == Trigger::at_end) detail::trigger_next();
}

/// Calls `f(i)` for each `i < n`, with `items` of them for each thread, and overlaps as well as it
/// can. It trusts the body not to load through `__ldg`, which the library cannot.
template <Trigger trigger, int items, class F>
__global__ void plain_loop(F f, int n) {
  wait_and_trigger(trigger);
#pragma unroll
  for (unsigned item = 0; item < items; ++item) {
    if (const auto i = static_cast<int>((blockIdx.x * items + item) * blockDim.x + threadIdx.x);
        i < n)
      f(i);
  }
  trigger_at_end(trigger);
}

using Executable = std::shared_ptr<CUgraphExec_st>;

inline Executable instantiate(cudaGraph_t graph, unsigned long long flags = 0) {
  cudaGraphExec_t executable = nullptr;
  check(cudaGraphInstantiate(&executable, graph, flags));
  check(cudaGraphDestroy(graph));
  return {executable, cudaGraphExecDestroy};
}

template <class Enqueue>
Executable capture(cudaStream_t stream, const Enqueue& enqueue, unsigned long long flags = 0) {
  cudaGraph_t graph = nullptr;
  check(cudaStreamBeginCapture(stream, cudaStreamCaptureModeThreadLocal));
  enqueue();
  check(cudaStreamEndCapture(stream, &graph));
  return instantiate(graph, flags);
}

inline auto replay(cudaStream_t stream, const Executable& executable) {
  return [=] { check(cudaGraphLaunch(executable.get(), stream)); };
}

/// Returns the handle of a new condition in what `stream` is capturing. It is 0 at each launch.
inline cudaGraphConditionalHandle new_condition(StreamView stream) {
  cudaGraphConditionalHandle handle{};
  check(cudaGraphConditionalHandleCreate(&handle, detail::CaptureInfo{stream, {}}.graph, 0,
                                         cudaGraphCondAssignDefault));
  return handle;
}

/// Adds a conditional node to what `stream` is capturing, and captures `body(inner)` into it.
template <class Body>
void add_conditional(StreamView stream, cudaGraphConditionalHandle handle,
                     cudaGraphConditionalNodeType type, StreamView inner, const Body& body) {
  cudaGraphNodeParams node{};
  node.type = cudaGraphNodeTypeConditional;
  node.conditional.handle = handle;
  node.conditional.type = type;
  node.conditional.size = 1;
  detail::append(stream, node, {});
  check(cudaStreamBeginCaptureToGraph(inner, node.conditional.phGraph_out[0], nullptr, nullptr, 0,
                                      cudaStreamCaptureModeRelaxed));
  body(inner);
  check(cudaStreamEndCapture(inner, nullptr));
}

/// Launches a kernel as one cluster, or else as a cooperative grid.
template <class... P, class... A>
void launch_together(void (*kernel)(P...), unsigned blocks, unsigned threads, cudaStream_t stream,
                     bool as_cluster, A... arguments) {
  cudaLaunchAttribute attribute{};
  attribute.id = as_cluster ? cudaLaunchAttributeClusterDimension : cudaLaunchAttributeCooperative;
  attribute.val.clusterDim = {as_cluster ? blocks : 1U, 1, 1};
  if (as_cluster)
    check(cudaFuncSetAttribute(kernel, cudaFuncAttributeNonPortableClusterSizeAllowed, 1));
  const cudaLaunchConfig_t config{blocks, threads, 0, stream, &attribute, 1};
  check(cudaLaunchKernelEx(&config, kernel, arguments...));
}

/// Samples the wall time of a step.
template <Step S>
auto wall_of(StreamView stream, const S& step, int batch = 1) {
  return wall(stream, [stream, &step] { on(stream).then(step); }, batch);
}

inline int sms() { return detail::device_attribute(cudaDevAttrMultiProcessorCount, 0, {}); }

/// Returns the blocks, as `x`, and the threads, as `y`, of the cooperative grids that are worth
/// trying for `n` items and a kernel that can fill a multiprocessor with `most` threads.
inline std::vector<dim3> cooperative_shapes(int n, int most = 2048) {
  std::vector<dim3> shapes;
  for (const int threads : {256, 512, 1024}) {
    const int needed = (n + threads - 1) / threads;
    shapes.emplace_back(std::min(needed, sms()), threads);
    if (needed > sms() && 2 * threads <= most)
      shapes.emplace_back(std::min(needed, 2 * sms()), threads);
  }
  return shapes;
}

/// Checks on the device that `right(i)` holds for each `i < n`.
template <class Right>
struct CountsWrong {
  __device__ int operator()(int i) const { return right(i) ? 0 : 1; }
  Right right;
};

template <class Right>
void verify_each(StreamView stream, int n, Right right, const std::string& what) {
  DeviceVar<int> wrong;
  on(stream).then(Sum{n, CountsWrong<Right>{right}, wrong});
  verify(wrong.get(stream) == 0, what);
}

struct WeighedBits {
  __device__ std::uint64_t operator()(std::int64_t i) const {
    return values(i) * (2 * static_cast<std::uint64_t>(i) + 1);
  }
  View<const unsigned> values;
};

/// Returns a sum that changes if any bit of `values` does.
inline std::uint64_t checksum(StreamView stream, View<const unsigned> values) {
  DeviceVar<std::uint64_t> sum;
  on(stream).then(Sum{values.size(), WeighedBits{values}, sum});
  return sum.get(stream);
}

}  // namespace bench
