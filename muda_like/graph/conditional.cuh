#pragma once
#include "muda_like/graph/graph.cuh"

namespace muda_like::detail {

/// The first node of `graph` that CUDA forbids in the body of a conditional node, or null.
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
          if (end != nullptr && !is_pinned(end, where)) return "a copy of pageable host memory";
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

/// A conditional node at the end of what a stream is capturing, whose bodies are still to come.
class Conditional {
 public:
  Conditional(StreamView stream, Where where) : stream_{stream}, where_{where} {
    if (recording != nullptr && recording->rules.for_device) {
      raise(where, "a graph for the device cannot hold a While or If", cudaErrorNotSupported);
    }
    check(cudaGraphConditionalHandleCreate(&handle_, CaptureInfo{stream, where}.graph, 0, 0),
          "cudaGraphConditionalHandleCreate", where);
  }

  [[nodiscard]] cudaGraphConditionalHandle handle() const { return handle_; }

  void add(cudaGraphConditionalNodeType type, unsigned bodies) {
    cudaGraphNodeParams parameters{};
    parameters.type = cudaGraphNodeTypeConditional;
    parameters.conditional = {handle_, type, bodies, nullptr};
    node_ = append(stream_, parameters, where_);
    bodies_ = parameters.conditional.phGraph_out;
  }

  /// Records `steps` as body `index`. A capture into a body that gets ruined crashes the driver,
  /// so they go into a graph of their own first, which then becomes the body's child. A child
  /// cannot hold conditional nodes: steps that make some are recorded again, now known to be safe.
  template <class Steps>
  void fill(int index, const char* label, const Steps& steps) const {
    const Stream recorder = Stream::non_blocking({0}, where_);
    auto body = record(recorder, rules(), steps, where_);
    if (const char* what = obstacle(*body, where_)) {
      raise(where_, std::string{what} + " is not allowed in the body of a While or If",
            cudaErrorNotSupported);
    }
    if (has_conditional(body->graph, where_)) {
      body = record(recorder, rules(), steps, where_, bodies_[index]);
    } else {
      adopt(bodies_[index], *body, where_);
    }
    unlisted_nodes += node_count(body->graph, where_);
    for (auto& thing : std::exchange(body->kept, {})) keep(stream_, std::move(thing), where_);
    if (recording != nullptr) recording->notes.push_back({node_, label, std::move(body)});
  }

  /// What keeps a recording from being a body, or null.
  static const char* obstacle(const Recording& body, Where where) {
    if (const char* what = forbidden_node(body.graph, where)) return what;
    if (!body.rules.try_bodies) return nullptr;
    // Only instantiation can tell that a kernel launches. The body's own inner ones were tried.
    const Stream recorder = Stream::non_blocking({0}, where);
    const auto trial = record(
        recorder, {},
        [&](StreamView stream) {
          Conditional alone{stream, where};
          alone.add(cudaGraphCondTypeIf, 1);
          cudaGraph_t into = alone.bodies_[0];
          if (!has_conditional(body.graph, where)) return adopt(into, body, where);
          for (cudaGraphNode_t node : nodes_of(body.graph, where)) copy_kernel(into, node, where);
        },
        where);
    Executable executable;
    const cudaError_t status = instantiate(executable, *trial, where);
    if (!is_rejection(status)) check(status, "cudaGraphInstantiate", where);
    cudaGetLastError();
    return is_rejection(status) ? "a device-side launch" : nullptr;
  }

  static Recording::Rules rules() {
    return recording != nullptr ? recording->rules : Recording::Rules{};
  }

 private:
  static bool has_conditional(cudaGraph_t graph, Where where) {
    for (cudaGraphNode_t node : nodes_of(graph, where)) {
      if (type_of(node, where) == cudaGraphNodeTypeConditional) return true;
    }
    return false;
  }

  static void adopt(cudaGraph_t into, const Recording& body, Where where) {
    if (node_count(body.graph, where) == 0) return;
    cudaGraphNode_t node = nullptr;
    check(cudaGraphAddChildGraphNode(&node, into, nullptr, 0, body.graph),
          "cudaGraphAddChildGraphNode", where);
  }

  static void copy_kernel(cudaGraph_t into, cudaGraphNode_t node, Where where) {
    cudaKernelNodeParams parameters{};
    // The runtime cannot describe another library's kernel, and those launch nothing.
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

/// Runs a step that exists only in graphs: as part of a capture, or as a graph that is used once.
template <class Steps>
void in_a_graph(StreamView stream, const char* what, const Steps& steps, Where where) {
  const EnqueueScope on{stream, what, where};
  if (stream.is_capturing(where)) return steps(stream);
  const Stream recorder = Stream::non_blocking({0}, where);
  auto source = record(recorder, {false, false}, steps, where);
  Executable executable;
  build(executable, source, recorder, steps, where);
  check(cudaGraphLaunch(executable.get(), stream), "cudaGraphLaunch", where);
  if (source->kept.empty()) return;
  // Waiting here would block the host, so the stream drops the scratch memory when it is done. The
  // graph stays: it shares state with its executable, and two threads may not destroy them.
  auto held = std::make_unique<std::shared_ptr<void>>(
      std::make_shared<decltype(source->kept)>(std::move(source->kept)));
  const cudaError_t status = cudaLaunchHostFunc(stream, drop_in_callback, held.get());
  if (status != cudaSuccess) wait_for_device();
  check(status, "cudaLaunchHostFunc", where);
  static_cast<void>(held.release());  // NOLINT(bugprone-unused-return-value): the stream owns it.
}

}  // namespace muda_like::detail
