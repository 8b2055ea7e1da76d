// Waiting for a whole device, and the work that has to wait for such a moment.
//
// `cudaDeviceSynchronize` invalidates every stream capture in progress, in any thread. The wait
// inside `cudaFree` does not, but it holds a lock of the driver that stalls the launches of all
// other threads. So the library first waits, with no lock, on an event in each stream that it owns,
// and leaves to `cudaFree` only what remains on other streams.
//
// Destroying an executable graph that has a conditional node makes the same locked wait. Such
// graphs are therefore retired to a list, from which they are reused, or destroyed once the device
// is idle.
#pragma once
#include "muda_like/runtime/context.hpp"

namespace muda_like::detail {

/// Waits for the work that is now in the library's streams on a device, unless they are capturing.
inline cudaError_t wait_for_own_streams(Context& owner) noexcept {
  cudaEvent_t event = nullptr;
  cudaError_t status = cudaEventCreateWithFlags(&event, cudaEventDisableTiming);
  if (status != cudaSuccess) return status == cudaErrorMemoryAllocation ? cudaSuccess : status;
  const auto is_running = [&](cudaStream_t stream) {
    cudaStreamCaptureStatus capture{};
    if (status == cudaSuccess) status = cudaStreamIsCapturing(stream, &capture);
    return status == cudaSuccess && capture == cudaStreamCaptureStatusNone;
  };
  for (std::size_t i = 0;; ++i) {
    std::unique_lock guard{owner.lists};
    if (i >= owner.streams.size()) break;
    cudaStream_t stream = owner.streams[i];
    if (!is_running(stream)) continue;
    status = cudaEventRecord(event, stream);
    // Another thread may begin a capture at any time, and waiting for a captured event would ruin
    // it.
    if (!is_running(stream)) continue;
    guard.unlock();
    status = cudaEventSynchronize(event);
  }
  const cudaError_t destroyed = cudaEventDestroy(event);
  return status != cudaSuccess ? status : destroyed;
}

inline void destroy(const RetiredGraph& retired) noexcept {
  cudaGraphExecDestroy(retired.executable);
  if (retired.source != nullptr) cudaGraphDestroy(retired.source);
  if (retired.finished != nullptr) cudaEventDestroy(retired.finished);
}

/// Makes the wait inside `cudaFree`.
inline cudaError_t wait_by_freeing() noexcept {
  void* byte = nullptr;
  if (cudaMalloc(&byte, 1) == cudaSuccess) return cudaFree(byte);
  cudaGetLastError();
  // The device is full, which is when buffers tend to be dropped. Freeing pinned memory also waits.
  if (cudaMallocHost(&byte, 1) == cudaSuccess) return cudaFreeHost(byte);
  cudaGetLastError();
  // An invalidated capture at least throws. Memory that is freed too soon would fail in silence.
  return cudaDeviceSynchronize();
}

/// Waits for all work on the current device, without invalidating any stream capture.
inline cudaError_t wait_for_device() noexcept {
  const RelaxedCapture relaxed;
  int device = 0;
  bool pinned = false;  // After a reset the lists hold dead handles.
  cudaError_t status = cudaGetDevice(&device);
  if (status == cudaSuccess) status = is_pinned(&fault_records[device], pinned);
  if (status == cudaSuccess && pinned) {
    Context& owner = contexts[device];
    status = wait_for_own_streams(owner);
    std::unique_lock guard{owner.lists};
    const auto retired = std::exchange(owner.retired, {});
    guard.unlock();
    for (const RetiredGraph& graph : retired) destroy(graph);
  }
  const cudaError_t waited = wait_by_freeing();
  return waited != cudaSuccess ? waited : status;
}

/// Adds a graph to the list of `device`, which must be current. A full list is emptied, by a wait.
inline void retire(int device, RetiredGraph graph) noexcept {
  constexpr std::size_t most_retired = 256;
  std::unique_lock guard{contexts[device].lists};
  contexts[device].retired.push_back(graph);
  const bool is_full = contexts[device].retired.size() >= most_retired;
  guard.unlock();
  if (is_full) wait_for_device();
}

/// Lists a stream of `device` among the library's own, or takes it off the list.
inline void list_stream(int device, cudaStream_t stream, bool listed) noexcept {
  const std::lock_guard guard{contexts[device].lists};
  std::erase(contexts[device].streams, stream);
  if (listed) contexts[device].streams.push_back(stream);
}

}  // namespace muda_like::detail
