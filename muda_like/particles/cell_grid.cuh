// The cells of a `CellList`, and the slots of its table in which they keep their points.
//
// Cells are at least a radius wide along y and z, and thinner along x, where they follow each other
// in the table. So the points near a given one lie in nine runs of memory, or three in two
// dimensions, and each run can be trimmed to the sphere. A point past a side that is not periodic
// counts as on that side, which brings it no farther from any other.
//
// If the box has too many cells, rows start at scattered slots and share them. The invariant is
// that the runs of one search never overlap unless they are for different images, so no point is
// found twice.
#pragma once
#include <bit>
#include <cmath>
#include <limits>

#include "muda_like/particles/points.cuh"

namespace muda_like::detail {

/// Returns `x` within two bounds, or the lower if it is a NaN. On the host `fmin` would be a call.
template <class Real>
__host__ __device__ Real within(Real x, Real low, Real high) {
#ifdef __CUDA_ARCH__
  return fmin(fmax(x, low), high);
#else
  return x > low ? (x < high ? x : high) : low;
#endif
}

/// Returns the square root of a positive number, to within three units in the last place.
template <class Real>
__host__ __device__ Real rough_root(Real x) {
#ifdef __CUDA_ARCH__
  return x * rsqrt(x);
#else
  return std::sqrt(x);
#endif
}

template <class Real>
struct CellAxis {
  /// Returns the image of a coordinate that lies in the box, if the axis is periodic.
  [[nodiscard]] __host__ __device__ Real wrapped(Real x) const {
    if (period == 0 || (x >= lo && x <= hi)) return x;
    return detail::within<Real>(x - period * floor((x - lo) * per_period), lo, hi);
  }
  /// Returns the shortest of the distances between the images of two coordinates that are `d`
  /// apart.
  [[nodiscard]] __host__ __device__ Real shortest(Real d) const {
#ifndef __CUDA_ARCH__
    if (2 * std::abs(d) <= period || period == 0)
      return d;  // This saves the host a call of `rint`.
#endif
    return d - period * rint(d * per_period);
  }
  /// Returns a coordinate in cells from the first, which is from 0 to `cells`.
  [[nodiscard]] __host__ __device__ Real in_cells(Real x) const {
    return detail::within((x - lo) * per_width, Real{0}, static_cast<Real>(cells));
  }
  [[nodiscard]] __host__ __device__ int cell_at(Real position) const {
    return min(static_cast<int>(position), cells - 1);
  }
  /// Returns -1 or 1 for a cell just past either side, and else 0.
  [[nodiscard]] __host__ __device__ int image_of(int cell) const {
    return (cell >= cells ? 1 : 0) - (cell < 0 ? 1 : 0);
  }

  Real lo, hi;
  Real period, per_period;  ///< Both are 0 unless the axis is periodic.
  Real slack;  ///< A search reaches farther by this, which is more than all rounding errors.
  Real width, per_width;
  int cells;
  unsigned stride;  ///< The distance between the slots of neighbouring cells.
};

/// A run of slots, and the place from which the distances of its points are measured.
template <class Real, int Dim>
struct SlotRun {
  unsigned first, past;
  Coordinates<Real, Dim> from;
};

template <class Real, int Dim>
class CellGrid {
 public:
  using Point = Coordinates<Real, Dim>;

  /// Throws for a box or a radius that makes no sense.
  CellGrid(std::int64_t capacity, Real radius, const Point& lo, const Point& hi,
           const Coordinates<bool, Dim>& periodic, const Where& where) {
    if (!(radius > 0 && std::isnormal(4 * radius * radius)))
      raise(where,
            user_message(
                "",
                "the radius %g must be positive, and have a square that is neither 0 nor infinite",
                radius)
                .text());
    limit_ = radius2_ = radius * radius;
    double in_radii = 1;
    for (int a = 0; a < Dim; ++a) {
      const Real side = hi[a] - lo[a];
      if (!(side >= 0 && std::isfinite(side)))
        raise(where,
              user_message(
                  "", "the box goes from %g to %g on axis %d, but needs finite bounds in order",
                  lo[a], hi[a], a)
                  .text());
      if (periodic[a] && side < 2 * radius)
        raise(
            where,
            user_message(
                "", "the periodic side of %.9g on axis %d is shorter than twice the radius of %.9g",
                side, a, radius)
                .text());
      const Real slack = 8 * std::numeric_limits<Real>::epsilon() *
                         std::max({radius, std::abs(lo[a]), std::abs(hi[a])});
      if (periodic[a] && slack > radius)
        raise(where, user_message(
                         "",
                         "the periodic axis %d goes from %g to %g, where rounding would move an "
                         "image by over an eighth of the radius of %g; use a smaller box or double",
                         a, lo[a], hi[a], radius)
                         .text());
      axes_[a] = {lo[a], hi[a], periodic[a] ? side : 0, periodic[a] ? 1 / side : 0, slack, 0, 0,
                  1,     1};
      // Rounding must not bring two images of a point within the radius.
      if (const Real half = std::max(side - slack, radius) / 2; periodic[a])
        limit_ = std::min(limit_, half * half);
      in_radii *= std::max(1.0, std::floor(double{side} / radius));
    }
    const auto budget = static_cast<double>(clamp(slots_per_point * capacity, 1024, 1 << 30));
    divide(radius, std::clamp(std::floor(budget / in_radii), 1.0, most_slices), budget);
  }

