// A deal of a box (see runs.cuh) as columns: short runs of points along its last axis, each of
// which one thread takes.
//
// A thread then finds its point once for several items, and a stencil finds its last reads still in
// the cache. Columns are numbered in the order of memory. Where the layers of a box are smaller
// than a block, a group of neighbouring layers is therefore treated as one, and a column takes one
// point from each of several groups. No column is empty.
//
// A block takes a tile: short pieces of several rows, so that a stencil finds the rows on either
// side in its own L1 cache. The pieces are evenly spaced in the numbering, by about the length of a
// row. Such a tile is a little sheared, but no thread is wasted on the edge of an odd shape:
//
//     row 2    | block 0 | block 1 | block 2 |
//     row 1   | block 0 | block 1 | block 2 |
//     row 0  | block 0 | block 1 | block 2 |
#pragma once
#include "muda_like/loop/runs.cuh"

namespace muda_like::detail {

/// Unless it `loops`, each column is one point.
template <int Rank, bool loops_ = true>
class Columns {
 public:
  static constexpr bool loops = loops_;
  static constexpr bool is_small = true;

  /// Cuts a box into columns of `shape.each` points, or of a few more if that saves a wave.
  __host__ __device__ Columns(const Box<Rank>& box, const LaunchShape& shape)
      : range{box}, count_{box.points()}, threads_{static_cast<unsigned>(shape.threads)} {
    if (!box.has_int_bounds() || count_ == 0) return;
    if (shape.each > 1) {
      const std::int64_t layers = box.size(Rank - 1);
      const std::int64_t layer = count_ / layers;
      while (layer < 128 / group_ && 64 * group_ <= layers) group_ *= 2;
      const std::int64_t groups = ceil_div(layers, group_);
      std::int64_t stacked = ceil_div(groups, shape.each);
      if (stacked > 1 && stacked * group_ * layer > shape.workers) --stacked;
      height_ = static_cast<unsigned>(ceil_div(groups, stacked));
      const std::int64_t tile = std::int64_t{height_} * group_;
      count_ = layer * (layers / tile * group_ + min_of(layers % tile, group_));
    }
    const bool has_rows = Rank > (height_ > 1 ? 2 : 1) && 2 * box.size(0) >= 3 * tuning::tile_width;
    // The last tiles may be nearly empty, so there must be many before them.
    if (has_rows && shape.threads % tuning::tile_width == 0 &&
        count_ >= 8 * (shape.threads >> piece_bits_) * box.size(0)) {
      across_ = static_cast<unsigned>((box.size(0) + tuning::tile_width / 2) >> piece_bits_);
      by_across_ = Divisor{across_};
    }
  }

  [[nodiscard]] __host__ __device__ bool is_possible(std::int64_t /*n*/) const {
    return range.has_int_bounds() && count_ + std::int64_t{across_} * threads_ <= INT32_MAX;
  }
  [[nodiscard]] __host__ __device__ std::int64_t blocks(std::int64_t /*n*/) const {
    const std::int64_t strip = std::int64_t{across_} * threads_;
    return count_ / strip * across_ + min_of(across_, ceil_div(count_ % strip, 1 << piece_bits_));
  }
  [[nodiscard]] __device__ static int busy_blocks(std::int64_t n) {
    return n != 0 ? static_cast<int>(gridDim.x) : 0;
  }

  template <class F>
  __device__ __forceinline__ auto share(const F& f, std::int64_t n) const {
    const unsigned strip = by_across_.into(blockIdx.x);
    const unsigned piece =
        (threadIdx.x >> piece_bits_) * (across_ - 1) + blockIdx.x - strip * across_;
    const unsigned number = strip * across_ * blockDim.x + (piece << piece_bits_) + threadIdx.x;
    const auto foot = range.point(number);
    const auto at = [this, &f, foot](unsigned layer) {
      // If the compiler knew how the layer advances, it would keep a 64-bit address for each of the
      // body's accesses, run short of registers and issue the loads one by one.
      if constexpr (loops) asm("" : "+r"(layer));
      auto point = foot;
      point.along[Rank - 1] = layer;
      return range.call(f, point);
    };
    unsigned first = foot.along[Rank - 1];
    if constexpr (loops) first = (first & -group_) * height_ + (first & (group_ - 1));
    const unsigned past =
        loops ? min(static_cast<unsigned>(range.size(Rank - 1)), first + height_ * group_)
              : UINT32_MAX;
    return Share<unsigned, decltype(at)>{
        first, n != 0 && number < static_cast<unsigned>(count_) ? past : 0, group_, at};
  }

  Box<Rank> range;

 private:
  std::int64_t count_;
  unsigned threads_;
  unsigned height_ = 1;
  unsigned group_ = 1;   // It is a power of two.
  unsigned across_ = 1;  // It is the number of tiles along a row.
  // As a constant, this makes ptxas issue the loads of a stencil in an order that is 15% slower.
  unsigned piece_bits_ = tuning::tile_bits;
  Divisor by_across_{1};
};

}  // namespace muda_like::detail
