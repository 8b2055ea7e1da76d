// Sums over the rows of a compressed sparse layout, shared evenly however uneven the rows are.
//
// The rows come in groups of up to 32. In a first phase, warps called walkers take whole groups
// (see row_sums.cuh). They leave out any group that is heavy, which means that it has more items
// than one warp should take. All the items are cut into equal stretches, and a walker notes for
// each stretch that begins in its group whether the group is heavy. In a second phase, after a
// barrier, a warp called a helper takes each such stretch as far as the group goes. The first of
// them also takes the group's items before it, so that each helper has one group:
//
//     groups      | | |    heavy        | | | |      heavy      | |
//     stretches   |   0   |   1   |   2   |   3   |   4   |   5   |
//     helpers         |     1     |  2  |     |     4     |  5  |
//
// A helper leaves the sum of the row that it cannot finish (its tail), and of the one that it
// finishes but did not begin (its head). It draws a ticket for either, and the helper that gets a
// row's last ticket adds the pieces. The invariant is that it adds them in the order of the
// stretches, so the bits of the result depend only on the rows and the launch shape.
#pragma once
#include "muda_like/loop/count.cuh"
#include "muda_like/team/row_sums.cuh"

namespace muda_like::detail {

/// What is known of one stretch. The first phase writes all of it.
template <class T>
struct Seam {
  T head, tail;
  std::int64_t first_row;      ///< That of the heavy group in which the stretch begins, or else -1.
  unsigned long long tickets;  ///< The number of helpers that have left a piece of the head's row.
};

/// The warps of one phase, and their memory.
template <class T>
struct Crew {
  int warps;
  int walkers;    ///< The warps of the first phase.
  int stretches;  ///< It is a power of two, or 0 if no group may be heavy.
  Seam<T>* seams;
};

/// Returns the base-two logarithm of a positive number, rounded down.
__device__ inline int log2_of(std::int64_t n) { return 63 - __clzll(n); }

template <class Range, class Start, class Term, class Out>
struct Segments {
  using T = typename Out::element_type;
  using Row = CounterFor<IndexOf<Term, 0, 2>>;
  using Item = CounterFor<IndexOf<Term, 1, 2>>;
  using Sum = RowSum<T, Item>;

  /// The first phase, for the whole of warp number `warp` of the crew.
  template <class Memory>
  __device__ __forceinline__ void walk(int warp, const Crew<T>& crew, Memory& stage) const {
    warp = __shfl_sync(~0U, warp, 0);  // The compiler can then use the warp's uniform registers.
    const auto mark_rest = [&](int used) {
      mark_together(crew, used + 32 * warp, crew.stretches, 32 * crew.warps, -1);
    };
    const std::int64_t rows = checked_rows(false);
    if (rows == 0) return mark_rest(0);
    const Plan plan = plan_for(rows, crew);
    const Row step = static_cast<Row>(crew.warps) << plan.shift;
    Row first = static_cast<Row>(warp) << plan.shift;
    Start next[] = {bound(plan, first, lane()), bound(plan, first, lane() + 1)};
    if (!has_good_ends(rows, false)) return mark_rest(0);
    mark_rest(plan.stretch_from(plan.past));
    Row unsound = plan.rows;  // A report inside the loop would cost registers.
#pragma unroll 1
    for (; first < plan.rows; first += step) {
      const Start begin = next[0];
      const Start end = next[1];
      next[0] = bound(plan, first + step, lane());
      next[1] = bound(plan, first + step, lane() + 1);
      const Row row = first + lane();
      const bool has_row = lane() < 1U << plan.shift && row < plan.rows;
      // If bounds lie outside those of all the rows, some other group has bounds that decrease.
      const bool is_sound = static_cast<Start>(plan.first) <= begin && begin <= end &&
                            end <= static_cast<Start>(plan.past);
      const auto from = static_cast<Item>(begin);
      const auto to = static_cast<Item>(end);
      if (__all_sync(~0U, is_sound && to - from <= Sum::short_row) != 0) {
        if (plan.stretch_from(from) != plan.stretch_from(to))
          mark(crew, plan.stretch_from(from), -1);
        if (has_row) out(row) = Sum{from, to}.alone([&](Item k) { return at(row, k); });
        continue;
      }
      const bool all_sound = __all_sync(~0U, is_sound) != 0;
      // Even bad starts lead from the first item to the last, so every stretch gets a mark.
      const Item group_from = __shfl_sync(~0U, plan.clamped(begin), 0);
      const Item group_to = __shfl_sync(~0U, plan.clamped(end), 31);
      const bool is_heavy = all_sound && plan.is_heavy(group_to - group_from);
      mark_together(crew, plan.stretch_from(group_from), plan.stretch_from(group_to), 32,
                    is_heavy ? static_cast<std::int64_t>(first) : -1);
      if (all_sound) {
        const T sum = is_heavy ? BytesOf<T>{}.get() : add_together(plan, first, from, to, stage);
        if (has_row && (!is_heavy || from == to)) out(row) = sum;
      } else {
        unsound = min(unsound, first);
      }
    }
    if (unsound != plan.rows) report_decrease(plan, unsound);
  }

