// Allocation from CUDA's stream-ordered memory pools. Owners use the device's default pool, and
// scratch memory has a pool of the library's own.
#pragma once
#include "muda_like/stream/recording.hpp"

namespace muda_like::detail {

/// Throws for a failed call on a memory pool, and says so if the device has none.
inline void check_pool(cudaError_t status, const char* call, Where where) {
  check(status, status == cudaErrorNotSupported ? "this needs a device with memory pools" : call,
        where);
}

/// Returns the scratch pool of `device`, which must be current, and makes it on first use.
inline cudaMemPool_t scratch_pool(int device, Where where) {
  Context& owner = context(device, where);
  if (owner.scratch != nullptr) return owner.scratch;
  cudaMemPoolProps properties{};
  properties.allocType = cudaMemAllocationTypePinned;
  properties.location = {cudaMemLocationTypeDevice, device};
  const RelaxedCapture relaxed;
  Owned<cudaMemPool_t, cudaMemPoolDestroy> pool{{device, owner.generation}};
  check_pool(pool.created(cudaMemPoolCreate(pool.out(), &properties)), "cudaMemPoolCreate", where);
  // By default a pool returns its memory to the system at each synchronize, and may make one stream
  // wait for another in order to reuse a block. Scratch memory wants neither.
  std::uint64_t kept_bytes = std::uint64_t{1} << 30;
  int off = 0;
  check(cudaMemPoolSetAttribute(pool.get(), cudaMemPoolAttrReleaseThreshold, &kept_bytes),
        "cudaMemPoolSetAttribute", where);
  check(cudaMemPoolSetAttribute(pool.get(), cudaMemPoolReuseAllowInternalDependencies, &off),
        "cudaMemPoolSetAttribute", where);
  cudaMemPool_t none = nullptr;  // Another thread may have made one meanwhile.
  if (owner.scratch.compare_exchange_strong(none, pool.get())) pool.release();
  return owner.scratch;
}

/// Allocates on the current device in the order of `stream`, from `pool` or else the default pool.
/// Memory that was freed in stream order cannot be regrouped until its stream gets there, so before
/// this gives up it waits for the device and tries again. The error says how much is free.
inline void* allocate(std::size_t bytes, cudaMemPool_t pool, cudaStream_t stream, Where where) {
  const RelaxedCapture relaxed;
  void* address = nullptr;
  const auto attempt = [&] {
    return pool != nullptr ? cudaMallocFromPoolAsync(&address, bytes, pool, stream)
                           : cudaMallocAsync(&address, bytes, stream);
  };
  cudaError_t status = attempt();
  std::size_t free = 0;
  std::size_t total = 0;
  if (status == cudaErrorMemoryAllocation && cudaMemGetInfo(&free, &total) == cudaSuccess &&
      bytes <= total) {
    cudaGetLastError();
    run_deferred_releases();
    check(cudaStreamSynchronize(stream), "allocating", where);
    check(wait_for_device(), "allocating", where);
    if (cudaMemPool_t scratch = contexts[current_device(where)].scratch)
      cudaMemPoolTrimTo(scratch, 0);
    status = attempt();
    cudaMemGetInfo(&free, &total);
  }
  if (status == cudaErrorMemoryAllocation) {
    fail(status,
         format("%lld bytes of device memory were asked for, and %lld of %lld are free",
                static_cast<long long>(bytes), static_cast<long long>(free),
                static_cast<long long>(total)),
         where);
  }
  check_pool(status, "allocating", where);
  return address;
}

/// Frees pool memory in stream order. Destructors call it, so if that fails it waits and frees the
/// memory directly.
inline void free_in_order(void* address, cudaStream_t stream) {
  const RelaxedCapture relaxed;
  if (cudaFreeAsync(address, stream) == cudaSuccess) return;
  wait_for_device();
  cudaFree(address);
  cudaGetLastError();
}

/// Frees pool memory that no stream is using. The synchronize lets the pool return it to the
/// system.
inline cudaError_t free_idle(void* address) {
  int device = 0;
  cudaGetDevice(&device);
  free_in_order(address, contexts[device].service);
  return cudaStreamSynchronize(contexts[device].service);
}

}  // namespace muda_like::detail
