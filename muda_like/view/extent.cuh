#pragma once
#include <concepts>
#include <cstdint>
#include <utility>

#include "muda_like/runtime/assert.cuh"
#include "muda_like/runtime/warnings.cuh"

namespace muda_like {

/// The size of a box in up to six dimensions, with `x` first: `Extent{nx, ny}`. It checks
/// nothing. The views and steps that take one throw if a size is negative or their product
/// overflows.
template <int Rank>
  requires(Rank >= 0 && Rank <= 6)
struct Extent {
  template <std::integral... N>
    requires(sizeof...(N) == Rank)
  __host__ __device__ constexpr explicit Extent(N... n) : sizes{static_cast<std::int64_t>(n)...} {}

  /// Returns the size along an axis, or 1 for an axis past the rank.
  __host__ __device__ constexpr std::int64_t operator[](int axis) const {
    return axis < Rank ? sizes[axis] : 1;
  }
  /// Returns the number of points in the box.
  [[nodiscard]] __host__ __device__ constexpr std::int64_t size() const {
    std::uint64_t points = 1;  // Sizes before an empty axis may have a product that wraps.
    for (int axis = 0; axis < Rank; ++axis) points *= static_cast<std::uint64_t>(sizes[axis]);
    return static_cast<std::int64_t>(points);
  }

  std::int64_t sizes[Rank == 0 ? 1 : Rank];
};

template <std::integral... N>
Extent(N...) -> Extent<sizeof...(N)>;

namespace detail {

/// The largest value of `T` that a `std::int64_t` can hold.
template <std::integral T>
inline constexpr std::int64_t largest =
    sizeof(T) >= 8 ? INT64_MAX
                   : static_cast<std::int64_t>(~0ULL >> (64 - 8 * sizeof(T) + std::is_signed_v<T>));

__host__ __device__ constexpr std::int64_t min_of(std::int64_t a, std::int64_t b) {
  return a < b ? a : b;
}

__host__ __device__ constexpr std::int64_t clamp(std::int64_t n, std::int64_t low,
                                                 std::int64_t high) {
  return n < low ? low : min_of(n, high);
}

/// Returns `n / d` rounded up. `n` must not be negative.
__host__ __device__ constexpr std::int64_t ceil_div(std::int64_t n, std::int64_t d) {
  return n == 0 ? 0 : n <= d ? 1 : (n - 1) / d + 1;  // A launch cannot afford needless divisions.
}

/// Returns the extent whose size along each axis is `size_of(axis)`.
#pragma nv_exec_check_disable
template <int Rank, class SizeOf>
__host__ __device__ constexpr Extent<Rank> extent_of(SizeOf size_of) {
  return [&]<int... axis>(std::integer_sequence<int, axis...>) {
    return Extent<Rank>{size_of(axis)...};
  }(std::make_integer_sequence<int, Rank>{});
}

/// Returns what is wrong with an extent, or a message with a null pattern if nothing is.
template <int Rank>
__host__ __device__ Message problem_with(Extent<Rank> extent) {
  std::int64_t points = 1;
  for (int axis = 0; axis < Rank; ++axis) {
    const std::int64_t n = extent[axis];
    if (n < 0) return {"the size %lld is negative", n};
    if (axis > 0 && n > 0 && points > INT64_MAX / n) {
      if (Rank > 3) {
        return {"the extent overflows 64 bits: axis %lld multiplies %lld points by %lld", axis,
                points, n};
      }
      return {"the extent %lld x %lld x %lld overflows 64 bits", extent[0], extent[1], extent[2]};
    }
    points *= n;
  }
  return {nullptr};
}

}  // namespace detail
}  // namespace muda_like
