// Recording and waiting for events, in such a way that a graph never drops a wait.
//
// Under stream capture an ordinary record and wait become an edge inside one graph, and a wait for
// an event that was never recorded becomes nothing at all. To order a graph with anything outside
// it, both ends must be external event nodes. So a captured wait for an event that is not part of
// the capture is made external, and the event is remembered, so that a graph that records it later
// does that externally as well.
#pragma once
#include "muda_like/runtime/owned.hpp"

namespace muda_like::detail {

inline bool is_capturing(cudaStream_t stream, const Where& where) {
  cudaStreamCaptureStatus status{};
  check(cudaStreamIsCapturing(stream, &status), "cudaStreamIsCapturing", where);
  return status != cudaStreamCaptureStatusNone;
}

/// Does the same in a third of the time, by asking the driver directly. The runtime is still the
/// one to report errors, and to set up a thread that has no context yet.
inline bool is_capturing_quickly(cudaStream_t stream, const Where& where) {
  static const auto ask_driver =
      driver_function<int(cudaStream_t, cudaStreamCaptureStatus*)>("cuStreamIsCapturing", where);
  cudaStreamCaptureStatus status{};
  return ask_driver(stream, &status) == 0 ? status != cudaStreamCaptureStatusNone
                                          : is_capturing(stream, where);
}

/// The events for which a graph has an external wait. The mailbox's lock guards them.
inline auto& awaited_events() {
  return process_wide<Shared::awaited_events, std::unordered_set<void*>>();
}

inline cudaError_t destroy_event(cudaEvent_t event) {
  std::unique_lock guard{mailbox().lock};
  awaited_events().erase(event);
  guard.unlock();
  return cudaEventDestroy(event);
}

inline void record_event(cudaStream_t stream, cudaEvent_t event, unsigned flags, Where where) {
  if (!is_capturing(stream, where)) {
    flags &= ~unsigned{cudaEventRecordExternal};  // Outside a graph every record is external.
  } else if (flags == 0) {
    std::unique_lock guard{mailbox().lock};
    const bool is_awaited = awaited_events().contains(event);
    guard.unlock();
    // The ordinary record below is still made, for any wait inside this graph.
    if (is_awaited)
      check(cudaEventRecordWithFlags(event, stream, cudaEventRecordExternal), "record", where);
  }
  check(cudaEventRecordWithFlags(event, stream, flags), "record", where);
}

inline void check_wait(cudaError_t status, Where where) {
  const bool is_foreign = status == cudaErrorInvalidValue || status == cudaErrorCapturedEvent ||
                          status == cudaErrorStreamCaptureIsolation;
  check(status,
        is_foreign ? "wait (an event that a graph records can be waited for outside that graph "
                     "only as an external event: use record(event, cudaEventRecordExternal))"
                   : "wait",
        where);
}

/// Returns true if `event` was recorded in a capture that is still going on. CUDA has no query for
/// that, but a new stream that waits for such an event joins its capture.
inline bool is_in_capture(cudaStream_t stream, cudaEvent_t event, Where where) {
  const RelaxedCapture relaxed;
  Owned<cudaStream_t, cudaStreamDestroy> probe{new_origin(where)};
  Owned<cudaEvent_t, cudaEventDestroy> end{probe.origin()};
  check(probe.created(cudaStreamCreateWithFlags(probe.out(), cudaStreamNonBlocking)),
        "cudaStreamCreate", where);
  check(end.created(cudaEventCreateWithFlags(end.out(), cudaEventDisableTiming)), "cudaEventCreate",
        where);
  check_wait(cudaStreamWaitEvent(probe.get(), event, 0), where);
  if (!is_capturing(probe.get(), where)) return false;
  check(cudaEventRecord(end.get(), probe.get()), "record", where);
  check_wait(cudaStreamWaitEvent(stream, end.get(), 0), where);
  return true;
}

inline void wait_for_event(cudaStream_t stream, cudaEvent_t event, unsigned flags, Where where) {
  if (!is_capturing(stream, where)) {
    flags &= ~unsigned{cudaEventWaitExternal};
  } else if (!is_in_capture(stream, event, where)) {
    flags |= cudaEventWaitExternal;
    const std::lock_guard guard{mailbox().lock};
    awaited_events().insert(event);
  }
  check_wait(cudaStreamWaitEvent(stream, event, flags), where);
}

}  // namespace muda_like::detail
