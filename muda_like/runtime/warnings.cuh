// Compiler warnings for misuse that only the types reveal. It may not be an error, because a
// correct program can look the same.
//
// nvcc drops its own warnings inside system headers, which is what CMake makes of an imported
// library. So each warning is also an unknown pragma, whose name the assembler always prints.
#pragma once
#include <concepts>
#include <type_traits>

#include "muda_like/error/where.hpp"

namespace muda_like::detail {

template <class From, class To>
[[deprecated(
    "floating point is turned into an integer, or a value is narrowed; convert it yourself")]]
__host__ __device__ void narrows() {
#ifdef __CUDA_ARCH__
  asm volatile(
      ".pragma \"muda_like__floating_point_is_turned_into_an_integer_or_a_value_is_narrowed\";");
#endif
}

/// True if converting `From` to the integer `To` would drop a fraction.
template <class To, class From>
inline constexpr bool truncates =
    std::integral<To> && std::floating_point<std::remove_cvref_t<From>>;

/// Converts a value that a user's body gave, and warns if that drops a fraction.
template <class To, class From>
__device__ To convert_result(const From& value) {
  if constexpr (truncates<To, From> && !std::same_as<To, bool>) narrows<From, To>();
  return To(value);
}

/// Warns if a parameter of type `P` cannot hold every `A`.
template <class P, class A>
__device__ void warn_if_narrower() {
  constexpr bool same_kind =
      (std::integral<P> && std::integral<A>) || (std::floating_point<P> && std::floating_point<A>);
  if constexpr (truncates<P, A> || (same_kind && sizeof(P) < sizeof(A))) narrows<A, P>();
}

/// A parameter that takes an integer, and warns where it is given floating point.
template <std::integral T>
struct IntegerArgument {
  IntegerArgument() = default;
  template <std::convertible_to<T> A>
    requires(!std::floating_point<A>)
  __host__ __device__ IntegerArgument(const A& given) : value(static_cast<T>(given)) {}
  template <std::floating_point A>
  [[deprecated("floating point is turned into an integer; convert it yourself")]] __host__
  __device__
  IntegerArgument(A given)
      : value(static_cast<T>(given)) {}
  __host__ __device__ operator T() const { return value; }

  T value{};
};

template <class T>
struct ValueParameter : std::type_identity<T> {};
template <std::integral T>
struct ValueParameter<T> : std::type_identity<IntegerArgument<T>> {};

/// The type of a parameter for a value that the library stores as a `T`.
template <class T>
using ValueArgument = const typename ValueParameter<T>::type&;

template <class T>
__global__ void has_virtual_functions() {
  asm volatile(
      ".pragma \"muda_like__the_host_copies_an_object_with_virtual_functions_to_the_device\";");
}

/// Warns that the host copies a `T` whose virtual functions a kernel could not call.
template <class T>
__host__ __device__ void warn_if_virtual() {
  if constexpr (std::is_polymorphic_v<T>) static_cast<void>(&has_virtual_functions<T>);
}

}  // namespace muda_like::detail
