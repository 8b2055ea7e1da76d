// Making, updating and giving up executable graphs.
//
// `cudaGraphExecUpdate` can report success and yet keep a kernel's old cluster size. The invariant
// is that an executable graph is only ever updated to a recording of the same `shape_of`, which
// covers the cluster sizes at every depth.
#pragma once
#include "muda_like/engine/graph/record.hpp"

namespace muda_like::detail {

/// A hash of what an update must not change about a graph.
struct Shape {
  void mix(std::uint64_t value) { hash = (hash ^ value ^ (hash >> 29)) * 0x9E3779B97F4A7C15U + 1; }

  /// Mixes in the nodes of `graph` and of its child graphs.
  void mix(cudaGraph_t graph, Where where) {
    // On a device that has no clusters, asking for a kernel's may fail.
    const bool has_clusters =
        device_attribute(cudaDevAttrClusterLaunch, current_device(where), where) != 0;
    for (cudaGraphNode_t node : nodes_of(graph, where)) {
      const cudaGraphNodeType type = type_of(node, where);
      mix(type);
      if (type == cudaGraphNodeTypeGraph) mix(child_of(node, where), where);
      if (type == cudaGraphNodeTypeConditional) ++conditionals;
      if (type != cudaGraphNodeTypeKernel || !has_clusters) continue;
      cudaLaunchAttributeValue value{};
      check(cudaGraphKernelNodeGetAttribute(node, cudaLaunchAttributeClusterDimension, &value),
            "cudaGraphKernelNodeGetAttribute", where);
      mix(value.clusterDim.x + (value.clusterDim.y << 10) + (value.clusterDim.z << 20));
    }
  }

  /// Mixes in a recording and its bodies, which only its notes lead to.
  void mix(const Recording& source, Where where) {
    // Asking CUDA about each node would add a tenth to the time of an update.
    if (node_count(source.graph, where) == source.plain_kernels) return mix(source.plain_kernels);
    mix(source.graph, where);
    cudaGraphNode_t previous = nullptr;
    for (const Recording::Note& note : source.notes) {
      if (!note.body) continue;
      if (std::exchange(previous, note.node) != note.node) ++known_conditionals;
      mix(*note.body, where);
    }
  }

  /// Returns false if there is a conditional node that other code made, whose body cannot be seen.
  [[nodiscard]] bool is_complete() const { return conditionals == known_conditionals; }

  std::uint64_t hash = 0;
  int conditionals = 0;
  int known_conditionals = 0;
};

inline Shape shape_of(const Recording& source, Where where) {
  Shape shape;
  shape.mix(modules().version);  // An older graph may hold the kernels of an unloaded library.
  shape.mix(source, where);
  return shape;
}

/// Updates `executable` to `source`, whose shape it has. Returns false if CUDA will not.
inline bool try_to_update(cudaGraphExec_t executable, const Recording& source, Where where) {
  const RelaxedCapture relaxed;
  cudaGraphExecUpdateResultInfo result{};
  const cudaError_t status = cudaGraphExecUpdate(executable, source.graph, &result);
  if (status == cudaErrorGraphExecUpdateFailure || is_rejection(status)) {
    cudaGetLastError();
    return false;
  }
  check(status, "cudaGraphExecUpdate", where);
  return true;
}

/// Gives up an executable graph that has conditional nodes, without the wait that destroying it
/// would make. `source` is the recording that it was made from.
inline void retire(Executable& executable, Recording& source) noexcept {
  if (executable.get() == nullptr || InCallback::get()) return;
  const auto add = [](void* graph) {
    int device = 0;
    const cudaError_t status = cudaGetDevice(&device);
    retire(device, *static_cast<RetiredGraph*>(graph));
    return status;
  };
  RetiredGraph graph{executable.release(), source.owned.release(), nullptr, 0};
  Release{executable.origin(), &graph, Resource::other, add}();
}

/// An executable graph that is launched once and then retired for reuse, as that of a `While` on a
/// stream is. It starts out as a retired one of the same shape, if one has finished.
struct ReusedGraph : NotCopyable {
  ReusedGraph(const Shape& shape, Where where) : origin{new_origin(where)} {
    const RelaxedCapture relaxed;
    graph.shape = shape.hash;
    const std::lock_guard guard{contexts[origin.device].lock};
    auto& retired = contexts[origin.device].retired;
    for (auto it = retired.begin(); shape.is_complete() && it != retired.end(); ++it) {
      if (it->shape != shape.hash || it->finished == nullptr ||
          !is_ready(cudaEventQuery(it->finished), "cudaEventQuery", where))
        continue;
      graph = *it;
      retired.erase(it);
      return;
    }
  }
  ~ReusedGraph() {
    if (graph.executable != nullptr) retire(origin.device, graph);
  }

  /// Retires the present executable graph for good, and takes over one that `source` made.
  void replace(Executable& executable, Recording& source, Where where) {
    if (graph.executable != nullptr) {
      retire(origin.device, {graph.executable, graph.source, graph.finished, 0});
    }
    graph = {executable.release(), source.owned.release(), nullptr, graph.shape};
    cudaEvent_t finished = nullptr;
    check(cudaEventCreateWithFlags(&finished, cudaEventDisableTiming), "cudaEventCreate", where);
    graph.finished = finished;
  }

  Origin origin;
  RetiredGraph graph{};
};

}  // namespace muda_like::detail
