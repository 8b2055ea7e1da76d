// The sums of up to 32 neighbouring rows, by one warp in which each lane holds the bounds of one.
//
// If all the rows are short, each lane adds its own. Otherwise the warp takes their items in
// chunks, as they lie in memory, so that its loads are coalesced and equally many however uneven
// the rows are. It makes a prefix sum of the chunk that starts afresh with each row, and each lane
// picks up the value at the end of its row. The invariant is that a row's items are added in their
// order.
//
// With shared memory to stage a chunk, each lane first adds some consecutive items, and one round
// of shuffles serves the whole chunk. Without it, every 32 items take a round.
#pragma once
#include "muda_like/team/fold.cuh"

namespace muda_like::detail {

/// The shared memory in which one warp stages a chunk. The depth is odd, so that lanes which read
/// consecutive items use different banks.
template <class T>
struct Stage {
  static constexpr unsigned depth = 7;

  alignas(T) unsigned char values[32 * depth * sizeof(T)];
  unsigned heads[32];  ///< Each lane's items that begin a row, as bits.
};
struct NoStage {};

template <class T>
using StageFor = std::conditional_t<sizeof(T) <= 8, Stage<T>, NoStage>;

/// Returns the sum of the lanes' values up to this one's, from the nearest lane among `heads`.
template <class T>
__device__ T sum_from_head(T value, unsigned heads) {
  const int reach = __clz(static_cast<int>((heads | 1) << (31 - threadIdx.x % 32)));
#pragma unroll
  for (int distance = 1; distance < 32; distance *= 2) {
    const T other =
        detail::shuffle(value, [&](unsigned word) { return __shfl_up_sync(~0U, word, distance); });
    if (distance <= reach) value = Plus<T>{}(other, value);
  }
  return value;
}

/// Returns the bits that any lane has set.
__device__ inline unsigned bits_of_all_lanes(unsigned bits) {
#if defined(__CUDA_ARCH__) && __CUDA_ARCH__ >= 800
  return __reduce_or_sync(~0U, bits);
#else
  return fold_lanes<32, true>(bits, 32, [](unsigned a, unsigned b) { return a | b; });
#endif
}

/// One lane's row, which has the items from `begin` up to `end`. Each lane's row begins where that
/// of the lane before ends.
template <class T, class Item>
class RowSum {
 public:
  __device__ RowSum(Item begin, Item end) : begin_{begin}, end_{end} {}

  /// A large value takes many shuffles, so a lane does better alone even on a longer row.
  static constexpr unsigned short_row = tuning::is_large_sum<T> ? 32 : 8;

  /// Returns the sum of `term(k)` over the row, or zero bytes if it is empty.
  template <class Term>
  __device__ __forceinline__ T alone(const Term& term) {
    // A loop that the compiler unrolls would load its last few terms one after the other.
#pragma unroll 1
    for (Item first = begin_; first < end_; first += batch) {
      const auto chunk = chunk_of<1, false>(term, first, end_, Rounds<batch>{});
      add(first, chunk.terms[0]);
#pragma unroll
      for (unsigned k = 1; k < batch; ++k) {
        if (first + k < end_) sum_ = Plus<T>{}(sum_, chunk.terms[k]);
      }
    }
    return sum_;
  }

  /// Returns the same. The whole warp must call it, and `term` gets the items of any of its rows.
  template <class Term, class Memory>
  __device__ __forceinline__ T together(const Term& term, Memory& stage) {
    constexpr unsigned depth = std::same_as<Memory, NoStage> ? batch : Stage<T>::depth;
    const Item past = __shfl_sync(~0U, end_, 31);
#pragma unroll 1
    for (Item first = __shfl_sync(~0U, begin_, 0); first < past; first += 32 * depth) {
      const Item own = first + lane();
      // Only loads that depend on no test are sure to be issued together.
      const Chunk<depth> chunk = depth > 1 && past - first >= 32 * depth
                                     ? chunk_of<32, true>(term, own, past, Rounds<depth>{})
                                     : chunk_of<32, false>(term, own, past, Rounds<depth>{});
      add_chunk(first, past, chunk, stage);
    }
    return sum_;
  }

