// Where device memory comes from. Every allocation and every free passes through here.
//
// Unless the user has set an allocator, memory comes from two stream-ordered pools of the library's
// own, which keep what is freed for reuse. Scratch memory has its own pool so that a graph's share
// can be given back without emptying the cache of buffers.
#pragma once
#include "muda_like/stream/recording.hpp"

namespace muda_like {
namespace detail {

/// What memory is for, which decides its pool.
enum class Use : std::uint8_t { owner, temporary, scratch };

/// Throws for a failed call on a memory pool, and says so if the device has none.
inline void check_pool(cudaError_t status, const char* call, Where where) {
  check(status, status == cudaErrorNotSupported ? "this needs a device with memory pools" : call,
        where);
}

/// Returns the pool of `device` for this use, and makes it on first use. The device must be current
/// and have its context. Null stands for CUDA's default pool. Owners use that in a process that has
/// several GPUs, because a program may have granted its peers access to that pool.
inline cudaMemPool_t pool_for(Use use, int device, Where where) {
  if (use == Use::owner && !has_one_device()) return nullptr;
  Context& owner = contexts[device];
  std::atomic<cudaMemPool_t>& slot = use == Use::scratch ? owner.scratch : owner.buffers;
  if (slot != nullptr) return slot;
  cudaMemPoolProps properties{};
  properties.allocType = cudaMemAllocationTypePinned;
  properties.location = {cudaMemLocationTypeDevice, device};
  const RelaxedCapture relaxed;
  Owned<cudaMemPool_t, cudaMemPoolDestroy> pool{{device, owner.generation}};
  check_pool(pool.created(cudaMemPoolCreate(pool.out(), &properties)), "cudaMemPoolCreate", where);
  // By default a pool returns its memory to the system at each synchronize, and may make one stream
  // wait for another in order to reuse a block.
  std::uint64_t kept_bytes = use == Use::scratch ? std::uint64_t{1} << 30 : UINT64_MAX;
  int off = 0;
  check(cudaMemPoolSetAttribute(pool.get(), cudaMemPoolAttrReleaseThreshold, &kept_bytes),
        "cudaMemPoolSetAttribute", where);
  check(cudaMemPoolSetAttribute(pool.get(), cudaMemPoolReuseAllowInternalDependencies, &off),
        "cudaMemPoolSetAttribute", where);
  cudaMemPool_t none = nullptr;  // Another thread may have made one meanwhile.
  if (slot.compare_exchange_strong(none, pool.get())) pool.release();
  return slot;
}

/// Waits for `device`, which must be current, and gives back all that its pools keep for reuse.
/// Memory that was freed in stream order cannot be given back until its stream gets there.
inline void release_cache(int device, Where where) {
  const RelaxedCapture relaxed;
  run_deferred_releases();
  check(wait_for_device(), "waiting for the device", where);
  for (cudaMemPool_t pool : {contexts[device].scratch.load(), contexts[device].buffers.load()}) {
    if (pool != nullptr) check(cudaMemPoolTrimTo(pool, 0), "cudaMemPoolTrimTo", where);
  }
}

/// Returns the allocator that the user has set for `device`, if any.
inline std::shared_ptr<Allocator> allocator_of(int device) {
  if (!contexts[device].has_had_allocator) return nullptr;
  const std::lock_guard guard{contexts[device].lock};
  return contexts[device].allocator;
}

/// Allocates from the user's allocator, and notes the loan. If the allocator has no memory, this
/// returns null and sets `reason` to what it said.
inline void* borrow(std::shared_ptr<Allocator> allocator, std::size_t bytes, int device,
                    cudaStream_t stream, std::string& reason, Where where) {
  void* address = nullptr;
  try {
    address = allocator->allocate(bytes, stream);
    reason = "; the allocator returned null";
  } catch (const std::exception& error) {
    reason = std::string{"; the allocator threw: "} + error.what();
  }
  if (address == nullptr) return nullptr;
  if (const auto offset = reinterpret_cast<std::intptr_t>(address) % 256; offset != 0) {
    allocator->deallocate(address, bytes, stream);
    raise(where, format("the allocator must align memory to 256 bytes, but was %lld off", offset));
  }
  const std::lock_guard guard{contexts[device].lock};
  contexts[device].loans[address] = {std::move(allocator), bytes};
  return address;
}

/// Allocates on `device` in the order of `stream`. The device must be current and have its context.
/// Before this gives up, it releases the cache and tries again. The error says how much is free.
inline void* allocate(std::size_t bytes, Use use, int device, cudaStream_t stream, Where where) {
  const RelaxedCapture relaxed;
  const std::shared_ptr<Allocator> allocator = allocator_of(device);
  cudaMemPool_t pool = allocator ? nullptr : pool_for(use, device, where);
  void* address = nullptr;
  std::string reason;
  const auto attempt = [&] {
    if (allocator) {
      address = borrow(allocator, bytes, device, stream, reason, where);
      return address != nullptr ? cudaSuccess : cudaErrorMemoryAllocation;
    }
    return pool != nullptr ? cudaMallocFromPoolAsync(&address, bytes, pool, stream)
                           : cudaMallocAsync(&address, bytes, stream);
  };
  cudaError_t status = attempt();
  std::size_t free = 0;
  std::size_t total = 0;
  if (status == cudaErrorMemoryAllocation && cudaMemGetInfo(&free, &total) == cudaSuccess &&
      bytes <= total) {
    cudaGetLastError();
    check(cudaStreamSynchronize(stream), "allocating", where);
    release_cache(device, where);
    status = attempt();
    cudaMemGetInfo(&free, &total);
  }
  if (status == cudaErrorMemoryAllocation) {
    fail(status,
         format("%lld bytes of device memory were asked for, and %lld of %lld are free",
                static_cast<long long>(bytes), static_cast<long long>(free),
                static_cast<long long>(total)) +
             reason,
         where);
  }
  check_pool(status, "allocating", where);
  return address;
}

/// Frees memory of `device` in stream order. The next `synchronize` throws what an allocator
/// throws.
inline cudaError_t deallocate(void* address, int device, cudaStream_t stream) noexcept {
  const RelaxedCapture relaxed;
  Context& owner = contexts[device];
  if (!owner.has_had_allocator) return cudaFreeAsync(address, stream);
  std::unique_lock guard{owner.lock};
  const auto loan = owner.loans.extract(address);
  guard.unlock();
  if (loan.empty()) return cudaFreeAsync(address, stream);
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

}  // namespace detail

/// Waits for the current device, and gives back to the system all the memory that the library keeps
/// for reuse on it. Memory that is in use stays. Throws if there is no usable GPU.
inline void release_cached_memory(detail::Where where = {}) {
  detail::release_cache(detail::new_origin(where).device, where);
}

}  // namespace muda_like