  [[nodiscard]] __host__ __device__ unsigned slots() const { return slots_; }
  /// Returns the square of the distance below which two points are neighbours.
  [[nodiscard]] __host__ __device__ Real limit() const { return limit_; }
  [[nodiscard]] __host__ __device__ const CellAxis<Real>& axis(int a) const { return axes_[a]; }

  [[nodiscard]] __host__ __device__ Point wrapped(Point p) const {
    for (int a = 0; a < Dim; ++a) p.at[a] = axes_[a].wrapped(p[a]);
    return p;
  }

  /// Returns the slot of a point that has been wrapped.
  [[nodiscard]] __host__ __device__ int slot_of(const Point& p) const {
    unsigned slot = 0;
    for (int a = 0; a < Dim; ++a)
      slot += axes_[a].stride * axes_[a].cell_at(axes_[a].in_cells(p[a]));
    return static_cast<int>(slot & mask_);
  }

  /// Calls `use(run)` for runs that together hold all the neighbours of a point that has been
  /// wrapped.
#pragma nv_exec_check_disable
  template <class Use>
  __host__ __device__ __forceinline__ void for_each_run(const Point& p, const Use& use) const {
    search<Dim - 1>(p, p, 0, radius2_, use);
  }

 private:
  /// The table has at most this many slots for each point, and a radius this many cells along x.
  static constexpr std::int64_t slots_per_point = 4;
  static constexpr double most_slices = 8;

  /// Cuts the box into cells that are a little over `radius` wide, and `slices` times thinner along
  /// x.
  void divide(double radius, double slices, double budget) {
    double all = 1;
    for (int a = 0; a < Dim; ++a) {
      CellAxis<Real>& axis = axes_[a];
      const double thinnest = (radius + 2 * axis.slack) / (a == 0 ? slices : 1);
      const double side = axis.hi - axis.lo;
      axis.cells = static_cast<int>(std::clamp(side / thinnest, 1.0, 0x1p29));
      axis.width = static_cast<Real>(std::max(side / axis.cells, thinnest));
      axis.per_width = 1 / axis.width;
      axis.stride = static_cast<unsigned>(std::min(all, budget));
      all *= axis.cells;
    }
    if (all <= 1.25 * budget) {
      slots_ = static_cast<unsigned>(all);
      return;
    }
    // These fractions, of the plastic number, spread rows evenly and keep neighbouring ones far
    // apart.
    constexpr double fractions[] = {0, 0.7548776662466927, 0.5698402909980532};
    slots_ = std::bit_floor(static_cast<unsigned>(budget));
    mask_ = slots_ - 1;
    for (int a = 1; a < Dim; ++a)
      axes_[a].stride = static_cast<unsigned>(fractions[a] * slots_) | 1;
  }

  /// Searches along axis `a` and those before it, in the row, plane or box whose first slot is
  /// `base`. `left` is what the later axes leave of the square of the radius.
#pragma nv_exec_check_disable
  template <int a, class Use>
  __host__ __device__ __forceinline__ void search(const Point& p, Point from, unsigned base,
                                                  Real left, const Use& use) const {
    const CellAxis<Real>& axis = axes_[a];
    const Real position = axis.in_cells(p[a]);
    if constexpr (a > 0) {
      const int own = axis.cell_at(position);
      MUDA_LIKE_DETAIL_DEVICE_PRAGMA(unroll 1)
      for (int cell = own - 1; cell <= own + 1; ++cell) {
        const int image = axis.image_of(cell);
        const Real beyond = fabs(position - static_cast<Real>(cell) - Real(0.5)) - Real(0.5);
        const Real gap = detail::within(beyond * axis.width - axis.slack, Real{0}, axis.width);
        if (gap * gap >= left || (image != 0 && axis.period == 0)) continue;
        from.at[a] = p[a] - static_cast<Real>(image) * axis.period;
        search<a - 1>(p, from, base + axis.stride * (cell - image * axis.cells), left - gap * gap,
                      use);
      }
    } else {
      const Real half = (detail::rough_root(left) + axis.slack) * axis.per_width;
      const Real spare = axis.period != 0 ? static_cast<Real>(axis.cells) : 0;
      const auto cell_at = [&](Real x) {
        const Real near = detail::within(x, -spare, static_cast<Real>(axis.cells - 1) + spare);
        return static_cast<int>(near) - (near < static_cast<Real>(static_cast<int>(near)) ? 1 : 0);
      };
      const int past = cell_at(position + half) + 1;
      // A run ends at a side of the box, and at the end of the table.
      MUDA_LIKE_DETAIL_DEVICE_PRAGMA(unroll 1)
      for (int cell = cell_at(position - half); cell < past;) {
        const int image = axis.image_of(cell);
        const int inside = cell - image * axis.cells;
        const unsigned slot = (base + inside) & mask_;
        const int length =
            min(min(past - cell, axis.cells - inside), static_cast<int>(slots_ - slot));
        from.at[0] = p[0] - static_cast<Real>(image) * axis.period;
        use(SlotRun<Real, Dim>{slot, slot + length, from});
        cell += length;
      }
    }
  }

  CellAxis<Real> axes_[Dim];
  Real limit_, radius2_;
  unsigned slots_;
  unsigned mask_ = ~0U;
};

}  // namespace muda_like::detail
