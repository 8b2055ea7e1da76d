// Sums over the rows of a compressed sparse layout, shared evenly however uneven the rows are.
//
// The work is laid out as one path, on which each row's items are followed by a mark for the row
// itself, so that empty rows count too (the merge path of Merrill and Garland). Each warp takes an
// equal stretch of it, and finds its ends by a search. It then reads the bounds of 32 rows at a
// time and their items 32 at a time, and adds within rows by a segmented scan.
//
// A row that crosses stretches is finished in a second phase, after a barrier. Each warp leaves the
// sum of the row that it could not finish (its tail), and of the one that it finished but did not
// begin (its head). The invariant is that these are added in the order of the warps, so the bits of
// the result depend only on the rows and the launch shape.
#pragma once
#include "muda_like/loop/count.cuh"
#include "muda_like/loop/search.cuh"
#include "muda_like/team/fold.cuh"

namespace muda_like::detail {

/// What one warp leaves for the second phase.
template <class T>
struct Seam {
  T head, tail;
  std::int64_t head_row;  ///< It is negative if the warp has no head.
  int first_warp;         ///< The warp that began the head's row.
};

/// Returns the bitwise or of `bits` over the warp.
__device__ inline unsigned or_of_warp(unsigned bits) {
#if defined(__CUDA_ARCH__) && __CUDA_ARCH__ >= 800
  return __reduce_or_sync(~0U, bits);
#else
  for (int distance = 1; distance < 32; distance *= 2) bits |= __shfl_xor_sync(~0U, bits, distance);
  return bits;
#endif
}

template <class Range, class Start, class Term, class Out>
struct Segments {
  using T = typename Out::element_type;

  /// The first phase, for the whole of warp number `warp` of `warps`. With one warp, `seams` may be
  /// null and there is no second phase.
  __device__ __forceinline__ void add_stretch(int warp, int warps, Seam<T>* seams) const {
    Seam<T>* const seam = warps > 1 ? seams + warp : nullptr;
    // Bad starts can leave the two sums unwritten, and the second phase would still read them.
    if (warps > 1 && lane() == 0) new (seam) Seam<T>{BytesOf<T>{}.get(), BytesOf<T>{}.get(), -1, 0};
    __syncwarp();
    const std::int64_t rows = checked_rows(warp == 0 && lane() == 0);
    if (rows == 0) return;
    const std::int64_t first = start(0);
    const std::int64_t length = rows + start(rows) - first;
    const std::int64_t each = clamp(ceil_div(length, warps), shortest_stretch, INT64_MAX);
    if (warp * each >= length) return;
    const std::int64_t from = warp * each;
    const std::int64_t to = min_of(from + each, length);
    const std::int64_t found = rows_before(lane() < 16 ? from : to, length, rows, first);
    const std::int64_t first_row = __shfl_sync(~0U, found, 0);
    const std::int64_t last_row = __shfl_sync(~0U, found, 16);
    const std::int64_t past = first + length - rows;
    const std::int64_t first_item = clamp(first + from - first_row, first, past);
    const std::int64_t past_item = clamp(first + to - last_row, first_item, past);

    const std::int64_t begun = start(min_of(first_row, rows));
    const std::int64_t ended = start(min_of(first_row + 1, rows));
    const bool has_head =
        warps > 1 && begun < first_item && first_item < ended && ended <= past_item;
    if (has_head && lane() == 0) {
      seam->head_row = first_row;
      seam->first_warp = static_cast<int>(clamp(first_row + begun - first, 0, from) / each);
    }
    add_rows(first_row, last_row, rows, first_item, past_item, has_head, seam);
  }

  /// The second phase, for the same warp.
  __device__ __forceinline__ void join_seams(int warp, const Seam<T>* seams) const {
    const Seam<T>& seam = seams[warp];
    if (seam.head_row < 0) return;
    const int count = warp - seam.first_warp;
    const T share = detail::fold_strided<Terms::four_at_a_time>(
        count, lane(), 32, TailOf{seams + seam.first_warp}, Plus<T>{}, seam.head);
    const T before = detail::fold_lanes<32, false>(share, count, Plus<T>{});
    if (lane() == 0) out(seam.head_row) = Plus<T>{}(before, seam.head);
  }

  Range range;
  View<const Start> starts;
  Term term;
  Out out;
  Where where;

