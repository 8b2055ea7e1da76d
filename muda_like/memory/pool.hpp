// Where device memory comes from. Every allocation passes through here.
//
// Unless the user has set an allocator, memory comes from stream-ordered pools of the library's
// own, which keep some of what is freed for reuse. CUDA counts the memory in use towards the limit
// of what a pool keeps, so each `Use` has its own pool. Large buffers then do not push out the
// temporaries of a time step, and a graph's scratch memory can be given back alone.
#pragma once
#include "muda_like/runtime/idle_memory.hpp"
#include "muda_like/stream/recording.hpp"

namespace muda_like {
namespace detail {

/// The alignment that the library needs of all device memory, which is also what CUB needs.
inline constexpr std::size_t memory_alignment = 256;

/// After a synchronize, a pool keeps freed memory only while it holds less than the device's memory
/// divided by this. On a desktop GPU other programs need the rest.
inline constexpr std::size_t pool_share_divisor = 16;

/// Returns the pool of `device` for this use, and makes it on first use. The device must be current
/// and have its context. Null stands for CUDA's default pool. Owners use that in a process that has
/// several GPUs, because a program may have granted its peers access to that pool.
inline cudaMemPool_t pool_for(Use use, int device, Where where) {
  if (use == Use::owner && !has_one_device()) return nullptr;
  Context& owner = contexts[device];
  std::atomic<cudaMemPool_t>& slot = owner.pool(use);
  if (slot != nullptr) return slot;
  cudaMemPoolProps properties{};
  properties.allocType = cudaMemAllocationTypePinned;
  properties.location = {cudaMemLocationTypeDevice, device};
  const RelaxedCapture relaxed;
  Owned<cudaMemPool_t, cudaMemPoolDestroy> pool{{device, owner.generation}};
  check(pool.created(cudaMemPoolCreate(pool.out(), &properties)), "cudaMemPoolCreate", where);
  // By default a pool returns its memory to the system at each synchronize, and may make one stream
  // wait for another in order to reuse a block.
  std::uint64_t kept_bytes = owner.total_bytes / pool_share_divisor;
  int off = 0;
  check(cudaMemPoolSetAttribute(pool.get(), cudaMemPoolAttrReleaseThreshold, &kept_bytes),
        "cudaMemPoolSetAttribute", where);
  check(cudaMemPoolSetAttribute(pool.get(), cudaMemPoolReuseAllowInternalDependencies, &off),
        "cudaMemPoolSetAttribute", where);
  cudaMemPool_t none = nullptr;  // Another thread may have made one meanwhile.
  if (slot.compare_exchange_strong(none, pool.get())) pool.release();
  return slot;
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
  if (const auto offset =
          reinterpret_cast<std::intptr_t>(address) % std::intptr_t{memory_alignment};
      offset != 0) {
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
  const bool has_pools = contexts[device].has_pools;
  cudaMemPool_t pool = allocator || !has_pools ? nullptr : pool_for(use, device, where);
  void* address = nullptr;
  std::string reason;
  const auto attempt = [&] {
    if (allocator) {
      address = borrow(allocator, bytes, device, stream, reason, where);
      return address != nullptr ? cudaSuccess : cudaErrorMemoryAllocation;
    }
    if (!has_pools) return cudaMalloc(&address, bytes);
    return pool != nullptr ? cudaMallocFromPoolAsync(&address, bytes, pool, stream)
                           : cudaMallocAsync(&address, bytes, stream);
  };
  // A request that the whole device could not meet fails without a wait.
  const cudaError_t status =
      bytes > contexts[device].total_bytes ? attempt() : with_all_memory(attempt, where);
  if (status == cudaErrorMemoryAllocation) {
    std::size_t free = 0;
    std::size_t total = 0;
    cudaMemGetInfo(&free, &total);
    fail(status,
         format("%lld bytes of device memory were asked for, and %lld of %lld are free",
                static_cast<long long>(bytes), static_cast<long long>(free),
                static_cast<long long>(total)) +
             reason,
         where);
  }
  check(status, "allocating", where);
  return address;
}

}  // namespace detail

/// Waits for the current device, and gives back to the system all the memory that the library keeps
/// for reuse on it. Memory that is in use stays. Throws if there is no usable GPU.
inline void release_cached_memory(detail::Where where = {}) {
  detail::release_cache(detail::new_origin(where).device, where);
}

}  // namespace muda_like
