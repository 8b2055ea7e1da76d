// The memory of a temporary buffer, which is allocated and freed in the order of one stream.
//
// Under stream capture it is scratch memory, which the graph keeps and later steps may share. The
// invariant is that the stream is still there when the memory is freed: a `Stream` that is dropped
// first is destroyed only with its last temporary. A temporary is plain data, so one binary can
// drop what another has made.
#pragma once
#include <pthread.h>

#include "muda_like/memory/scratch.hpp"
#include "muda_like/stream/stream.hpp"

namespace muda_like::detail {

struct Temporary {
  Lease lease;
  GraphMemoryHold graph;  ///< A temporary may outlive the graph that it was made for.
  pthread_t thread;
};

/// Returns a handle for `drop_temporary`. The stream's `device` must be current.
MUDA_LIKE_DETAIL_ON_DEMAND
void* new_temporary(std::size_t bytes, int device, StreamView stream, Where where) {
  const Lease lease =
      bytes > 0 ? take_lease(bytes, Use::temporary, stream, where) : Lease{nullptr, device, stream};
  const std::lock_guard guard{contexts[device].lock};
  ++contexts[device].temporaries[stream].count;
  return new Temporary{lease, lease.graph != nullptr ? lease.graph->hold() : nullptr,
                       pthread_self()};
}

/// Ends the lease of a temporary without waiting. Returns false if it cannot.
inline bool end_in_order(const Temporary& it) noexcept {
  const Lease& lease = it.lease;
  // On another thread, the handle of the per-thread stream means another stream.
  if (lease.stream == cudaStreamPerThread && pthread_equal(it.thread, pthread_self()) == 0)
    return false;
  try {
    const bool capturing = is_capturing(lease.stream, {});
    // After its capture, work outside the graph may have used the memory too.
    if (it.graph) return capturing && give_range_back(*it.graph, lease.address, lease.stream);
    if (capturing) {  // The graph may use it, and a recorded free would run on every replay.
      adopt(graph_memory(lease.stream, {}), lease.address, Resource::device_memory, lease.device);
    } else {
      end_lease(lease);
    }
    return true;
  } catch (const Error&) {
    return false;
  }
}

/// Frees the temporary at `handle`. Its device must be current.
inline cudaError_t drop_temporary(void* handle) noexcept {
  const std::unique_ptr<Temporary> it{static_cast<Temporary*>(handle)};
  const Lease& lease = it->lease;
  if (lease.address != nullptr && !end_in_order(*it)) {
    wait_for_device();
    if (!it->graph) free_idle(lease.address);
  }
  std::unique_lock guard{contexts[lease.device].lock};
  auto& temporaries = contexts[lease.device].temporaries;
  if (--temporaries[lease.stream].count > 0) return cudaSuccess;
  const bool owns_stream = temporaries.extract(lease.stream).mapped().own_the_stream;
  guard.unlock();
  return owns_stream ? cudaStreamDestroy(lease.stream) : cudaSuccess;
}

}  // namespace muda_like::detail