  /// The second phase, in the same way. A warp looks at up to 32 of its stretches at once.
  template <class Memory>
  __device__ __forceinline__ void help(int warp, const Crew<T>& crew, Memory& stage) const {
#pragma unroll 1
    for (int first = warp; first < crew.stretches; first += 32 * crew.warps) {
      const int own = first + static_cast<int>(lane()) * crew.warps;
      for_each_lane(own < crew.stretches && crew.seams[own].first_row >= 0,
                    [&](int source) { add_stretch(first + source * crew.warps, crew, stage); });
    }
    // Reports from the first phase would cost it registers.
    if (warp == crew.warps - 1 && lane() == 0) has_good_ends(checked_rows(true), true);
  }

  void require_gpu_memory(const Where& site) const {
    detail::require_for_gpu(site, range, starts, out);
  }

  Range range;
  View<const Start> starts;
  Term term;
  Out out;
  Where where;

  /// How the work is cut up, on which all warps agree.
  struct Plan {
    [[nodiscard]] __device__ Item clamped(Start k) const {
      return k < static_cast<Start>(first)  ? first
             : k > static_cast<Start>(past) ? past
                                            : static_cast<Item>(k);
    }
    [[nodiscard]] __device__ bool is_heavy(Item items) const {
      return items > tuning::walker_items && items >> stretch_bits >= 2;
    }
    [[nodiscard]] __device__ int stretch_of(Item k) const {
      return static_cast<int>((k - first) >> stretch_bits);
    }
    /// Returns the first stretch that begins at or after an item.
    [[nodiscard]] __device__ int stretch_from(Item k) const {
      return stretch_of(k + (Item{1} << stretch_bits) - 1);
    }
    [[nodiscard]] __device__ Item start_of(int stretch) const {
      return first + (static_cast<Item>(stretch) << stretch_bits);
    }

    Row rows;
    int shift;         ///< A group has two to this power of rows.
    int stretch_bits;  ///< A stretch has two to this power of items.
    Item first, past;  ///< These bound all the items.
  };
  static_assert(32 * Sum::short_row <= tuning::walker_items, "short rows are never heavy");

  struct TailOf {
    __device__ T operator()(int stretch) const { return seams[stretch].tail; }
    const Seam<T>* seams;
  };

  [[nodiscard]] __device__ static unsigned lane() { return threadIdx.x % 32; }
  [[nodiscard]] __host__ __device__ std::int64_t start(std::int64_t row) const {
    return static_cast<std::int64_t>(starts.data()[row]);
  }

  /// Returns true if there is no problem, and otherwise `reports` it.
  __host__ __device__ bool passes(const Message& problem, bool reports) const {
    if (problem.pattern != nullptr && reports) report_bad_count(where, problem);
    return problem.pattern == nullptr;
  }

  /// Returns the number of rows, or 0 if it is bad.
  [[nodiscard]] __host__ __device__ std::int64_t checked_rows(bool reports) const {
    const std::int64_t rows = range.load();
    if (!FromZero::accepts<Term, 2>(rows, where, reports) || rows == 0) return 0;
    return passes(problem_with_views(rows), reports) ? rows : 0;
  }

