// Waiting for a whole device, and the work that has to wait for such a moment.
//
// `cudaDeviceSynchronize` invalidates every stream capture in progress, in any thread, so the
// library uses the wait inside `cudaFree`, which does not. That wait holds a lock of the driver. It
// cannot be replaced by events on other threads' streams: recording one while its stream begins a
// capture can crash the driver.
//
// Destroying an executable graph that has a conditional node makes the same wait. Such graphs are
// therefore retired to a list, from which they are reused, or destroyed at the next wait.
#pragma once
#include "muda_like/runtime/context.hpp"

namespace muda_like::detail {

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
  cudaError_t status = cudaGetDevice(&device);
  // After a device reset the fault record is not pinned, and the list holds dead handles.
  cudaPointerAttributes record{};
  if (status == cudaSuccess) status = cudaPointerGetAttributes(&record, &fault_records[device]);
  if (status == cudaSuccess && record.type != cudaMemoryTypeUnregistered) {
    Context& owner = contexts[device];
    std::unique_lock guard{owner.lock};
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
  std::unique_lock guard{contexts[device].lock};
  contexts[device].retired.push_back(graph);
  const bool is_full = contexts[device].retired.size() >= most_retired;
  guard.unlock();
  if (is_full) wait_for_device();
}

}  // namespace muda_like::detail
