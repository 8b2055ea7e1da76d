// The building blocks of a reduction, or fold: over a thread's share of the items, and within a
// warp. team/threads.cuh has the levels above.
//
// Values are always combined in an order that depends only on the count and the launch shape, so
// the result has the same bits on every run. The operation need not have an identity element, so
// nothing can be padded. Each level is told instead how many of its threads hold a valid value, and
// the invariant is that those are always the first ones.
#pragma once
#include "muda_like/loop/runs.cuh"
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

/// Folds the terms of a thread's `share` (see loop/runs.cuh), or returns `unused` if it has none.
/// It asks for a `batch` of terms before it combines any, so that their loads are in flight
/// together. Terms that do not fill a batch come one at a time.
template <int batch, class Counter, class At, class Op, class T>
__device__ __forceinline__ T fold_run(const Share<Counter, At>& share, const Op& op,
                                      const T& unused) {
  const auto term = [&](Counter i) { return detail::convert_result<T>(share.at(i)); };
  const auto join = [&](const T& a, const T& b) { return detail::call_with_values<T>(op, a, b); };
  const Counter step = share.step;
  Counter i = share.first;
  T value = unused;
  [&]<int... k>(std::integer_sequence<int, k...>) {
#pragma unroll 1
    for (; i + (batch - 1) * step < share.past; i += batch * step) {
      const T terms[] = {term(i + k * step)...};
      T next = terms[0];
      ((next = k > 0 ? join(next, terms[k]) : next), ...);
      value = i == share.first ? next : join(value, next);
    }
  }(std::make_integer_sequence<int, batch>{});
  if constexpr (batch > 1) {
#pragma unroll 1
    for (; i < share.past; i += step) {
      const T next = term(i);
      value = i == share.first ? next : join(value, next);
    }
  }
  return value;
}

/// Adds one to a counter and returns its old value. The caller then sees all that those who drew
/// earlier tickets had written.
__device__ __forceinline__ unsigned long long draw_ticket(unsigned long long* tickets) {
  unsigned long long ticket = 0;
  asm volatile("atom.acq_rel.gpu.add.u64 %0, [%1], 1;" : "=l"(ticket) : "l"(tickets) : "memory");
  return ticket;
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

}  // namespace muda_like::detail
