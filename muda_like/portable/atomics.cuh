// Relaxed atomic operations for bodies that run on both sides. On a GPU the element may be in
// global or in shared memory.
#pragma once
#include <cstring>

#include "muda_like/runtime/atomic.cuh"

namespace muda_like {
namespace detail {

/// An integer of 32 or 64 bits, a `float` or a `double`.
template <class T>
concept AtomicElement = std::is_arithmetic_v<T> && (sizeof(T) == 4 || sizeof(T) == 8) &&
                        std::same_as<T, std::remove_cv_t<T>>;

/// The integers of the size of `T` for which CUDA has atomics.
template <class T>
using UnsignedLike = std::conditional_t<sizeof(T) == 4, unsigned, unsigned long long>;
template <class T>
using SignedLike = std::make_signed_t<UnsignedLike<T>>;

template <class To, class From>
__host__ __device__ To same_bits(From value) {
  To result;
  memcpy(&result, &value, sizeof result);
  return result;
}

template <bool largest, class T>
__host__ __device__ T keep_extreme(T& element, T value) {
  if constexpr (std::integral<T>) {
    using Bits = std::conditional_t<std::is_signed_v<T>, SignedLike<T>, UnsignedLike<T>>;
    return static_cast<T>(
        detail::fetch_extreme<largest>(reinterpret_cast<Bits&>(element), static_cast<Bits>(value)));
  } else {
    // The bits of positive numbers are in the order of signed integers, and those of negative ones
    // in the reverse order of unsigned integers. A NaN wins if it has the sign of the winning end.
    const auto keep = [&](SignedLike<T> bits) {
      return bits >= 0
                 ? same_bits<T>(
                       fetch_extreme<largest>(reinterpret_cast<SignedLike<T>&>(element), bits))
                 : same_bits<T>(fetch_extreme<!largest>(reinterpret_cast<UnsignedLike<T>&>(element),
                                                        static_cast<UnsignedLike<T>>(bits)));
    };
    constexpr auto nan = static_cast<SignedLike<T>>(~UnsignedLike<T>{} >> (largest ? 1 : 0));
    // NOLINTBEGIN(misc-redundant-expression)
    const T old = keep(value == value ? same_bits<SignedLike<T>>(value) : nan);
    if (old != old) keep(nan);
    // NOLINTEND(misc-redundant-expression)
    return old;
  }
}

}  // namespace detail

/// Adds `value` to `element` as one indivisible operation, and returns the old value.
template <detail::AtomicElement T>
__host__ __device__ T atomic_add(T& element, std::type_identity_t<T> value) {
  using Number = std::conditional_t<std::integral<T>, detail::UnsignedLike<T>, T>;
  return static_cast<T>(
      detail::fetch_add(reinterpret_cast<Number&>(element), static_cast<Number>(value)));
}

/// Keeps the lesser of `element` and `value`, and returns the old value. As in `Minimum`, a NaN
/// wins and -0 is less than +0.
template <detail::AtomicElement T>
__host__ __device__ T atomic_min(T& element, std::type_identity_t<T> value) {
  return detail::keep_extreme<false>(element, value);
}

/// Keeps the greater of `element` and `value`, and returns the old value. As in `Maximum`, a NaN
/// wins and -0 is less than +0.
template <detail::AtomicElement T>
__host__ __device__ T atomic_max(T& element, std::type_identity_t<T> value) {
  return detail::keep_extreme<true>(element, value);
}

/// Stores `value` in `element`, and returns the old value.
template <detail::AtomicElement T>
__host__ __device__ T atomic_exchange(T& element, std::type_identity_t<T> value) {
  using Bits = detail::UnsignedLike<T>;
  return detail::same_bits<T>(
      detail::fetch_store(reinterpret_cast<Bits&>(element), detail::same_bits<Bits>(value)));
}

/// Stores `value` in `element` if that has the bits of `expected`, and returns the old value.
template <detail::AtomicElement T>
__host__ __device__ T atomic_compare_exchange(T& element, std::type_identity_t<T> expected,
                                              std::type_identity_t<T> value) {
  using Bits = detail::UnsignedLike<T>;
  return detail::same_bits<T>(detail::compare_exchange(reinterpret_cast<Bits&>(element),
                                                       detail::same_bits<Bits>(expected),
                                                       detail::same_bits<Bits>(value)));
}

}  // namespace muda_like
