#pragma once
#include "muda_like/view/extent.cuh"

namespace muda_like {

template <int Rank>
  requires(Rank >= 1 && Rank <= 6)
class Region;

namespace detail {

/// The half-open bounds of one axis of a `Region`.
struct Bounds {
  template <class Lo, class Hi>
  __host__ __device__ constexpr Bounds(Lo first, Hi past)
      : lo{static_cast<std::int64_t>(first)}, hi{static_cast<std::int64_t>(past)} {
    static_assert(std::is_convertible_v<Lo, int> && std::is_convertible_v<Hi, int> &&
                      !std::floating_point<Lo> && !std::floating_point<Hi>,
                  "the bounds of a Region must be integers");
  }

  template <class Lo, class Hi, class Step>
  __host__ __device__ constexpr Bounds(Lo /*first*/, Hi /*past*/, Step /*step*/) : lo{0}, hi{0} {
    static_assert(sizeof(Step) == 0,
                  "an axis of a Region is {lo, hi} and has no step: loop over fewer indices, and "
                  "multiply them in the body");
  }

  std::int64_t lo, hi;
};

template <class Axes>
struct BoundsOfAxes;

/// Holds a `Bounds` for each axis. Braces deduce no type, so its constructor has to be written with
/// that many parameters.
template <int... axis>
struct BoundsOfAxes<std::integer_sequence<int, axis...>> {
  template <int>
  using Each = Bounds;

  __host__ __device__ constexpr BoundsOfAxes(Each<axis>... each) : bounds{each...} {}
  __host__ __device__ constexpr BoundsOfAxes(Extent<sizeof...(axis)> extent)
      : bounds{{0, extent[axis]}...} {}

  Bounds bounds[sizeof...(axis)];
};

/// Returns the region whose bounds along each axis are `bounds_of(axis)`.
#pragma nv_exec_check_disable
template <int Rank, class BoundsOf>
__host__ __device__ constexpr Region<Rank> region_of(BoundsOf bounds_of) {
  return [&]<int... axis>(std::integer_sequence<int, axis...>) {
    return Region<Rank>(bounds_of(axis)...);
  }(std::make_integer_sequence<int, Rank>{});
}

}  // namespace detail

/// A box of indices with half-open bounds on each axis, which may be negative:
/// `Region{{-1, nx + 1}, {0, ny}}`. An `Extent` converts to the region that starts at 0. It checks
/// nothing. The views and steps that take one throw if an axis ends before it starts, or if the
/// number of points overflows.
template <int Rank>
  requires(Rank >= 1 && Rank <= 6)
class Region : detail::BoundsOfAxes<std::make_integer_sequence<int, Rank>> {
  using Axes = detail::BoundsOfAxes<std::make_integer_sequence<int, Rank>>;

 public:
  using Axes::Axes;
  /// Makes a region with no points.
  __host__ __device__ constexpr Region() : Axes{detail::extent_of<Rank>([](int) { return 0; })} {}

  /// Returns the first index along an axis.
  [[nodiscard]] __host__ __device__ constexpr std::int64_t lo(int axis) const {
    return axis < Rank ? this->bounds[axis].lo : 0;
  }
  /// Returns the index just past the last one along an axis.
  [[nodiscard]] __host__ __device__ constexpr std::int64_t hi(int axis) const {
    return axis < Rank ? this->bounds[axis].hi : 1;
  }
  /// Returns the size along each axis.
  [[nodiscard]] __host__ __device__ constexpr Extent<Rank> extent() const {
    return detail::extent_of<Rank>([&](int axis) {
      return static_cast<std::uint64_t>(hi(axis)) - static_cast<std::uint64_t>(lo(axis));
    });
  }
  /// Returns the number of points.
  [[nodiscard]] __host__ __device__ constexpr std::int64_t size() const { return extent().size(); }

  /// Returns the region that has `k` more cells on every side. An axis that a negative `k` uses up
  /// is left empty at its middle. Bounds that overflow 64 bits are an error in every build.
  [[nodiscard]] __host__ __device__ constexpr Region grown(std::integral auto k) const {
    const auto cells = static_cast<std::int64_t>(k);
    return detail::region_of<Rank>([&](int axis) -> detail::Bounds {
      const auto [lo, hi] = this->bounds[axis];
      if (hi < lo) return {lo, hi};  // Whatever takes the region will refuse it.
      if (cells > 0 && (lo < INT64_MIN + cells || hi > INT64_MAX - cells)) {
        detail::trap_or_throw(
            {}, {"the bounds [%lld, %lld) overflow 64 bits when they grow by %lld", lo, hi, cells});
      }
      const auto inward = static_cast<std::int64_t>(static_cast<std::uint64_t>(extent()[axis]) / 2);
      if (cells < -inward) return {lo + inward, lo + inward};
      return {lo - cells, hi + cells};
    });
  }
  /// Returns the region that has one more axis, the last, from 0 to `n`.
  [[nodiscard]] __host__ __device__ constexpr auto with_axis(std::integral auto n) const
    requires(Rank < 6)
  {
    return detail::region_of<Rank + 1>(
        [&](int axis) { return axis < Rank ? this->bounds[axis] : detail::Bounds{0, n}; });
  }
  /// Returns the cells that are in both this region and `other`, of which there may be none.
  [[nodiscard]] __host__ __device__ constexpr Region intersection(const Region& other) const {
    return detail::region_of<Rank>([&](int axis) -> detail::Bounds {
      const detail::Bounds a = this->bounds[axis];
      const detail::Bounds b = other.bounds[axis];
      if (a.hi < a.lo || b.hi < b.lo) return a.hi < a.lo ? a : b;  // The error is not hidden.
      const std::int64_t first = detail::clamp(b.lo, a.lo, a.hi);
      return {first, detail::clamp(b.hi, first, a.hi)};
    });
  }
};

template <int Rank>
Region(Extent<Rank>) -> Region<Rank>;
Region(detail::Bounds) -> Region<1>;
Region(detail::Bounds, detail::Bounds) -> Region<2>;
Region(detail::Bounds, detail::Bounds, detail::Bounds) -> Region<3>;
Region(detail::Bounds, detail::Bounds, detail::Bounds, detail::Bounds) -> Region<4>;
Region(detail::Bounds, detail::Bounds, detail::Bounds, detail::Bounds, detail::Bounds) -> Region<5>;
Region(detail::Bounds, detail::Bounds, detail::Bounds, detail::Bounds, detail::Bounds,
       detail::Bounds) -> Region<6>;

namespace detail {

/// Returns what is wrong with a region, or a message with a null pattern if nothing is.
template <int Rank>
__host__ __device__ Message problem_with(const Region<Rank>& region) {
  for (int axis = 0; axis < Rank; ++axis) {
    const std::int64_t lo = region.lo(axis);
    const std::int64_t hi = region.hi(axis);
    if (hi < lo && lo == 0) return problem_with(Extent{hi});
    if (hi < lo) {
      return {"the bounds [%lld, %lld) of axis %lld give a size that is negative", lo, hi, axis};
    }
    if (lo < 0 && hi > INT64_MAX + lo) {
      return {"the bounds [%lld, %lld) of axis %lld give a size that overflows 64 bits", lo, hi,
              axis};
    }
  }
  return problem_with(region.extent());
}

/// Throws or traps if `problem_with` found something.
__host__ __device__ inline void refuse(const Message& problem, const Where& where) {
  if (problem.pattern != nullptr) trap_or_throw(where, problem);
}

}  // namespace detail
}  // namespace muda_like
