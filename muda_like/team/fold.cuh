// The building blocks of a reduction, or fold: over a thread's share of the items, and within a
// warp. team/threads.cuh has the levels above.
//
// Values are always combined in an order that depends only on the count and the launch shape, so
// the result has the same bits on every run. The operation need not have an identity element, so
// nothing can be padded. Each level is told instead how many of its threads hold a valid value, and
// the invariant is that those are always the first ones.
#pragma once
#include "muda_like/loop/columns.cuh"
#include "muda_like/memory/device_var.cuh"
#include "muda_like/team/plus.cuh"

namespace muda_like::detail {

/// True for a sum of numbers. It has an identity and gives the same bits in either order, so it can
/// take shortcuts.
template <class T, class Op>
inline constexpr bool is_plain_sum = std::is_arithmetic_v<T> && std::same_as<Op, Plus<T>>;

/// Moves a value of any size between lanes, by calling `move` for each of its words.
template <class T, class Move>
__device__ T shuffle(const T& value, const Move& move) {
  constexpr int count = (sizeof(T) + 3) / 4;
  unsigned words[count] = {};
  memcpy(words, static_cast<const void*>(&value), sizeof(T));
#pragma unroll
  for (unsigned& word : words) word = move(word);
  T moved = value;
  memcpy(static_cast<void*>(&moved), words, sizeof(T));
  return moved;
}

/// Folds the first `valid` values of `lanes` neighbouring lanes, which are those in `mask` and must
/// all call it. The first of them gets the result, and with `for_all` they all do.
template <int lanes, bool for_all, class T, class Op>
__device__ T fold_lanes(T value, int valid, const Op& op, unsigned mask = ~0U) {
  const int ahead = min(valid, lanes) - static_cast<int>(threadIdx.x % lanes);
  if constexpr (is_plain_sum<T, Op>) value = ahead > 0 ? value : static_cast<T>(-T{});
#pragma unroll
  for (int distance = 1; distance < lanes; distance *= 2) {
    const T other = detail::shuffle(value, [&](unsigned word) {
      return is_plain_sum<T, Op> ? __shfl_xor_sync(mask, word, distance)
                                 : __shfl_down_sync(mask, word, distance, lanes);
    });
    if (is_plain_sum<T, Op> || distance < ahead)
      value = detail::call_with_values<T>(op, value, other);
  }
  if constexpr (is_plain_sum<T, Op> || !for_all)
    return value;
  else
    return detail::shuffle(value, [&](unsigned word) { return __shfl_sync(mask, word, 0, lanes); });
}

/// What a prefix sum gives one thread.
template <class T>
struct Prefixed {
  T before;  ///< The sum of the values of the threads before it. For the first its bytes are zero.
  T total;   ///< The sum of all the values.
};

/// Makes the prefix sum of `lanes` neighbouring lanes, which are those in `mask` and must all call
/// it.
template <int lanes, class T>
__device__ Prefixed<T> scan_lanes(T value, unsigned mask = ~0U) {
  const auto lane = static_cast<int>(threadIdx.x % lanes);
  const auto from_below = [&](int distance) {
    return detail::shuffle(
        value, [&](unsigned word) { return __shfl_up_sync(mask, word, distance, lanes); });
  };
#pragma unroll
  for (int distance = 1; distance < lanes; distance *= 2) {
    if (const T other = from_below(distance); lane >= distance) value = Plus<T>{}(other, value);
  }
  const T before = from_below(1);
  return {lane > 0 ? before : T(BytesOf<T>{}.get()), detail::shuffle(value, [&](unsigned word) {
            return __shfl_sync(mask, word, lanes - 1, lanes);
          })};
}

/// How many terms a thread asks for before it combines any. Four loads in flight in each thread
/// fill the memory bus. One at a time suits a term that is itself a fold, and takes fewer
/// registers.
enum class Terms : std::uint8_t { one_at_a_time, four_at_a_time };

/// Folds the terms that a loop over `count` items gives to the thread at `rank` of `size`. A thread
/// that gets no item returns `unused`.
template <Terms terms, class T, class Term, class Op>
__device__ T fold_strided(std::int64_t count, unsigned rank, unsigned size, const Term& term,
                          const Op& op, const T& unused) {
  using Index = IndexOf<Term>;
  using Counter = CounterFor<Index>;
  const auto at = [&](Counter i) {
    return detail::convert_result<T>(detail::call_body(term, static_cast<Index>(i)));
  };
  const auto join = [&](const T& a, const T& b) { return detail::call_with_values<T>(op, a, b); };
  const auto n = static_cast<Counter>(count);
  const Counter stride = size;
  Counter i = rank;
  T value = unused;
  bool started = false;
  if constexpr (terms == Terms::four_at_a_time) {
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
  return value;
}

/// Returns the result of a fold, given the `total` of its terms if it has `any`. `Threads` says on
/// which side `op` is called.
#pragma nv_exec_check_disable
template <class Threads, class T, class Op>
__host__ __device__
__forceinline__ auto finish_fold(bool any, const T& total, const Op& op, const T& init) {
  // Zero bytes need not be the identity of a user's `+`, so a sum uses them only if it is empty.
  if constexpr (std::same_as<Op, Plus<T>>) {
    return T(any ? total : init);
  } else {
    return T(any ? Threads::join(op, init, total) : init);
  }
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