  /// A warp gets no less of the path than this, since its search costs as much as a few rounds.
  static constexpr std::int64_t shortest_stretch = 256;

  struct TailOf {
    __device__ T operator()(int warp) const { return seams[warp].tail; }
    const Seam<T>* seams;
  };

  [[nodiscard]] __device__ static int lane() { return static_cast<int>(threadIdx.x % 32); }
  [[nodiscard]] __host__ __device__ std::int64_t start(std::int64_t row) const {
    return static_cast<std::int64_t>(starts.data()[row]);
  }

  /// Returns the number of rows, or 0 if they or their outer bounds are bad.
  [[nodiscard]] __host__ __device__ std::int64_t checked_rows(bool reports) const {
    const std::int64_t rows = range.load();
    if (!FromZero::accepts<Term, 2>(rows, where, reports) || rows == 0) return 0;
    Message problem = problem_with_views(rows);
    if (problem.pattern == nullptr) problem = problem_with_starts(rows);
    if (problem.pattern == nullptr) return rows;
    if (reports) report_bad_count(where, problem);
    return 0;
  }

  static constexpr const char* decreasing = "the starts decrease from %lld to %lld after row %lld";

  /// Returns what keeps the views from serving some rows, or a null pattern if nothing does.
  [[nodiscard]] __host__ __device__ Message problem_with_views(std::int64_t rows) const {
    const std::int64_t lo = out.region().lo(0);
    const std::int64_t hi = out.region().hi(0);
    if (rows >= starts.size() || (lo == 0 && rows > hi)) {
      return {
          "%lld rows need one more start and as many results, but there are %lld starts and %lld "
          "results",
          rows, starts.size(), out.size()};
    }
    if (lo > 0 || rows > hi) {
      return {"%lld rows need results from index 0 on, but the results' indices are [%lld, %lld)",
              rows, lo, hi};
    }
    if constexpr (is_strided<Out>) {
      if (rows > 1 && out.stride(0) == 0) return {"the results' stride of 0 repeats an element"};
    }
    return {nullptr};
  }

  /// Returns what is wrong with the first and the last start, or a null pattern if nothing is.
  [[nodiscard]] __host__ __device__ Message problem_with_starts(std::int64_t rows) const {
    if (start(0) < 0) return {"the start %lld of row 0 is negative", start(0)};
    if (start(rows) < start(0)) {
      return {"the starts decrease from %lld at row 0 to %lld at row %lld", start(0), start(rows),
              rows};
    }
    if (!can_count<IndexOf<Term, 1, 2>>(start(rows)) || start(rows) > INT64_MAX / 2) {
      return {"the start %lld is too large for the body's index type, whose limit is %lld",
              start(rows), largest<IndexOf<Term, 1, 2>>};
    }
    return {nullptr};
  }

  /// Returns how many rows have their mark before `position` on the path. Each half of the warp has
  /// its own position.
  [[nodiscard]] __device__ std::int64_t rows_before(std::int64_t position, std::int64_t length,
                                                    std::int64_t rows, std::int64_t first) const {
    // The path's two ends are fixed, so that some warp checks each row even if the starts are bad.
    return detail::partition_point<16, std::int64_t>(
        position == length ? rows : 0, position == 0 ? 0 : rows,
        [&](std::int64_t row) { return start(row + 1) < position + first - row; });
  }

