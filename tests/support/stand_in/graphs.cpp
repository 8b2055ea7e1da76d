#include <list>
#include <memory>

#include "tests/support/stand_in/stand_in.hpp"

using namespace stand_in;

struct CUgraphNode_st {
  cudaGraphNodeType type;
  std::function<void()> action;
  cudaGraphNode_t previous;
  unsigned cluster = 0;
  cudaGraph_t child = nullptr;  // Not a clone, so valid only as long as the original.
};

namespace {

struct Graph {
  std::list<CUgraphNode_st> nodes;
  std::list<std::vector<cudaGraph_t>> bodies;
  std::vector<std::shared_ptr<void>> objects;
  cudaGraphNode_t last = nullptr;
  bool is_body = false;
  unsigned long long id = 0;
};

struct Graphs {
  std::map<const void*, Graph> by_handle;        // Graphs and executables.
  std::map<const void*, cudaGraph_t> capturing;  // Streams, and the events recorded on them.
  std::map<cudaUserObject_t, std::shared_ptr<void>> objects;
};
Graphs& all = *new Graphs;

cudaGraph_t new_graph(bool is_body) {
  auto* const graph = static_cast<cudaGraph_t>(acquire("graph"));
  static unsigned long long graphs = 0;
  all.by_handle[graph].is_body = is_body;
  all.by_handle[graph].id = ++graphs;
  return graph;
}

void drop(void* handle, const char* kind) {
  const auto entry = all.by_handle.extract(handle);
  if (!release(handle, kind)) return;
  for (const auto& bodies : entry.mapped().bodies) {
    for (cudaGraph_t body : bodies) drop(body, "graph");
  }
}

cudaGraphNode_t add(cudaGraph_t to, cudaGraphNodeType type, std::function<void()> action = {}) {
  Graph& graph = all.by_handle.at(to);
  return graph.last = &graph.nodes.emplace_back(
             CUgraphNode_st{type, std::move(action), graph.last, state().last.cluster.x});
}

void copy(cudaGraph_t from, cudaGraphExec_t to) {
  all.by_handle[to].nodes = all.by_handle.at(from).nodes;
  all.by_handle[to].objects = all.by_handle.at(from).objects;
}

}  // namespace

bool stand_in::captured(cudaStream_t stream, cudaGraphNodeType type, std::function<void()> action) {
  state().worked_on.insert(device);
  if (!all.capturing.contains(stream)) return false;
  add(all.capturing[stream], type, std::move(action));
  return true;
}

