// Giving device memory back to the pool or the allocator that memory/pool.hpp took it from.
#pragma once
#include "muda_like/runtime/idle.hpp"

namespace muda_like::detail {

/// Frees memory of `device` in stream order. The next `synchronize` throws what an allocator
/// throws.
inline cudaError_t deallocate(void* address, int device, cudaStream_t stream) noexcept {
  const RelaxedCapture relaxed;
  Context& owner = contexts[device];
  const auto free_own = [&] {
    return owner.has_pools ? cudaFreeAsync(address, stream) : cudaFree(address);
  };
  if (!owner.has_had_allocator) return free_own();
  std::unique_lock guard{owner.lock};
  const auto loan = owner.loans.extract(address);
  guard.unlock();
  if (loan.empty()) return free_own();
  try {
    loan.mapped().from->deallocate(address, loan.mapped().bytes, stream);
  } catch (...) {
    post_current_exception(device);
  }
  return cudaSuccess;
}

/// Does that for a destructor. If it fails, it waits and frees the memory directly.
inline void free_in_order(void* address, int device, cudaStream_t stream) noexcept {
  if (deallocate(address, device, stream) == cudaSuccess) return;
  const RelaxedCapture relaxed;
  wait_for_device();
  cudaFree(address);
  cudaGetLastError();
}

/// Frees memory of the current device that no stream is using. After the synchronize the driver can
/// take it back from the pool, should a plain `cudaMalloc` need it.
inline cudaError_t free_idle(void* address) {
  int device = 0;
  cudaGetDevice(&device);
  free_in_order(address, device, contexts[device].service);
  return cudaStreamSynchronize(contexts[device].service);
}

}  // namespace muda_like::detail
