#pragma once
#include <concepts>
#include <functional>

#include "muda_like/runtime/owned.hpp"

namespace muda_like {
namespace detail {

/// What `set_allocator` takes, once any `std::ref` is removed.
template <class A>
concept StreamAllocator =
    requires(A& allocator, void* address, std::size_t bytes, cudaStream_t stream) {
      { allocator.allocate(bytes, stream) } -> std::convertible_to<void*>;
      allocator.deallocate(address, bytes, stream);
    };

/// `A` is the user's allocator or a reference to it.
template <class A>
struct AllocatorOf final : Allocator {
  template <class Given>
  AllocatorOf(std::in_place_t /*tag*/, Given&& given) : users(std::forward<Given>(given)) {}

  void* allocate(std::size_t bytes, cudaStream_t stream) override {
    return users.allocate(bytes, stream);
  }
  void deallocate(void* address, std::size_t bytes, cudaStream_t stream) override {
    users.deallocate(address, bytes, stream);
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

/// Sends all later device allocations of the current device through `allocator`, which has
/// `allocate(bytes, stream)` and `deallocate(pointer, bytes, stream)`. Memory always goes back to
/// the allocator that gave it, even after another is set.
///
/// The library keeps a copy. If it is given `std::ref(allocator)`, or an lvalue that cannot be
/// copied, that object must outlive all its memory. Any thread may call it. It must align memory to
/// 256 bytes, and reports that it has none by returning null or by throwing.
template <class A>
  requires detail::StreamAllocator<std::unwrap_ref_decay_t<A>>
void set_allocator(A&& allocator, detail::Where where = {}) {
  using Held = std::conditional_t<std::is_constructible_v<std::decay_t<A>, A>,
                                  std::unwrap_ref_decay_t<A>, A>;
  detail::install(
      std::make_shared<detail::AllocatorOf<Held>>(std::in_place, std::forward<A>(allocator)),
      where);
}

/// Goes back to the library's own pools.
inline void set_allocator(std::nullptr_t, detail::Where where = {}) {
  detail::install(nullptr, where);
}

}  // namespace muda_like