// NOLINTBEGIN(readability-named-parameter)
extern "C" {

cudaError_t cudaStreamBeginCapture(cudaStream_t s, cudaStreamCaptureMode) {
  STAND_IN_CALL;
  all.capturing[s] = new_graph(false);
  return cudaSuccess;
}

cudaError_t cudaStreamBeginCaptureToGraph(cudaStream_t s, cudaGraph_t graph, const cudaGraphNode_t*,
                                          const cudaGraphEdgeData*, size_t, cudaStreamCaptureMode) {
  STAND_IN_CALL;
  all.capturing[s] = graph;
  return cudaSuccess;
}

cudaError_t cudaStreamEndCapture(cudaStream_t s, cudaGraph_t* graph) {
  const Call call{__func__};
  *graph = all.capturing.at(s);
  std::erase_if(all.capturing, [&](const auto& entry) { return entry.second == *graph; });
  if (call.status() == cudaSuccess) return cudaSuccess;
  if (!all.by_handle.at(*graph).is_body) drop(*graph, "graph");
  *graph = nullptr;
  return call.status();
}

cudaError_t cudaEventRecord(cudaEvent_t event, cudaStream_t s) {
  STAND_IN_CALL;
  if (all.capturing.contains(s)) all.capturing[event] = all.capturing[s];
  return cudaSuccess;
}

cudaError_t cudaEventRecordWithFlags(cudaEvent_t event, cudaStream_t s, unsigned) {
  return cudaEventRecord(event, s);
}

cudaError_t cudaGraphNodeGetDependencies(cudaGraphNode_t node, cudaGraphNode_t* nodes,
                                         cudaGraphEdgeData*, size_t* count) {
  STAND_IN_CALL;
  *count = node->previous != nullptr ? 1 : 0;
  if (nodes != nullptr) *nodes = node->previous;
  return cudaSuccess;
}

cudaError_t cudaGraphKernelNodeGetAttribute(cudaGraphNode_t node, cudaLaunchAttributeID,
                                            cudaLaunchAttributeValue* value) {
  STAND_IN_CALL;
  if (!state().has_clusters) return failure(cudaErrorInvalidValue);
  value->clusterDim = {node->cluster, 1, 1};
  return cudaSuccess;
}

cudaError_t cudaStreamWaitEvent(cudaStream_t s, cudaEvent_t event, unsigned) {
  STAND_IN_CALL;
  if (all.capturing.contains(event)) all.capturing[s] = all.capturing[event];
  return cudaSuccess;
}

cudaError_t cudaStreamIsCapturing(cudaStream_t s, cudaStreamCaptureStatus* status) {
  STAND_IN_CALL;
  *status = all.capturing.contains(s) ? cudaStreamCaptureStatusActive : cudaStreamCaptureStatusNone;
  return cudaSuccess;
}

cudaError_t cudaStreamGetCaptureInfo(cudaStream_t s, cudaStreamCaptureStatus* status,
                                     unsigned long long* id, cudaGraph_t* graph,
                                     const cudaGraphNode_t** nodes, const cudaGraphEdgeData**,
                                     size_t* count) {
  STAND_IN_CALL;
  *status = cudaStreamCaptureStatusActive;
  *id = all.by_handle.at(all.capturing.at(s)).id;
  if (graph == nullptr) return cudaSuccess;
  *graph = all.capturing.at(s);
  *nodes = &all.by_handle.at(*graph).last;
  *count = **nodes != nullptr ? 1 : 0;
  return cudaSuccess;
}

cudaError_t cudaStreamUpdateCaptureDependencies(cudaStream_t, cudaGraphNode_t*,
                                                const cudaGraphEdgeData*, size_t, unsigned) {
  return Call{__func__}.status();
}
cudaError_t cudaGraphConditionalHandleCreate(cudaGraphConditionalHandle*, cudaGraph_t, unsigned,
                                             unsigned) {
  return Call{__func__}.status();
}
cudaError_t cudaGraphUpload(cudaGraphExec_t, cudaStream_t) { return Call{__func__}.status(); }
cudaError_t cudaGraphMemcpyNodeGetParams(cudaGraphNode_t, cudaMemcpy3DParms*) {
  return Call{__func__}.status();
}
cudaError_t cudaGraphKernelNodeGetParams(cudaGraphNode_t, cudaKernelNodeParams*) {
  return cudaSuccess;
}
cudaError_t cudaGraphChildGraphNodeGetGraph(cudaGraphNode_t node, cudaGraph_t* child) {
  STAND_IN_CALL;
  *child = node->child;
  return cudaSuccess;
}
cudaError_t cudaGraphGetEdges(cudaGraph_t, cudaGraphNode_t*, cudaGraphNode_t*, cudaGraphEdgeData*,
                              size_t* count) {
  STAND_IN_CALL;
  *count = 0;
  return cudaSuccess;
}
cudaError_t cudaGraphNodeGetType(cudaGraphNode_t node, cudaGraphNodeType* type) {
  STAND_IN_CALL;
  *type = node->type;
  return cudaSuccess;
}
cudaError_t cudaGraphAddChildGraphNode(cudaGraphNode_t* node, cudaGraph_t to,
                                       const cudaGraphNode_t*, size_t, cudaGraph_t child) {
  STAND_IN_CALL;
  *node = add(to, cudaGraphNodeTypeGraph);
  (*node)->child = child;
  return cudaSuccess;
}
cudaError_t cudaGraphAddKernelNode(cudaGraphNode_t* node, cudaGraph_t to, const cudaGraphNode_t*,
                                   size_t, const cudaKernelNodeParams*) {
  STAND_IN_CALL;
  *node = add(to, cudaGraphNodeTypeKernel);
  return cudaSuccess;
}

cudaError_t cudaGraphAddNode(cudaGraphNode_t* node, cudaGraph_t to, const cudaGraphNode_t*,
                             const cudaGraphEdgeData*, size_t, cudaGraphNodeParams* parameters) {
  STAND_IN_CALL;
  *node = add(to, parameters->type);
  if (parameters->type == cudaGraphNodeTypeGraph) (*node)->child = parameters->graph.graph;
  if (parameters->type != cudaGraphNodeTypeConditional) return cudaSuccess;
  auto& bodies = all.by_handle.at(to).bodies.emplace_back(parameters->conditional.size);
  for (cudaGraph_t& body : bodies) body = new_graph(true);
  parameters->conditional.phGraph_out = bodies.data();
  return cudaSuccess;
}

cudaError_t cudaGraphGetNodes(cudaGraph_t graph, cudaGraphNode_t* nodes, size_t* count) {
  STAND_IN_CALL;
  *count = all.by_handle.at(graph).nodes.size();
  if (nodes == nullptr) return cudaSuccess;
  for (CUgraphNode_st& node : all.by_handle.at(graph).nodes) *nodes++ = &node;
  return cudaSuccess;
}

cudaError_t cudaGraphInstantiateWithFlags(cudaGraphExec_t* executable, cudaGraph_t graph,
                                          unsigned long long) {
  STAND_IN_CALL;
  if (state().reject_instantiation) return failure(cudaErrorInvalidValue);
  copy(graph, *executable = static_cast<cudaGraphExec_t>(acquire("executable")));
  return cudaSuccess;
}

cudaError_t cudaGraphExecUpdate(cudaGraphExec_t executable, cudaGraph_t graph,
                                cudaGraphExecUpdateResultInfo*) {
  STAND_IN_CALL;
  if (all.by_handle.at(executable).nodes.size() != all.by_handle.at(graph).nodes.size())
    return failure(cudaErrorGraphExecUpdateFailure);
  copy(graph, executable);
  return cudaSuccess;
}

cudaError_t cudaGraphLaunch(cudaGraphExec_t executable, cudaStream_t) {
  STAND_IN_CALL;
  state().worked_on.insert(device);
  for (const CUgraphNode_st& node : all.by_handle.at(executable).nodes) {
    if (node.action) node.action();
  }
  return cudaSuccess;
}

cudaError_t cudaGraphDestroy(cudaGraph_t graph) {
  const Call call{__func__};
  drop(graph, "graph");
  return call.status();
}
cudaError_t cudaGraphExecDestroy(cudaGraphExec_t executable) {
  const Call call{__func__};
  drop(executable, "executable");
  return call.status();
}

cudaError_t cudaUserObjectCreate(cudaUserObject_t* object, void* data, cudaHostFn_t destroy,
                                 unsigned, unsigned) {
  STAND_IN_CALL;
  *object = static_cast<cudaUserObject_t>(data);
  all.objects[*object] = {data, destroy};
  return cudaSuccess;
}

cudaError_t cudaUserObjectRelease(cudaUserObject_t object, unsigned) {
  const Call call{__func__};
  all.objects.erase(object);
  return call.status();
}

cudaError_t cudaGraphRetainUserObject(cudaGraph_t graph, cudaUserObject_t object, unsigned,
                                      unsigned) {
  STAND_IN_CALL;
  all.by_handle.at(graph).objects.push_back(all.objects.extract(object).mapped());
  return cudaSuccess;
}

}  // extern "C"
// NOLINTEND(readability-named-parameter)
