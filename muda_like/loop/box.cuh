// A box of indices as the count of a step.
//
// Its points are numbered in the order of a dense view's memory, so that neighbouring threads touch
// neighbouring elements and no thread is wasted on an odd shape. Finding a point from its number
// takes a division for each axis but the last. In a small box, whose numbers and bounds fit an
// `int`, each division is a multiplication by a constant that the host works out.
#pragma once
#include "muda_like/loop/body.cuh"
#include "muda_like/view/region.cuh"

namespace muda_like::detail {

/// Divides numbers below 2^31 by a fixed divisor, by the method of Granlund and Montgomery.
class Divisor {
 public:
  Divisor() = default;
  /// The divisor must be from 1 to 2^31.
  __host__ __device__ explicit Divisor(std::int64_t divisor) {
    while (std::int64_t{1} << shift_ < divisor) ++shift_;
    factor_ = static_cast<std::uint32_t>(ceil_div(std::int64_t{1} << (31 + shift_), divisor));
  }

  [[nodiscard]] __device__ std::uint32_t into(std::uint32_t n) const {
    return __umulhi(factor_, 2 * n) >> shift_;
  }

 private:
  std::uint32_t factor_ = 0, shift_ = 0;
};

/// The position of a point from the first corner of its box.
template <class Counter, int Rank>
struct Point {
  Counter along[Rank];
};

/// The least value of an index type.
template <class Index>
inline constexpr std::int64_t smallest = std::is_signed_v<Index> ? -largest<Index> - 1 : 0;

/// Returns true if a region is valid and these types, one for each axis, can hold its indices.
/// Otherwise it `reports` why not. Hardly any step will get here.
template <class... Index>
__host__ __device__ MUDA_LIKE_DETAIL_SELDOM bool check_bounds(
    const Region<sizeof...(Index)>& region, const Where& where, bool reports) {
  const std::int64_t limits[][2] = {{smallest<Index>, largest<Index>}...};
  Message problem = problem_with(region);
  for (int axis = 0; axis < int{sizeof...(Index)} && problem.pattern == nullptr; ++axis) {
    const auto [least, most] = limits[axis];
    const std::int64_t lo = region.lo(axis);
    const std::int64_t hi = region.hi(axis);
    if (region.size() == 0 || (lo >= least && hi - 1 <= most)) continue;
    constexpr auto outside =
        "the bounds [%lld, %lld) do not fit the body's index type, which holds %lld to %lld";
    problem = lo == 0 ? problem_with_count(hi, most) : Message{outside, lo, hi, least, {}, most};
  }
  if (problem.pattern != nullptr && reports) report_bad_count(where, problem);
  return problem.pattern == nullptr;
}

/// Returns the point that has this number in a box that is not small.
template <int Rank>
__device__ MUDA_LIKE_DETAIL_SELDOM Point<std::uint64_t, Rank> distant_point(Extent<Rank> extent,
                                                                            std::uint64_t number) {
  Point<std::uint64_t, Rank> point;
#pragma unroll
  for (int axis = 0; axis < Rank - 1; ++axis) {
    const std::uint64_t rest = number / extent.sizes[axis];
    point.along[axis] = number - rest * extent.sizes[axis];
    number = rest;
  }
  point.along[Rank - 1] = number;
  return point;
}

template <int Rank>
class Box {
 public:
  static constexpr int rank = Rank;
  static constexpr bool is_box = true;
  static constexpr bool on_device = false;

  __host__ __device__ explicit Box(const Region<Rank>& region)
      : region_{region}, extent_{region.extent()} {
    is_valid_ = problem_with(region).pattern == nullptr;
    has_int_bounds_ = is_valid_;
    for (int axis = 0; axis < Rank; ++axis) {
      has_int_bounds_ = has_int_bounds_ && region.lo(axis) >= INT32_MIN &&
                        region.hi(axis) <= INT32_MAX && extent_[axis] <= INT32_MAX;
      divisors_[axis] = Divisor{axis + 1 < Rank ? clamp(extent_[axis], 1, INT32_MAX) : 1};
    }
    is_small_ = has_int_bounds_ && extent_.size() <= INT32_MAX;
  }

