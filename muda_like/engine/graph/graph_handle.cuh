#pragma once
#include "muda_like/runtime/fault.cuh"
#include "muda_like/stream/stream.hpp"

namespace muda_like {

/// The handle by which a kernel launches a graph that `Graph::for_device` made. It owns nothing.
class GraphHandle {
 public:
  /// Returns the graph in which the calling kernel runs, so that a graph can launch itself again.
  [[nodiscard]] __device__ static GraphHandle current() {
    return GraphHandle{cudaGetCurrentGraphExec()};
  }

  /// Launches the graph. Call it from one thread of a kernel that is itself in a graph. If the
  /// launch fails, the host's next `synchronize` throws.
  template <class Mode>
    requires std::same_as<Mode, Stream::GraphTailLaunch> ||
             std::same_as<Mode, Stream::GraphFireAndForget>
  __device__ void launch(Mode mode, detail::Where where = {}) const {
    const cudaError_t status =
        executable_ != nullptr ? cudaGraphLaunch(executable_, mode.get()) : cudaErrorInvalidValue;
    if (status == cudaSuccess) return;
    detail::refuse_launch(
        where,
        {"a graph launch failed: it needs a kernel inside a graph, a graph from "
         "Graph::for_device that is not running, and at most 120 fire-and-forget and "
         "255 tail launches"},
        status);
  }

 private:
  friend class Graph;

  __host__ __device__ explicit GraphHandle(cudaGraphExec_t executable) : executable_{executable} {}

  cudaGraphExec_t executable_;
};

}  // namespace muda_like
