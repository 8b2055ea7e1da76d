// Conditional nodes, by which a graph loops and branches on the GPU. A kernel sets the node's
// handle, and the node then runs one of its bodies, each of which is a graph.
//
// CUDA can capture straight into a body, but the driver crashes if that capture is invalidated. The
// invariant is therefore that steps never run in such a capture until they have been recorded once
// on their own. That first recording normally becomes a child graph of the body. A child graph
// cannot hold conditional nodes, so steps that make some are captured a second time, into the body.
// That time the bodies inside them need no trial, which keeps the work from doubling with each
// level.
#pragma once
#include "muda_like/engine/graph/graph.cuh"

namespace muda_like::detail {

/// Describes the first node of `graph` that CUDA forbids in a body, or returns null if there is
/// none.
inline const char* forbidden_node(cudaGraph_t graph, Where where) {
  for (cudaGraphNode_t node : nodes_of(graph, where)) {
    switch (type_of(node, where)) {
      case cudaGraphNodeTypeKernel:
      case cudaGraphNodeTypeMemset:
      case cudaGraphNodeTypeEmpty:
      case cudaGraphNodeTypeConditional:
        break;
      case cudaGraphNodeTypeMemcpy: {
        cudaMemcpy3DParms copy{};
        check(cudaGraphMemcpyNodeGetParams(node, &copy), "cudaGraphMemcpyNodeGetParams", where);
        for (const void* end : {copy.srcPtr.ptr, copy.dstPtr.ptr}) {
          if (end != nullptr && residence_of(end, where).is_pageable)
            return "a copy of pageable host memory";
        }
        break;
      }
      case cudaGraphNodeTypeGraph:
        if (const char* inside = forbidden_node(child_of(node, where), where)) return inside;
        break;
      case cudaGraphNodeTypeHost:
        return "a HostCall";
      case cudaGraphNodeTypeMemAlloc:
      case cudaGraphNodeTypeMemFree:
        return "an allocation";
      default:
        return "an external event or semaphore";
    }
  }
  return nullptr;
}

/// Builds one conditional node at the end of a stream capture. Enqueue a kernel that sets
/// `handle()`, then call `add`, then `fill` for each body.
class Conditional {
 public:
  Conditional(StreamView stream, Where where) : stream_{stream}, where_{where} {
    if (recording() != nullptr && recording()->rules.for_device) {
      raise(where,
            "a graph for the device cannot hold a While or If, or an algorithm with a count in "
            "device memory",
            cudaErrorNotSupported);
    }
    check(cudaGraphConditionalHandleCreate(&handle_, CaptureInfo{stream, where}.graph, 0, 0),
          "cudaGraphConditionalHandleCreate", where);
  }

  [[nodiscard]] cudaGraphConditionalHandle handle() const { return handle_; }

  /// Adds the node, with this many empty bodies.
  void add(cudaGraphConditionalNodeType type, unsigned bodies) {
    cudaGraphNodeParams parameters{};
    parameters.type = cudaGraphNodeTypeConditional;
    parameters.conditional.handle = handle_;
    parameters.conditional.type = type;
    parameters.conditional.size = bodies;
    node_ = append(stream_, parameters, where_);
    bodies_ = parameters.conditional.phGraph_out;
  }

  /// Records `steps` as body `index`. Throws, naming the cause, if they do what a body may not.
  template <class Steps>
  void fill(int index, const char* label, const Steps& steps) const {
    const Stream recorder = Stream::non_blocking({0}, where_);
    Recording::Rules second = rules();
    second.is_second = true;
    std::shared_ptr<Recording> body;
    if (!rules().is_second) {
      body = detail::record(recorder, rules(), steps, where_, stream_);
      if (const char* what = obstacle(*body, where_)) {
        raise(where_, std::string{what} + " is not allowed in the body of a While or If",
              cudaErrorNotSupported);
      }
    }
    if (!body || has_conditional(body->graph, where_)) {
      body = detail::record(recorder, second, steps, where_, stream_, bodies_[index]);
    } else {
      copy_into(bodies_[index], *body, where_);
    }
    // The graph around the body takes over its size and its label.
    UnlistedNodes::add(node_count(body->graph, where_));
    if (recording() != nullptr) recording()->notes.push_back({node_, label, std::move(body)});
  }

