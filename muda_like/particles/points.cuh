// How the library reads and makes a user's points, which have `[axis]` or else `.x`, `.y` and `.z`.
#pragma once
#include "muda_like/memory/storage.cuh"
#include "muda_like/runtime/assert.cuh"

namespace muda_like::detail {

template <class P, int Dim>
concept HasNamedAxes =
    std::is_arithmetic_v<decltype(P::x)> && std::is_arithmetic_v<decltype(P::y)> &&
    (Dim < 3 || std::is_arithmetic_v<decltype(P::z)>);

/// The type that holds the value of a `P`, which differs from `P` for an expression or a map of
/// Eigen's.
template <class P>
struct PlainOf : std::type_identity<P> {};
template <class P>
  requires requires { typename P::PlainObject; }
struct PlainOf<P> : std::type_identity<typename P::PlainObject> {};
template <class P>
using Plain = PlainOf<P>::type;

/// A point that has at least `Dim` coordinates, as far as its type tells.
template <class P, int Dim>
concept PointOf = HasNamedAxes<P, Dim> || (!std::is_pointer_v<P> && requires(P& p) {
                    requires std::is_arithmetic_v<std::remove_reference_t<decltype(p[0])>>;
                    requires sizeof(Plain<P>) >= Dim * sizeof(p[0]);
                  });

#pragma nv_exec_check_disable
template <int axis, int Dim, class P>
__host__ __device__ __forceinline__ decltype(auto) coordinate(P& p) {
  if constexpr (!HasNamedAxes<std::remove_const_t<P>, Dim>) {
    return p[axis];
  } else if constexpr (axis == 0) {
    return (p.x);
  } else if constexpr (axis == 1) {
    return (p.y);
  } else {
    return (p.z);
  }
}

/// One value for each axis. It is made from that many in braces, or from a point.
template <class T, int Dim>
struct Coordinates {
  template <class... Number>
    requires(sizeof...(Number) > 0 && (std::is_arithmetic_v<Number> && ...))
  __host__ __device__ constexpr Coordinates(Number... each) : at{static_cast<T>(each)...} {
    static_assert(sizeof...(Number) == Dim, "lo, hi and periodic need a value for every axis");
  }
  template <PointOf<Dim> P>
  __host__ __device__ Coordinates(const P& p) {
    at[0] = static_cast<T>(detail::coordinate<0, Dim>(p));
    at[1] = static_cast<T>(detail::coordinate<1, Dim>(p));
    if constexpr (Dim > 2) at[2] = static_cast<T>(detail::coordinate<2, Dim>(p));
  }

  [[nodiscard]] __host__ __device__ T operator[](int axis) const { return at[axis]; }

  [[nodiscard]] __host__ __device__ bool is_finite() const {
    bool all = true;
    for (const T x : at) all = all && x - x == 0;
    return all;
  }

  /// Returns the bytes of a point of type `P` that has these coordinates, and is otherwise zero.
  template <class P>
  [[nodiscard]] __host__ __device__ __forceinline__ BytesOf<P> as() const {
    BytesOf<P> bytes{};
    P& p = *reinterpret_cast<P*>(&bytes);
    using Coordinate = decltype(detail::coordinate<0, Dim>(p));
    using Number = std::remove_cvref_t<Coordinate>;
    static_assert(std::same_as<Coordinate, Number&>,
                  "the vector to a neighbour has the type of the point, so the point's coordinates "
                  "must be writable");
    static_assert(std::floating_point<Number>,
                  "the coordinates of a point must be float or double");
    detail::coordinate<0, Dim>(p) = static_cast<Number>(at[0]);
    detail::coordinate<1, Dim>(p) = static_cast<Number>(at[1]);
    if constexpr (Dim > 2) detail::coordinate<2, Dim>(p) = static_cast<Number>(at[2]);
    return bytes;
  }

  T at[Dim];
};

}  // namespace muda_like::detail
