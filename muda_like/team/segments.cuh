// Sums over the rows of a compressed sparse layout, shared evenly however uneven the rows are.
//
// The work is laid out as one path, on which each row's items are followed by a mark for the row
// itself, so that empty rows count too (the merge path of Merrill and Garland). Each warp takes an
// equal stretch of it, and finds its ends by a search. It then reads the bounds of 32 rows at a
// time, and gives each row as many lanes as suit most of those rows: one for the rows of a stencil,
// and several for those of finite elements. A row that is far longer gets the whole warp.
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
    const T share = detail::fold_run<4>(
        Share<int, TailOf>{lane(), count, 32, {seams + seam.first_warp}}, Plus<T>{}, seam.head);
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

  /// A row gets enough lanes that each has about this many items, and the whole warp if each would
  /// have more than the second number.
  static constexpr unsigned items_of_lane = 8, most_items_of_lane = 32;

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
    const auto item = static_cast<Item>(first_item);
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
      // Rows that go on past the stretch, or began before it, go to the seam.
      const unsigned tails = __ballot_sync(
          ~0U, seam != nullptr && static_cast<std::int64_t>(end) > static_cast<std::int64_t>(past));
      add_items(row - lane(), own(begin), own(end) - own(begin), [&](int offset) -> T& {
        return (tails >> offset & 1) != 0 ? seam->tail
               : has_head && offset == 0  ? seam->head
                                          : out(row - lane() + offset);
      });
    }
  }

  /// Adds the items of 32 rows from `first_row`. Each lane holds the `first` item and the `length`
  /// of one row, and `result(offset)` is where the sum of a row that has any items goes.
  template <class Row, class Item, class Result>
  __device__ __forceinline__ void add_items(Row first_row, Item first, Item length,
                                            const Result& result) const {
    const auto longer_than = [&](unsigned items) { return __ballot_sync(~0U, length > items); };
    const unsigned filled = longer_than(0);
    int shift = 0;  // A row gets two to this power of lanes.
    while (shift < 5 && 2 * __popc(longer_than(items_of_lane << shift)) > __popc(filled)) ++shift;
    unsigned long_rows = longer_than(most_items_of_lane << shift);
    unsigned rows = filled & ~long_rows;
#pragma unroll 1
    while ((rows | long_rows) != 0) {
      if (rows == 0) rows = long_rows, long_rows = 0, shift = 5;
      const int lowest = __ffs(static_cast<int>(rows)) - 1;
      const int offset = lowest + (lane() >> shift);
      const unsigned rank = lane() & ((1 << shift) - 1);
      const Item from = __shfl_sync(~0U, first, offset);
      const Item all = __shfl_sync(~0U, length, offset);
      const Item count = offset < 32 && (rows >> offset & 1) != 0 ? all : 0;
      const auto at = [&](Item k) {
        return detail::call_body(term, static_cast<IndexOf<Term, 0, 2>>(first_row + offset),
                                 static_cast<IndexOf<Term, 1, 2>>(k));
      };
      const Share<Item, decltype(at)> share{from + rank, from + count, Item{1} << shift, at};
      T sum = detail::fold_run<4, true>(share, Plus<T>{}, T(BytesOf<T>{}.get()));
#pragma unroll 1
      for (unsigned distance = 1; distance >> shift == 0; distance *= 2) {
        const T other = detail::shuffle(
            sum, [&](unsigned word) { return __shfl_down_sync(~0U, word, distance); });
        if (rank + distance < count) sum = Plus<T>{}(sum, other);
      }
      if (rank == 0 && count != 0) result(offset) = sum;
      rows &= ~(~0U >> (32 - (32 >> shift)) << lowest);
    }
  }
};

}  // namespace muda_like::detail
