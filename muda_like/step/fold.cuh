// The building blocks of a reduction, or fold: within a warp, within a block, and over a block's
// share of the items.
//
// Values are always combined in an order that depends only on the count and the launch shape, so
// the result has the same bits on every run. The operation need not have an identity element, so
// nothing can be padded. Each level is told instead how many of its threads hold a valid value, and
// the invariant is that those are always the first ones.
#pragma once
#include "muda_like/memory/device_var.cuh"
#include "muda_like/step/columns.cuh"

namespace muda_like::detail {

template <class T>
struct Plus {
  __device__ T operator()(const T& a, const T& b) const { return static_cast<T>(a + b); }
};

/// Does what `__shfl_down_sync` does, for a value of any size.
template <class T>
__device__ T shuffle_down(const T& value, int distance) {
  constexpr int count = (sizeof(T) + 3) / 4;
  unsigned words[count] = {};
  memcpy(words, static_cast<const void*>(&value), sizeof(T));
#pragma unroll
  for (unsigned& word : words) word = __shfl_down_sync(~0U, word, distance);
  T moved = value;
  memcpy(static_cast<void*>(&moved), words, sizeof(T));
  return moved;
}

/// Folds the values of a warp's first `valid` lanes into lane 0. The whole warp must call it.
template <class T, class Op>
__device__ T fold_warp(T value, int valid, const Op& op) {
  const int ahead = min(valid, 32) - static_cast<int>(threadIdx.x % 32);
#pragma unroll
  for (int distance = 1; distance < 32; distance *= 2) {
    const T other = detail::shuffle_down(value, distance);
    if (distance < ahead) value = detail::call_with_values<T>(op, value, other);
  }
  return value;
}

/// Shared memory for one value from each warp. Folds of all types share three sizes of it, so any
/// number of them fit in one fused kernel.
template <int stage, std::size_t bytes>
__device__ void* warp_results() {
  struct alignas(bytes) Results {
    unsigned char of_warps[32 * bytes];
  };
  __shared__ Results results;
  return &results;
}

/// Folds the values of a block's first `valid` threads into thread 0. The whole block must call it,
/// and it is a barrier for the block. Each `stage` has its own shared memory, so two folds with no
/// other barrier between them need different stages.
template <int stage, class T, class Op>
__device__ T fold_block(T value, int valid, const Op& op) {
  constexpr std::size_t bytes = sizeof(T) <= 8 ? 8 : sizeof(T) <= 64 ? 64 : largest_fold_type;
  auto* const of_warp = static_cast<BytesOf<T>*>(warp_results<stage, bytes>());
  const int thread = static_cast<int>(threadIdx.x);
  __syncwarp();  // A warp that is still divergent would take a slow path at every shuffle.
  if (const int own = valid - thread / 32 * 32; own > 1) value = detail::fold_warp(value, own, op);
  if (thread % 32 == 0) new (&of_warp[thread / 32]) T(value);
  __syncthreads();
  const int warps = (valid + 31) / 32;
  if (thread >= 32) return value;
  return detail::fold_warp(thread < warps ? of_warp[thread].get() : value, warps, op);
}

/// Returns how many blocks get at least one of `n` items in a grid-stride loop.
__device__ inline int blocks_with_items(std::int64_t n) {
  const unsigned threads = gridDim.x * blockDim.x;
  return static_cast<int>(n >= threads ? gridDim.x
                                       : (static_cast<unsigned>(n) + blockDim.x - 1) / blockDim.x);
}

/// Folds the terms that a grid-stride loop over `count` items gives to this block, into thread 0. A
/// thread that gets no item holds `unused`, which never enters the result.
template <bool batched, class T, class Term, class Op>
__device__ T fold_share(std::int64_t count, const Term& term, const Op& op, const T& unused) {
  using Index = IndexOf<Term>;
  using Counter = CounterFor<Index>;
  const auto at = [&](Counter i) {
    return detail::convert_result<T>(detail::call_body(term, static_cast<Index>(i)));
  };
  const auto join = [&](const T& a, const T& b) { return detail::call_with_values<T>(op, a, b); };
  const auto n = static_cast<Counter>(count);
  const Counter stride = gridDim.x * blockDim.x;
  const Counter first = blockIdx.x * blockDim.x;
  Counter i = first + threadIdx.x;
  T value = unused;
  bool started = false;
  if constexpr (batched) {  // Four loads in flight in each thread fill the memory bus.
#pragma unroll 1
    for (; i + 3 * stride < n; i += 4 * stride, started = true) {
      const T four[] = {at(i), at(i + stride), at(i + 2 * stride), at(i + 3 * stride)};
      const T next = join(join(four[0], four[1]), join(four[2], four[3]));
      value = started ? join(value, next) : next;
    }
  }
#pragma unroll 1
  for (; i < n; i += stride, started = true) {
    const T next = at(i);
    value = started ? join(value, next) : next;
  }
  const Counter valid = n > first ? min(n - first, Counter{blockDim.x}) : 0;
  return detail::fold_block<0>(value, static_cast<int>(valid), op);
}

/// The fold of one column of a box, as a function of the column's number.
template <class Number, int Rank, class Term, class Op, class T>
struct ColumnFold {
  __device__ T operator()(Number number) const {
    using Counter = CounterFor<Number>;
    const auto column = columns.column(static_cast<Counter>(number));
    const auto at = [&](Counter layer) {
      auto point = column.first;
      point.along[Rank - 1] = layer;
      return detail::convert_result<T>(columns.box.call(term, point));
    };
    const auto join = [&](const T& a, const T& b) { return detail::call_with_values<T>(op, a, b); };
    const Counter step = column.step;
    Counter layer = column.first.along[Rank - 1];
    T value = unused;
#pragma unroll 1
    for (bool started = false; layer < column.past; layer += 4 * step, started = true) {
      // Nothing is combined until all four loads are in flight.
      const bool has[] = {layer + step < column.past, layer + 2 * step < column.past,
                          layer + 3 * step < column.past};
      const T first = at(layer);
      const T others[] = {has[0] ? at(layer + step) : unused,
                          has[1] ? at(layer + 2 * step) : unused,
                          has[2] ? at(layer + 3 * step) : unused};
      value = started ? join(value, first) : first;
#pragma unroll
      for (int k = 0; k < 3; ++k) {
        if (has[k]) value = join(value, others[k]);
      }
    }
    return value;
  }

  const Columns<Rank>& columns;
  const Term& term;
  const Op& op;
  const T& unused;
};

}  // namespace muda_like::detail

// A debug build inlines nothing, and the linker refuses a callee that needs more registers than the
// bounds of its kernel allow. Such kernels get the block size that their registers permit instead.
#ifdef __CUDACC_DEBUG__
#define MUDA_LIKE_DETAIL_LAUNCH_BOUNDS(threads)
#else
#define MUDA_LIKE_DETAIL_LAUNCH_BOUNDS(threads) __launch_bounds__(threads)
#endif
