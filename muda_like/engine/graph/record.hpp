// Recording steps into a CUDA graph by stream capture, and checked wrappers of CUDA's graph calls.
#pragma once
#include "muda_like/runtime/idle_memory.hpp"
#include "muda_like/stream/recording.hpp"

namespace muda_like::detail {

using Executable = Owned<cudaGraphExec_t, cudaGraphExecDestroy>;

/// Captures what `steps` enqueue on the idle stream `recorder`, as a new graph or else `into` an
/// existing one. For a body, `around` is the stream that has just captured its conditional node.
/// Meanwhile the thread's `recording` points to the result. The capture is always ended, even if a
/// step throws.
template <class Steps>
std::shared_ptr<Recording> record(StreamView recorder, Recording::Rules rules, Steps&& steps,
                                  Where where, cudaStream_t around = nullptr,
                                  cudaGraph_t into = nullptr) {
  auto result = std::make_shared<Recording>();
  result->rules = rules;
  result->around = around;
  result->owned = decltype(result->owned){new_origin(where)};
  if (into == nullptr) {
    recorder.begin_capture(cudaStreamCaptureModeThreadLocal, where);
  } else {
    check(cudaStreamBeginCaptureToGraph(recorder, into, nullptr, nullptr, 0,
                                        cudaStreamCaptureModeThreadLocal),
          "cudaStreamBeginCaptureToGraph", where);
  }
  result->outer = CurrentRecording::exchange(result.get());
  const auto end = [&] {
    CurrentRecording::exchange(result->outer);
    const cudaError_t status = cudaStreamEndCapture(recorder, &result->graph);
    if (into == nullptr && status == cudaSuccess) *result->owned.out() = result->graph;
    return status;
  };
  try {
    result->capture = CaptureInfo{recorder, where}.id;
    const SwapWatch watch;
    steps(recorder);
    result->swaps = watch.swaps();
  } catch (...) {
    if (end() != cudaSuccess) cudaGetLastError();
    throw;
  }
  check(end(), "recording", where);
  return result;
}

/// Makes the executable graph for `source`, and returns CUDA's status.
inline cudaError_t instantiate(Executable& executable, const Recording& source, Where where) {
  executable = Executable{new_origin(where)};
  const RelaxedCapture relaxed;
  const unsigned flags = source.rules.for_device ? cudaGraphInstantiateFlagDeviceLaunch : 0;
  const auto make = [&] {
    return cudaGraphInstantiateWithFlags(executable.out(), source.graph, flags);
  };
  return executable.created(with_all_memory(make, where));
}

/// Returns true for the statuses by which CUDA says that a graph holds something that it may not.
inline bool is_rejection(cudaError_t status) {
  return status == cudaErrorInvalidValue || status == cudaErrorNotSupported;
}

inline std::size_t node_count(cudaGraph_t graph, Where where) {
  std::size_t count = 0;
  check(cudaGraphGetNodes(graph, nullptr, &count), "cudaGraphGetNodes", where);
  return count;
}

inline std::vector<cudaGraphNode_t> nodes_of(cudaGraph_t graph, Where where) {
  std::size_t count = node_count(graph, where);
  std::vector<cudaGraphNode_t> nodes(count);
  if (count > 0) check(cudaGraphGetNodes(graph, nodes.data(), &count), "cudaGraphGetNodes", where);
  return nodes;
}

inline cudaGraphNodeType type_of(cudaGraphNode_t node, Where where) {
  cudaGraphNodeType type{};
  check(cudaGraphNodeGetType(node, &type), "cudaGraphNodeGetType", where);
  return type;
}

inline cudaGraph_t child_of(cudaGraphNode_t node, Where where) {
  cudaGraph_t child = nullptr;
  check(cudaGraphChildGraphNodeGetGraph(node, &child), "cudaGraphChildGraphNodeGetGraph", where);
  return child;
}

/// Returns the number of nodes in a graph, with each child graph counted by its contents.
inline std::size_t nested_node_count(cudaGraph_t graph, Where where) {
  std::size_t count = 0;
  for (cudaGraphNode_t node : nodes_of(graph, where)) {
    const bool nests = type_of(node, where) == cudaGraphNodeTypeGraph;
    count += nests ? nested_node_count(child_of(node, where), where) : 1;
  }
  return count;
}

/// Adds a node to the graph that `stream` is capturing, as if it had been enqueued on the stream.
inline cudaGraphNode_t append(StreamView stream, cudaGraphNodeParams& parameters, Where where) {
  constexpr auto add = MUDA_LIKE_DETAIL_WITH_EDGE_DATA(cudaGraphAddNode, _v2);
  constexpr auto follow = MUDA_LIKE_DETAIL_WITH_EDGE_DATA(cudaStreamUpdateCaptureDependencies, _v2);
  const CaptureInfo at{stream, where};
  cudaGraphNode_t node = nullptr;
  check(add(&node, at.graph, at.nodes, at.edges, at.count, &parameters), "cudaGraphAddNode", where);
  check(follow(stream, &node, nullptr, 1, cudaStreamSetCaptureDependencies),
        "cudaStreamUpdateCaptureDependencies", where);
  return node;
}

}  // namespace muda_like::detail
