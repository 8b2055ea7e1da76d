// Getting back the memory that the pools hold and nothing uses.
//
// A pool gives up only what it knows to be free, and it learns of a free in stream order when the
// host synchronizes that very stream. The library cannot do that, since the stream may be gone or
// capturing. But a pool does hand such memory to a new allocation once the device has got there. So
// the library allocates all that is idle, and frees it on a stream of its own.
#pragma once
#include "muda_like/runtime/owned.hpp"

namespace muda_like::detail {

/// Gives the idle memory of `pool` back to the system. No work may be pending on its device.
inline void empty_pool(cudaMemPool_t pool, cudaStream_t service, Where where) {
  const auto bytes = [&](cudaMemPoolAttr attribute) {
    std::uint64_t value = 0;
    check(cudaMemPoolGetAttribute(pool, attribute, &value), "cudaMemPoolGetAttribute", where);
    return value;
  };
  const auto trim = [&] {
    check(cudaStreamSynchronize(service), "cudaStreamSynchronize", where);
    check(cudaMemPoolTrimTo(pool, 0), "cudaMemPoolTrimTo", where);
  };
  trim();
  const std::uint64_t reserved = bytes(cudaMemPoolAttrReservedMemCurrent);
  const std::uint64_t used = bytes(cudaMemPoolAttrUsedMemCurrent);
  if (reserved <= used) return;
  void* idle = nullptr;
  const cudaError_t status = cudaMallocFromPoolAsync(&idle, reserved - used, pool, service);
  if (status == cudaErrorMemoryAllocation) {
    cudaGetLastError();  // Before it fails, the pool gives up all that it can.
  } else {
    check(status, "cudaMallocFromPoolAsync", where);
    check(cudaFreeAsync(idle, service), "cudaFreeAsync", where);
  }
  trim();
}

/// Waits for `device`, which must be current, and gives back all that the library keeps for reuse.
inline void release_cache(int device, Where where) {
  const RelaxedCapture relaxed;
  run_deferred_releases();
  check(wait_for_device(), "waiting for the device", where);
  const Context& owner = context(device, where);
  for (cudaMemPool_t pool : owner.pools) {
    if (pool != nullptr) empty_pool(pool, owner.service, where);
  }
  if (has_one_device() || !owner.has_pools) return;
  cudaMemPool_t of_owners = nullptr;  // See `pool_for`.
  check(cudaDeviceGetMemPool(&of_owners, device), "cudaDeviceGetMemPool", where);
  empty_pool(of_owners, owner.service, where);
}

/// Returns the status of `call`, which needs memory of the current device. If there is none, it
/// releases the cache and calls it again.
template <class Call>
cudaError_t with_all_memory(const Call& call, const Where& where) {
  const cudaError_t status = call();
  if (status != cudaErrorMemoryAllocation) [[likely]] {
    return status;
  }
  cudaGetLastError();
  release_cache(current_device(where), where);
  return call();
}

}  // namespace muda_like::detail
