// Sums and maxima by hand.
#pragma once
#include <cub/block/block_reduce.cuh>

#include "tools/benchmarks/plain_shapes.cuh"

namespace bench {

/// These serve terms that are not negative, so that zero is the identity of both.
struct Adds {
  template <class T>
  __device__ T operator()(T a, T b) const {
    return a + b;
  }
  template <class T>
  __device__ static void atomically(T* total, T value) {
    atomicAdd(total, value);
  }
};

struct TakesLarger {
  template <class T>
  __device__ T operator()(T a, T b) const {
    return fmax(a, b);
  }
  __device__ static void atomically(float* total, float value) {
    atomicMax(reinterpret_cast<int*>(total), __float_as_int(value));
  }
  __device__ static void atomically(double* total, double value) {
    atomicMax(reinterpret_cast<long long*>(total), __double_as_longlong(value));
  }
};

/// A block of 32 by 8 threads folds a tile of columns. It ends with an atomic, so its sums are not
/// reproducible. `total` must be cleared first.
template <int Rank, class Op, class F, class T>
__global__ void fold_tiles(Shape s, F f, T* total) {
  const unsigned x = blockIdx.x * 32 + threadIdx.x;
  const unsigned v = blockIdx.y * 8 + threadIdx.y;
  const unsigned y = Rank == 2 ? 0 : v;
  const unsigned first = (Rank == 2 ? v : blockIdx.z) * s.each;
  T value = 0;
  wait_and_trigger(s.trigger);
  for (unsigned z = first; z < min(first + s.each, s.nz) && x < s.nx && y < s.ny; ++z) {
    value =
        Op{}(value, call_at<Rank>(f, static_cast<int>(x) + s.first, static_cast<int>(y) + s.first,
                                  static_cast<int>(z) + s.first));
  }
  trigger_at_end(s.trigger);
  value = cub::BlockReduce<T, 32, cub::BLOCK_REDUCE_WARP_REDUCTIONS, 8>{}.Reduce(value, Op{});
  if (threadIdx.x + threadIdx.y == 0) Op::atomically(total, value);
}

/// Returns that kernel with columns of several heights, and with each trigger.
template <int Rank, class Op, class F, class T>
Ways tiled_folds(Shape s, const F& f, T* total) {
  const auto over = [](unsigned n, unsigned per) { return (n + per - 1) / per; };
  Ways ways;
  for (const unsigned each : {2, 4, 8, 16}) {
    s.each = each;
    const dim3 grid = Rank == 2 ? dim3{over(s.nx, 32), over(s.nz, 8 * each)}
                                : dim3{over(s.nx, 32), over(s.ny, 8), over(s.nz, each)};
    for (const Trigger trigger : every_trigger) {
      s.trigger = trigger;
      ways.emplace_back([=](StreamView stream) {
        launch(fold_tiles<Rank, Op, F, T>, grid, dim3{32, 8}, stream, true, s, f, total);
      });
    }
  }
  return ways;
}

}  // namespace bench