 private:
  /// The number of terms that a lane loads at once, unless the chunk is staged in shared memory.
  static constexpr unsigned batch = tuning::is_large_sum<T> ? 1 : tuning::fold_batch;

  /// The terms that a lane has asked for at once.
  template <unsigned depth>
  struct Chunk {
    T terms[depth];
  };
  template <unsigned depth>
  using Rounds = std::make_integer_sequence<unsigned, depth>;

  /// Returns the terms of the items from `first` on, at a stride of `apart`. An item from `past` on
  /// gives zero bytes, and `is_full` says that there is no such item.
  template <unsigned apart, bool is_full, class Term, unsigned... round>
  __device__ __forceinline__ static Chunk<sizeof...(round)> chunk_of(
      const Term& term, Item first, Item past, std::integer_sequence<unsigned, round...> /*all*/) {
    return {(is_full || first + apart * round < past ? term(first + apart * round) : zero())...};
  }

  [[nodiscard]] __device__ static unsigned lane() { return threadIdx.x % 32; }
  [[nodiscard]] __device__ static T zero() { return BytesOf<T>{}.get(); }
  __device__ static T from_lane(const T& value, unsigned source) {
    return detail::shuffle(
        value, [&](unsigned word) { return __shfl_sync(~0U, word, static_cast<int>(source)); });
  }
  /// Returns the position of an item among the `size` from `first`, or of the nearer end of those.
  __device__ static unsigned position(Item k, Item first, unsigned size) {
    return static_cast<unsigned>(min(max(k, first) - first, Item{size}));
  }

  /// Adds the sum of the row's next items, which lie in a run that starts at `first`.
  __device__ void add(Item first, const T& part) {
    sum_ = first <= begin_ ? part : Plus<T>{}(sum_, part);
  }

  template <unsigned depth>
  __device__ __forceinline__ void add_chunk(Item first, Item past, const Chunk<depth>& chunk,
                                            NoStage& /*stage*/) {
#pragma unroll
    for (unsigned round = 0; round < depth && first < past; ++round, first += 32) {
      const unsigned from = position(begin_, first, 32);
      const unsigned to = position(end_, first, 32);
      const unsigned heads = bits_of_all_lanes(from < to ? 1U << from : 0);
      const T part = from_lane(detail::sum_from_head(chunk.terms[round], heads), to - 1);
      if (from < to) add(first, part);
    }
  }

  template <unsigned depth>
  __device__ __forceinline__ void add_chunk(Item first, Item /*past*/, const Chunk<depth>& chunk,
                                            Stage<T>& stage) {
    auto* const values = reinterpret_cast<T*>(stage.values);
    const unsigned from = position(begin_, first, 32 * depth);
    const unsigned to = position(end_, first, 32 * depth);
    stage.heads[lane()] = 0;
    __syncwarp();
#pragma unroll
    for (unsigned k = 0; k < depth; ++k) new (values + 32 * k + lane()) T(chunk.terms[k]);
    if (from < to) atomicOr(&stage.heads[from / depth], 1U << from % depth);
    __syncwarp();
    const unsigned heads = stage.heads[lane()];
    T* const own = values + depth * lane();
    T running = own[0];
#pragma unroll
    for (unsigned k = 1; k < depth; ++k)
      own[k] = running = (heads >> k & 1) != 0 ? own[k] : Plus<T>{}(running, own[k]);
    __syncwarp();
    const unsigned last_lane = (to - 1) / depth;
    const T before =
        from_lane(detail::sum_from_head(running, __ballot_sync(~0U, heads != 0)), last_lane - 1);
    if (from < to)
      add(first, from < last_lane * depth ? Plus<T>{}(before, values[to - 1]) : values[to - 1]);
  }

  Item begin_, end_;
  T sum_ = zero();
};

}  // namespace muda_like::detail