  /// Bad bounds throw on the host. On the device they are reported, and give 0.
  [[nodiscard]] __host__ __device__ std::int64_t most(const Where& where) const {
    if (is_valid_) return extent_.size();
    refuse_launch(where, problem_with(region_));
    return 0;
  }
  [[nodiscard]] __host__ __device__ std::int64_t points() const { return extent_.size(); }
  [[nodiscard]] __host__ __device__ std::int64_t load() const { return points(); }
  [[nodiscard]] __host__ __device__ bool is_small() const { return is_small_; }
  /// Returns true if the box is valid, and an `int` can hold each of its bounds and sizes.
  [[nodiscard]] __host__ __device__ bool has_int_bounds() const { return has_int_bounds_; }
  [[nodiscard]] __host__ __device__ std::int64_t size(int axis) const {
    return extent_.sizes[axis];
  }
  [[nodiscard]] __host__ __device__ std::int64_t first(int axis = 0) const {
    return region_.lo(axis);
  }

  /// With `small`, the caller knows that the box has `int` bounds, which spares `int` indices any
  /// check.
  template <class F, int arguments = Rank, bool small = false>
  [[nodiscard]] __host__ __device__ bool accepts(std::int64_t /*n*/, const Where& where,
                                                 bool reports = is_first_thread()) const {
    return [&]<int... axis>(std::integer_sequence<int, axis...>) {
      if ((small || has_int_bounds_) && (holds<IndexOf<F, axis, arguments>>(axis) && ...))
          [[likely]] {
        return true;
      }
      // The copies keep the kernel's arguments out of local memory.
      return detail::check_bounds<IndexOf<F, axis, arguments>...>(Region<Rank>{region_},
                                                                  Where{where}, reports);
    }(std::make_integer_sequence<int, Rank>{});
  }

  /// Returns the point that has this number, which may have 32 bits if it is below 2^31. The last
  /// axis takes whatever is left, unchecked.
  template <class Counter>
  [[nodiscard]] __device__ Point<Counter, Rank> point(Counter number) const {
    if constexpr (sizeof(Counter) == 8 && Rank > 1) {
      if (!is_small_) [[unlikely]] {
        return detail::distant_point(extent_, number);
      }
    }
    Point<Counter, Rank> point;
#pragma unroll
    for (int axis = 0; axis < Rank - 1; ++axis) {
      const auto low = static_cast<std::uint32_t>(number);
      const std::uint32_t rest = divisors_[axis].into(low);
      point.along[axis] = low - rest * static_cast<std::uint32_t>(extent_.sizes[axis]);
      number = rest;
    }
    point.along[Rank - 1] = number;
    return point;
  }

  /// Calls `f` with the indices of a point, each in the type that `f` takes.
  template <class F, class Counter>
  __device__ auto call(const F& f, const Point<Counter, Rank>& point) const {
    return [&]<int... axis>(std::integer_sequence<int, axis...>) {
      using Signed = std::make_signed_t<Counter>;
      return detail::call_body(f,
                               static_cast<IndexOf<F, axis, Rank>>(static_cast<Signed>(
                                   point.along[axis] + static_cast<Counter>(region_.lo(axis))))...);
    }(std::make_integer_sequence<int, Rank>{});
  }

  /// The body `f` as a function of a point's number.
  template <class F>
  struct Flat {
    __device__ auto operator()(std::int64_t number) const {
      return box.call(f, box.point(static_cast<std::uint64_t>(number)));
    }

    const Box& box;
    const F& f;
  };

 private:
  /// Returns true if an `Index` can hold every index along an axis that has `int` bounds.
  template <class Index>
  [[nodiscard]] __host__ __device__ bool holds(int axis) const {
    return (smallest<Index> <= INT32_MIN || region_.lo(axis) >= smallest<Index>) &&
           (largest<Index> >= INT32_MAX || region_.hi(axis) - 1 <= largest<Index>);
  }

  Region<Rank> region_;
  Extent<Rank> extent_;
  Divisor divisors_[Rank];
  bool is_valid_, has_int_bounds_, is_small_;
};

}  // namespace muda_like::detail