  /// Describes what keeps a recording from being a body, or returns null if nothing does.
  MUDA_LIKE_DETAIL_ON_DEMAND
  static const char* obstacle(const Recording& body, Where where) {
    if (body.swaps != 0) return "a swap of owners on the host, which no replay would repeat,";
    if (body.forbidden != nullptr) return body.forbidden;
    if (const char* what = forbidden_node(body.graph, where)) return what;
    if (!body.rules.try_bodies) return nullptr;
    // Only instantiation reveals that a kernel launches kernels, so instantiate a trial graph. Any
    // conditional nodes inside the body have had their own trials.
    const Stream recorder = Stream::non_blocking({0}, where);
    const auto trial = detail::record(
        recorder, {},
        [&](StreamView stream) {
          Conditional alone{stream, where};
          alone.add(cudaGraphCondTypeIf, 1);
          cudaGraph_t into = alone.bodies_[0];
          if (!has_conditional(body.graph, where)) return copy_into(into, body, where);
          for (cudaGraphNode_t node : nodes_of(body.graph, where)) copy_kernel(into, node, where);
        },
        where);
    Executable executable;
    const cudaError_t status = instantiate(executable, *trial, where);
    retire(executable, *trial);
    if (!is_rejection(status)) check(status, "cudaGraphInstantiate", where);
    cudaGetLastError();
    if (!is_rejection(status)) return nullptr;
    return is_under_mps()
               ? "under MPS a cooperative launch, such as that of a wide Fuse, Cooperative or "
                 "Recurse, or a device-side launch"
               : "a device-side launch";
  }

  /// Returns the rules of the graph that this thread is recording.
  static Recording::Rules rules() {
    return recording() != nullptr ? recording()->rules : Recording::Rules{};
  }

 private:
  static bool has_conditional(cudaGraph_t graph, Where where) {
    for (cudaGraphNode_t node : nodes_of(graph, where)) {
      if (type_of(node, where) == cudaGraphNodeTypeConditional) return true;
    }
    return false;
  }

  /// Adds a copy of `body` to `into`, as a child graph.
  static void copy_into(cudaGraph_t into, const Recording& body, Where where) {
    if (node_count(body.graph, where) == 0) return;
    cudaGraphNode_t node = nullptr;
    check(cudaGraphAddChildGraphNode(&node, into, nullptr, 0, body.graph),
          "cudaGraphAddChildGraphNode", where);
  }

  /// Adds a copy of `node` to `into` if it is a kernel node.
  static void copy_kernel(cudaGraph_t into, cudaGraphNode_t node, Where where) {
    cudaKernelNodeParams parameters{};
    // This fails for other kinds of node, and for the kernels of libraries such as cuBLAS.
    if (cudaGraphKernelNodeGetParams(node, &parameters) != cudaSuccess) return;
    check(cudaGraphAddKernelNode(&node, into, nullptr, 0, &parameters), "cudaGraphAddKernelNode",
          where);
  }

  StreamView stream_;
  Where where_;
  cudaGraphConditionalHandle handle_ = 0;
  cudaGraphNode_t node_ = nullptr;
  cudaGraph_t* bodies_ = nullptr;
};

/// Hands the result of `test` to a conditional node.
template <class Test>
struct SetCondition {
  __device__ void operator()() {
    static_assert(std::same_as<decltype(test()), bool>, "a test must return bool");
    cudaGraphSetConditional(handle, test() ? 1 : 0);
  }

  cudaGraphConditionalHandle handle;
  Test test;
};

/// Runs `steps` that work only under stream capture. If `stream` is not capturing, it records them
/// as a graph of their own and launches that once.
template <class Steps>
void in_a_graph(StreamView stream, const char* what, const Steps& steps, Where where) {
  const EnqueueScope scope{stream, what, where};
  if (stream.is_capturing(where)) return steps(stream);
  const Stream recorder = Stream::non_blocking({0}, where);
  auto source = detail::record(recorder, {.try_bodies = false}, steps, where);
  ReusedGraph reused{shape_of(*source, where), where};
  if (reused.graph.executable == nullptr ||
      !try_to_update(reused.graph.executable, *source, where)) {
    Executable executable;
    const auto first = source;
    detail::build(executable, source, recorder, steps, where);
    if (source != first) reused.graph.shape = shape_of(*source, where).hash;
    reused.replace(executable, *source, where);
  }
  source->owned = {};  // It must be gone before another thread can take the executable graph.
  launch_in_turn(reused.graph.executable, *source, stream, where);
  const cudaError_t recorded = cudaEventRecord(reused.graph.finished, stream);
  if (recorded != cudaSuccess) wait_for_device();
  check(recorded, "cudaEventRecord", where);
  if (source->kept.empty()) return finish_if_synchronous(stream, where);
  // Waiting here would block the host, so a callback drops the scratch memory once the stream is
  // done with it.
  auto held = std::make_unique<std::shared_ptr<void>>(
      std::make_shared<decltype(source->kept)>(std::move(source->kept)));
  const cudaError_t status = cudaLaunchHostFunc(stream, drop_in_callback, held.get());
  if (status != cudaSuccess) wait_for_device();
  check(status, "cudaLaunchHostFunc", where);
  static_cast<void>(held.release());  // NOLINT(bugprone-unused-return-value): the stream owns it.
  finish_if_synchronous(stream, where);
}

}  // namespace muda_like::detail
