#pragma once
#include <concepts>
#include <functional>

#include "muda_like/memory/pool.hpp"

namespace muda_like {
namespace detail {

// The forms in which an allocator can offer its memory.

/// The library's own form, which RMM's `device_memory_resource` has too.
template <class A>
concept PlainAllocator = requires(A& it, void* address, std::size_t bytes, cudaStream_t stream) {
  { it.allocate(bytes, stream) } -> std::convertible_to<void*>;
  it.deallocate(address, bytes, stream);
};

/// A memory resource of libcu++ from CCCL 3.1 on.
template <class A>
concept StreamResource = requires(A& it, void* address, std::size_t bytes, cudaStream_t stream) {
  { it.allocate(stream, bytes, memory_alignment) } -> std::convertible_to<void*>;
  it.deallocate(stream, address, bytes, memory_alignment);
};

/// The same before CCCL 3.1.
template <class A>
concept AsyncResource = requires(A& it, void* address, std::size_t bytes, cudaStream_t stream) {
  { it.allocate_async(bytes, memory_alignment, stream) } -> std::convertible_to<void*>;
  it.deallocate_async(address, bytes, memory_alignment, stream);
};

/// A memory resource that knows no streams, under its later names or its earlier ones.
template <class A>
concept SynchronousResource = requires(A& it, void* address, std::size_t bytes) {
  it.deallocate_sync(it.allocate_sync(bytes, memory_alignment), bytes, memory_alignment);
} || requires(A& it, void* address, std::size_t bytes) {
  it.deallocate(it.allocate(bytes, memory_alignment), bytes, memory_alignment);
};

template <class A>
concept AllocatorObject =
    PlainAllocator<A> || StreamResource<A> || AsyncResource<A> || SynchronousResource<A>;

/// What `set_allocator` takes, once any `std::ref` is removed. RMM hands out pointers.
template <class A>
concept AllocatorArgument = AllocatorObject<A> || AllocatorObject<decltype(*std::declval<A&>())>;

/// `A` is the user's allocator, or a reference or a pointer to it.
template <class A>
struct AllocatorOf final : Allocator {
  template <class Given>
  AllocatorOf(std::in_place_t /*tag*/, Given&& given) : users(std::forward<Given>(given)) {}

  void* allocate(std::size_t bytes, cudaStream_t stream) override {
    auto& it = object();
    if constexpr (PlainAllocator<decltype(it)>) {
      return it.allocate(bytes, stream);
    } else if constexpr (StreamResource<decltype(it)>) {
      return it.allocate(stream, bytes, memory_alignment);
    } else if constexpr (AsyncResource<decltype(it)>) {
      return it.allocate_async(bytes, memory_alignment, stream);
    } else if constexpr (requires { it.allocate_sync(bytes, memory_alignment); }) {
      return it.allocate_sync(bytes, memory_alignment);
    } else {
      return it.allocate(bytes, memory_alignment);
    }
  }

  void deallocate(void* address, std::size_t bytes, cudaStream_t stream) override {
    auto& it = object();
    if constexpr (PlainAllocator<decltype(it)>) {
      it.deallocate(address, bytes, stream);
    } else if constexpr (StreamResource<decltype(it)>) {
      it.deallocate(stream, address, bytes, memory_alignment);
    } else if constexpr (AsyncResource<decltype(it)>) {
      it.deallocate_async(address, bytes, memory_alignment, stream);
    } else {
      // The resource may hand the memory out again at once, so the stream must be done with it.
      check(cudaStreamSynchronize(stream), "freeing memory", {});
      if constexpr (requires { it.allocate_sync(bytes, memory_alignment); }) {
        it.deallocate_sync(address, bytes, memory_alignment);
      } else {
        it.deallocate(address, bytes, memory_alignment);
      }
    }
  }

  auto& object() {
    if constexpr (AllocatorObject<A>) {
      return users;
    } else {
      return *users;
    }
  }

  A users;
};

inline void install(std::shared_ptr<Allocator> allocator, Where where) {
  Context& owner = contexts[new_origin(where).device];
  const std::lock_guard guard{owner.lock};
  owner.has_had_allocator = true;
  owner.allocator.swap(allocator);  // The old one is destroyed after the lock is given up.
}

}  // namespace detail

/// Sends all later device allocations of the current device through `allocator`. That is a
/// memory resource of libcu++ or RMM, or has `allocate(bytes, stream)` and
/// `deallocate(pointer, bytes, stream)`, or is a pointer to either. Memory always goes back to
/// the allocator that gave it, even after another is set.
///
/// The library keeps a copy. If it is given a pointer, `std::ref(allocator)`, or an lvalue that
/// cannot be copied, that object must outlive all its memory. Any thread may call it. It must align
/// memory to 256 bytes, and reports that it has none by returning null or by throwing.
template <class A>
  requires detail::AllocatorArgument<std::unwrap_ref_decay_t<A>>
void set_allocator(A&& allocator, detail::Where where = {}) {
  using Held = std::conditional_t<std::is_constructible_v<std::decay_t<A>, A>,
                                  std::unwrap_ref_decay_t<A>, A>;
  if constexpr (!detail::AllocatorObject<Held>) {
    if (!allocator) detail::raise(where, "the pointer to the allocator is null");
  }
  detail::install(
      std::make_shared<detail::AllocatorOf<Held>>(std::in_place, std::forward<A>(allocator)),
      where);
}

/// Goes back to the library's own pools.
inline void set_allocator(std::nullptr_t, detail::Where where = {}) {
  detail::install(nullptr, where);
}

}  // namespace muda_like
