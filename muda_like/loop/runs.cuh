// The simplest way to deal items to threads: each block takes a run of consecutive numbers.
//
// This and `Columns` are the two kinds of deal, and loops and folds take either. A deal has:
//
//   range                     its count;
//   is_small                  whether all its numbers and bounds are known to fit an `int`;
//   is_possible(n)            whether that is so, if the deal needs it to be;
//   blocks(n)                 the size of the grid, for the host;
//   share(f, n)               this thread's `Share` of the `n` items, for the body `f`;
//   busy_blocks(n)            the number of blocks that have any of them.
//
// The invariant is that the threads which have items are the first of their block, and that the
// blocks which have such threads are the first of the grid. A fold counts on both.
#pragma once
#include "muda_like/loop/count.cuh"
#include "muda_like/loop/shape.cuh"

namespace muda_like::detail {

/// A thread's items, which are `first` and those that follow it at `step` up to `past`. `at(i)`
/// calls the body for one of them.
template <class Counter, class At>
struct Share {
  Counter first, past, step;
  At at;
};

/// Unless it `loops`, each thread has at most one item, and there are fewer than 2^31.
template <class Range, bool loops_ = true>
struct Runs {
  static constexpr bool loops = loops_;
  static constexpr bool is_small = !loops;

  __host__ __device__ Runs(const Range& count, const LaunchShape& shape)
      : range{count}, span{shape.each * shape.threads} {}

  [[nodiscard]] __host__ __device__ static bool is_possible(std::int64_t n) {
    return loops || n <= INT32_MAX;
  }
  [[nodiscard]] __host__ __device__ std::int64_t blocks(std::int64_t n) const {
    return ceil_div(n, span);
  }
  [[nodiscard]] __device__ int busy_blocks(std::int64_t n) const {
    return static_cast<int>(Range::on_device ? ceil_div(n, span_for(n)) : n != 0 ? gridDim.x : 0);
  }

  template <class F>
  __device__ __forceinline__ auto share(const F& f, std::int64_t n) const {
    using Index = std::conditional_t<Range::is_box, std::int64_t, IndexOf<F, 0, Range::rank>>;
    using Counter = CounterFor<std::conditional_t<is_small, int, Index>>;
    const auto at = [this, &f](Counter i) {
      return detail::call_body(detail::by_number(range, f),
                               static_cast<Index>(static_cast<std::make_signed_t<Counter>>(i)));
    };
    const auto items = static_cast<Counter>(n);
    const Counter run = loops ? span_for(items) : blockDim.x;
    const Counter first = blockIdx.x * run;
    return Share<Counter, decltype(at)>{first + threadIdx.x,
                                        loops ? min(items, first + run) : items, blockDim.x, at};
  }

  /// Returns the items of a block. The grid for a count in device memory is chosen without it.
  template <class Counter>
  [[nodiscard]] __device__ Counter span_for(Counter n) const {
    if (!Range::on_device) return static_cast<Counter>(span);
    return ((n - (n != 0 ? 1 : 0)) / (gridDim.x * blockDim.x) + 1) * blockDim.x;
  }

  Range range;
  std::int64_t span;
};

}  // namespace muda_like::detail