  /// Returns true if nothing is wrong with the first and the last start.
  __host__ __device__ bool has_good_ends(std::int64_t rows, bool reports) const {
    return rows == 0 || passes(problem_with_ends(start(0), start(rows), rows), reports);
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

  [[nodiscard]] __host__ __device__ static Message problem_with_ends(std::int64_t first,
                                                                     std::int64_t past,
                                                                     std::int64_t rows) {
    if (first < 0) return {"the start %lld of row 0 is negative", first};
    if (past < first)
      return {"the starts decrease from %lld at row 0 to %lld at row %lld", first, past, rows};
    if (!can_count<IndexOf<Term, 1, 2>>(past) || past > INT64_MAX / 2) {
      return {"the start %lld is too large for the body's index type, whose limit is %lld", past,
              largest<IndexOf<Term, 1, 2>>};
    }
    return {nullptr};
  }

  /// With few rows the groups are smaller, so that most walkers have one.
  [[nodiscard]] __device__ Plan plan_for(std::int64_t rows, const Crew<T>& crew) const {
    const int shift = min(max(log2_of(rows) - log2_of(crew.walkers), 0), 5);
    const auto first = static_cast<Item>(start(0));
    const auto past = static_cast<Item>(start(rows));
    const int all_bits = log2_of(max(past - first, Item{2}) - 1) + 1;
    const int stretch_bits =
        max(all_bits - log2_of(max(crew.stretches, 1)), tuning::least_stretch_bits);
    return {static_cast<Row>(rows), shift, stretch_bits, first, past};
  }

  /// Returns the start of a row of the group that begins with row `first`, or the group's end.
  [[nodiscard]] __device__ Start bound(const Plan& plan, Row first, unsigned offset) const {
    return starts.data()[min(first + min(offset, 1U << plan.shift), plan.rows)];
  }

  /// Begins the seam of a stretch.
  __device__ static void mark(const Crew<T>& crew, int stretch, std::int64_t first_row) {
    if (stretch >= crew.stretches) return;
    new (crew.seams + stretch) Seam<T>{BytesOf<T>{}.get(), BytesOf<T>{}.get(), first_row, 0};
  }

  /// Has each lane begin the seams from `first` plus its number up to `past`, at a `step`.
  __device__ static void mark_together(const Crew<T>& crew, int first, int past, int step,
                                       std::int64_t first_row) {
#pragma unroll 1
    for (int i = first + static_cast<int>(lane()); i < past; i += step) mark(crew, i, first_row);
  }

  /// Has the whole warp call `use(source)` for each lane `source` that is `chosen`.
  template <class Use>
  __device__ __forceinline__ static void for_each_lane(bool chosen, const Use& use) {
#pragma unroll 1
    for (unsigned left = __ballot_sync(~0U, chosen); left != 0; left &= left - 1)
      use(__ffs(static_cast<int>(left)) - 1);
  }

  /// Returns the sum of the items from `from` up to `to` of this lane's row in a group.
  template <class Memory>
  __device__ __forceinline__ T add_together(const Plan& plan, Row first, Item from, Item to,
                                            Memory& stage) const {
    // The compiler drops this search if the term does not use its row.
    const auto row_of = [&](Item k) {
      unsigned offset = 0;
#pragma unroll
      for (unsigned step = 16; step > 0; step /= 2) {
        if (static_cast<Item>(bound(plan, first, offset + step)) <= k) offset += step;
      }
      return first + offset;
    };
    return Sum{from, to}.together([&](Item k) { return at(row_of(k), k); }, stage);
  }

  /// Does the work of the helper of one stretch.
  template <class Memory>
  __device__ __forceinline__ void add_stretch(int stretch, const Crew<T>& crew,
                                              Memory& stage) const {
    Seam<T>& seam = crew.seams[stretch];
    const Plan plan = plan_for(range.load(), crew);
    const auto first = static_cast<Row>(seam.first_row);
    const auto from = static_cast<Item>(bound(plan, first, lane()));
    const auto to = static_cast<Item>(bound(plan, first, lane() + 1));
    const int opening = plan.stretch_from(__shfl_sync(~0U, from, 0));
    const auto own = [&](Item k) {
      return min(stretch == opening ? k : max(k, plan.start_of(stretch)),
                 plan.start_of(stretch + 1));
    };
    const T sum = add_together(plan, first, own(from), own(to), stage);
    const int begins = max(plan.stretch_of(from), opening);
    const int ends = max(plan.stretch_of(to - 1), opening);
    const bool has_piece = own(from) < own(to);
    if (has_piece)
      (stretch < ends ? seam.tail : begins < ends ? seam.head : out(first + lane())) = sum;
    const bool is_last =
        has_piece && begins < ends &&
        draw_ticket(&crew.seams[ends].tickets) == static_cast<unsigned>(ends - begins);
    __syncwarp();  // The other lanes now see the pieces too.
    for_each_lane(is_last, [&](int source) {
      join(first + source, crew.seams + __shfl_sync(~0U, begins, source),
           __shfl_sync(~0U, ends - begins, source));
    });
  }

  /// Has the whole warp add the `count` tails of a row, and the head that follows them.
  __device__ __forceinline__ void join(Row row, const Seam<T>* seams, int count) const {
    const T head = seams[count].head;
    const T share = detail::fold_run<tuning::fold_batch>(
        Share<int, TailOf>{static_cast<int>(lane()), count, 32, {seams}}, Plus<T>{}, head);
    const T before = detail::fold_lanes<32, false>(share, count, Plus<T>{});
    if (lane() == 0) out(row) = Plus<T>{}(before, head);
  }

  /// Reports the first row of a group whose bounds decrease, if there is one.
  __device__ void report_decrease(const Plan& plan, Row first) const {
    const Start begin = bound(plan, first, lane());
    const Start end = bound(plan, first, lane() + 1);
    const unsigned bad = __ballot_sync(~0U, end < begin);
    if (static_cast<int>(lane()) != __ffs(static_cast<int>(bad)) - 1) return;
    report_bad_count(where, {decreasing, static_cast<long long>(begin), static_cast<long long>(end),
                             static_cast<long long>(first + lane())});
  }

  __device__ __forceinline__ T at(Row row, Item k) const {
    return detail::convert_result<T>(detail::call_body(term, static_cast<IndexOf<Term, 0, 2>>(row),
                                                       static_cast<IndexOf<Term, 1, 2>>(k)));
  }
};

}  // namespace muda_like::detail
