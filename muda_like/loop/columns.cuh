// A box as columns: short runs of points along its last axis, each of which one thread takes.
//
// A thread then finds its point once for several items, and a stencil finds its last reads still in
// the cache. Neighbouring columns are neighbours in memory. Where the layers of a box are smaller
// than a block, a group of neighbouring layers is therefore treated as one, and a column takes one
// point from each of several groups. The invariant is that no column is empty.
#pragma once
#include "muda_like/loop/box.cuh"

namespace muda_like::detail {

template <int Rank>
class Columns {
 public:
  /// Cuts a valid box into columns of at most `most` points.
  __host__ __device__ Columns(const Box<Rank>& whole, std::int64_t most) : box{whole} {
    const std::int64_t layers = box.size(Rank - 1);
    count_ = box.points();
    if (most == 1 || count_ == 0) return;
    const std::int64_t layer = count_ / layers;
    while (layer < 128 / group_ && 64 * group_ <= layers) group_ *= 2;
    const std::int64_t groups = ceil_div(layers, group_);
    height_ = static_cast<unsigned>(ceil_div(groups, ceil_div(groups, most)));
    const std::int64_t tile = std::int64_t{height_} * group_;
    count_ = layer * (layers / tile * group_ + min_of(layers % tile, group_));
  }

  /// Returns the number of columns.
  [[nodiscard]] __host__ __device__ std::int64_t count() const { return count_; }

  /// The points of one column: `first`, and those that follow it at `step` up to the layer `past`.
  template <class Counter>
  struct Column {
    Point<Counter, Rank> first;
    Counter step, past;
  };

  template <class Counter>
  [[nodiscard]] __device__ Column<Counter> column(Counter number) const {
    auto first = box.point(number);
    Counter& layer = first.along[Rank - 1];
    const Counter in_group = layer & (group_ - 1);
    layer = (layer - in_group) * height_ + in_group;
    return {first, group_, min(static_cast<Counter>(box.size(Rank - 1)), layer + height_ * group_)};
  }

  Box<Rank> box;

 private:
  std::int64_t count_;
  unsigned height_ = 1;
  unsigned group_ = 1;  // It is a power of two.
};

}  // namespace muda_like::detail