  /// Adds the items from `first_item` up to `past_item`, which lie in the rows from `first_row` to
  /// `last_row`, and gives zero to the empty rows before the last.
  __device__ __forceinline__ void add_rows(std::int64_t first_row, std::int64_t last_row,
                                           std::int64_t rows, std::int64_t first_item,
                                           std::int64_t past_item, bool has_head,
                                           Seam<T>* seam) const {
    using Item = CounterFor<IndexOf<Term, 1, 2>>;
    using Row = CounterFor<IndexOf<Term, 0, 2>>;
    const auto past_row = static_cast<Row>(min_of(last_row + 1, rows));
    const auto past = static_cast<Item>(past_item);
    const auto bound = [&](Row row) { return starts.data()[min(row, past_row)]; };
    auto item = static_cast<Item>(first_item);
    auto row = static_cast<Row>(first_row) + lane();
    Start next[] = {bound(row), bound(row + 1)};
    for (; row - lane() < past_row; row += 32, has_head = false) {
      const Start begin = next[0];
      const Start end = next[1];
      next[0] = bound(row + 32);
      next[1] = bound(row + 33);
      if (const unsigned bad = __ballot_sync(~0U, end < begin); bad != 0) [[unlikely]] {
        if (lane() != __ffs(static_cast<int>(bad)) - 1) return;
        return report_bad_count(where, {decreasing, static_cast<long long>(begin),
                                        static_cast<long long>(end), static_cast<long long>(row)});
      }
      if (begin == end && row < past_row && row != static_cast<Row>(last_row))
        out(row) = BytesOf<T>{}.get();
      const auto own = [&](Start at) {
        return static_cast<Item>(clamp(static_cast<std::int64_t>(at),
                                       static_cast<std::int64_t>(item),
                                       static_cast<std::int64_t>(past)));
      };
      const Item own_end = own(end);
      const unsigned filled = __ballot_sync(~0U, own_end > own(begin));
      if (filled == 0) continue;
      // Rows that go on past the stretch, or began before it, go to the seam.
      const unsigned tails = __ballot_sync(
          ~0U, seam != nullptr && static_cast<std::int64_t>(end) > static_cast<std::int64_t>(past));
      const Item limit = __shfl_sync(~0U, own_end, 31 - __clz(static_cast<int>(filled)));
      add_items(row - lane(), filled, own_end, item, limit, [&](int offset) -> T& {
        return (tails >> offset & 1) != 0 ? seam->tail
               : has_head && offset == 0  ? seam->head
                                          : out(row - lane() + offset);
      });
      item = limit;
    }
  }

  /// Adds the items from `item` up to `limit`, which belong to 32 rows from `first_row`. Each lane
  /// holds the `end` of one row, and `filled` has a bit for each row that has any of the items.
  template <class Row, class Item, class Result>
  __device__ __forceinline__ void add_items(Row first_row, unsigned filled, Item end, Item item,
                                            Item limit, const Result& result) const {
    const unsigned before = (1U << lane()) - 1;
    const bool is_filled = (filled >> lane() & 1) != 0;
    // Lane n holds the offset of the nth filled row.
    const int offsets =
        (filled & (filled + 1)) == 0 ? lane() : static_cast<int>(__fns(filled, 0, lane() + 1));
    int finished = 0;
    bool carries = false;
    T carry = BytesOf<T>{}.get();
    struct Round {
      unsigned ends;  // It has a bit for each lane whose item is the last of a row.
      int offset;     // It is the row of this lane's item.
    };
    const auto locate = [&](Item from) {
      const Item last = end - 1 - from;
      const unsigned ends = or_of_warp(is_filled && last < 32 ? 1U << last : 0);
      const int offset = __shfl_sync(~0U, offsets, finished + __popc(ends & before));
      finished += __popc(ends);
      return Round{ends, offset};
    };
    const auto evaluate = [&](Round round, Item from) {
      return detail::convert_result<T>(
          detail::call_body(term, static_cast<IndexOf<Term, 0, 2>>(first_row + round.offset),
                            static_cast<IndexOf<Term, 1, 2>>(from + lane())));
    };
    const auto scan = [&](Round round, T sum) {
      if (carries && lane() == 0) sum = Plus<T>{}(carry, sum);
      const int earlier = lane() - 32 + __clz(static_cast<int>(round.ends & before));
#pragma unroll
      for (int distance = 1; distance < 32; distance *= 2) {
        const T other = detail::shuffle(
            sum, [&](unsigned word) { return __shfl_up_sync(~0U, word, distance); });
        if (distance <= earlier) sum = Plus<T>{}(other, sum);
      }
      if ((round.ends >> lane() & 1) != 0) result(round.offset) = sum;
      carries = round.ends >> 31 == 0;
      carry = detail::shuffle(sum, [](unsigned word) { return __shfl_sync(~0U, word, 31); });
    };
#pragma unroll 1
    for (; item + 64 <= limit; item += 64) {  // Two rounds at once keep more loads in flight.
      const Round rounds[] = {locate(item), locate(item + 32)};
      const T terms[] = {evaluate(rounds[0], item), evaluate(rounds[1], item + 32)};
      scan(rounds[0], terms[0]);
      scan(rounds[1], terms[1]);
    }
#pragma unroll 1
    for (; item < limit; item += 32) {
      const Round round = locate(item);
      scan(round, item + lane() < limit ? evaluate(round, item) : carry);
    }
  }
};

}  // namespace muda_like::detail
