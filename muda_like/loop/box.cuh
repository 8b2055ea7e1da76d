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

/// Reports what is wrong with a region. It is not inlined, since hardly any kernel will get here.
template <int Rank>
__host__ __device__ __noinline__ void report_bounds(const Region<Rank>& region,
                                                    const Where& where) {
  report_bad_count(where, problem_with(region));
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
    is_small_ = is_valid_ && extent_.size() <= INT32_MAX;
    for (int axis = 0; axis < Rank; ++axis) {
      is_small_ = is_small_ && region.lo(axis) >= INT32_MIN && region.hi(axis) <= INT32_MAX;
      divisors_[axis] = Divisor{axis + 1 < Rank ? clamp(extent_[axis], 1, INT32_MAX) : 1};
    }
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
  [[nodiscard]] __host__ __device__ std::int64_t size(int axis) const {
    return extent_.sizes[axis];
  }
  [[nodiscard]] __host__ __device__ std::int64_t first(int axis = 0) const {
    return region_.lo(axis);
  }

  /// With `small`, the caller knows that the box is valid and small, which spares `int` indices any
  /// check.
  template <class F, int arguments = Rank, bool small = false>
  [[nodiscard]] __host__ __device__ bool accepts(std::int64_t /*n*/, const Where& where,
                                                 bool reports = is_first_thread()) const {
    if (!small && !is_valid_) [[unlikely]] {
      // The copies keep the kernel's arguments out of local memory.
      if (reports) detail::report_bounds(Region<Rank>{region_}, Where{where});
      return false;
    }
    return [&]<int... axis>(std::integer_sequence<int, axis...>) {
      return (holds<IndexOf<F, axis, arguments>, small>(axis, where, reports) && ...);
    }(std::make_integer_sequence<int, Rank>{});
  }

  /// Returns the point that has this number. The last axis takes whatever is left, unchecked.
  template <class Counter>
  [[nodiscard]] __device__ Point<Counter, Rank> point(Counter number) const {
    Point<Counter, Rank> point;
#pragma unroll
    for (int axis = 0; axis < Rank - 1; ++axis) {
      const auto size = static_cast<Counter>(extent_.sizes[axis]);
      const Counter rest = sizeof(Counter) == 4
                               ? divisors_[axis].into(static_cast<std::uint32_t>(number))
                               : number / size;
      point.along[axis] = number - rest * size;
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
  template <class Number, class F>
  struct Flat {
    __device__ auto operator()(Number number) const {
      return box.call(f, box.point(static_cast<CounterFor<Number>>(number)));
    }

    const Box& box;
    const F& f;
  };

 private:
  /// Returns true if an `Index` can hold every index along `axis`.
  template <class Index, bool small>
  [[nodiscard]] __host__ __device__ bool holds(int axis, const Where& where, bool reports) const {
    constexpr std::int64_t least = std::is_signed_v<Index> ? -largest<Index> - 1 : 0;
    if constexpr (!small || least > INT32_MIN) {
      const std::int64_t lo = region_.lo(axis);
      const std::int64_t hi = region_.hi(axis);
      if (lo < hi && (lo < least || hi - 1 > largest<Index>)) [[unlikely]] {
        if (points() == 0) return true;
        if (!reports) return false;
        if (lo == 0) return report_count<Index>(hi, where), false;
        report_bad_count(where, {"the bounds [%lld, %lld) do not fit the body's index type, which "
                                 "holds %lld to %lld",
                                 lo,
                                 hi,
                                 least,
                                 {},
                                 largest<Index>});
        return false;
      }
    }
    return true;
  }

  Region<Rank> region_;
  Extent<Rank> extent_;
  Divisor divisors_[Rank];
  bool is_valid_, is_small_;
};

}  // namespace muda_like::detail
