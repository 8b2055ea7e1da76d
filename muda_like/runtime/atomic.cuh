// Relaxed atomic operations for both sides, on the types for which CUDA has them.
#pragma once
#include <concepts>

namespace muda_like::detail {

/// Stores `value` if `element` is `expected`, and returns the old value.
template <std::integral T>
__host__ __device__ T compare_exchange(T& element, T expected, T value) {
#ifdef __CUDA_ARCH__
  return atomicCAS(&element, expected, value);
#else
  __atomic_compare_exchange_n(&element, &expected, value, false, __ATOMIC_RELAXED,
                              __ATOMIC_RELAXED);
  return expected;
#endif
}

/// Stores `value`, and returns the old value.
template <std::integral T>
__host__ __device__ T fetch_store(T& element, T value) {
#ifdef __CUDA_ARCH__
  return atomicExch(&element, value);
#else
  return __atomic_exchange_n(&element, value, __ATOMIC_RELAXED);
#endif
}

/// Replaces `element` by `change(element)` on the host, and returns the old value.
template <class T, class Change>
T update_on_host(T& element, const Change& change) {
  T old{};
  __atomic_load(&element, &old, __ATOMIC_RELAXED);
  for (T next = change(old);
       !__atomic_compare_exchange(&element, &old, &next, true, __ATOMIC_RELAXED, __ATOMIC_RELAXED);)
    next = change(old);
  return old;
}

/// Adds `value`, and returns the old value.
template <class T>
__host__ __device__ T fetch_add(T& element, T value) {
#ifdef __CUDA_ARCH__
  return atomicAdd(&element, value);
#else
  if constexpr (std::integral<T>) {
    return __atomic_fetch_add(&element, value, __ATOMIC_RELAXED);
  } else {
    return detail::update_on_host(element, [=](T old) { return old + value; });
  }
#endif
}

/// Keeps the `largest` or else the least of `element` and `value`, and returns the old value.
template <bool largest, std::integral T>
__host__ __device__ T fetch_extreme(T& element, T value) {
#ifdef __CUDA_ARCH__
  return largest ? atomicMax(&element, value) : atomicMin(&element, value);
#else
  // Most calls change nothing, and need not take the cache line from the other threads.
  const auto replaces = [=](T old) { return largest ? old < value : value < old; };
  if (const T old = __atomic_load_n(&element, __ATOMIC_RELAXED); !replaces(old)) return old;
  return detail::update_on_host(element, [=](T old) { return replaces(old) ? value : old; });
#endif
}

}  // namespace muda_like::detail
