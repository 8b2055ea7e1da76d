// Sums over the rows of a compressed sparse layout, shared evenly however uneven the rows are.
//
// The rows come in groups of up to 32, and most warps take whole groups (see row_sums.cuh). They
// leave out any group that is heavy, which means that it has more items than one warp should take.
// For those there are helpers. All the items are cut into equal stretches, one for each helper, and
// a heavy group is longer than a stretch. So a helper need only search for the groups at the two
// ends of its stretch, and add its part of them if they are heavy:
//
//     groups    | | |   heavy         | | | | |    heavy   | |
//     helpers   |   0   |   1   |   2   |   3   |   4   |  5  |
//
// A row that crosses stretches is finished in a second phase, after a barrier. Each helper leaves
// the sum of the row that it could not finish (its tail), and of the one that it finished but did
// not begin (its head). The invariant is that these are added in the order of the helpers, so the
// bits of the result depend only on the rows and the launch shape.
#pragma once
#include "muda_like/loop/count.cuh"
#include "muda_like/loop/search.cuh"
#include "muda_like/team/row_sums.cuh"

namespace muda_like::detail {

/// What one helper leaves for the second phase.
template <class T>
struct Seam {
  T head, tail;
  std::int64_t head_row;  ///< It is negative if the helper has no head.
  int first_helper;       ///< The helper that began the head's row.
};

/// The warps that share the work. The first are the `helpers`, whose number is 0 or a power of two
/// and each of which has a seam. They are followed by the `walkers`, which take whole groups.
template <class T>
struct Crew {
  int helpers, walkers;
  int resident;  ///< The warps that run at once.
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
  __device__ __forceinline__ void add_share(int warp, const Crew<T>& crew, Memory& stage) const {
    const bool helps = warp < crew.helpers;
    // Bad starts can leave the two sums unwritten, and the second phase would still read them.
    if (helps && lane() == 0)
      new (crew.seams + warp) Seam<T>{BytesOf<T>{}.get(), BytesOf<T>{}.get(), -1, 0};
    __syncwarp();
    const std::int64_t rows = checked_rows(warp == 0 && lane() == 0);
    if (rows == 0) return;
    const Plan plan = plan_for(rows, crew);
    const Tour tour = helps ? tour_of_helper(plan, warp) : tour_of_walker(plan, warp, crew);
    const unsigned size = 1U << plan.shift;
    const auto bound = [&](Row first, unsigned offset) {
      return starts.data()[min(first + min(offset, size), plan.rows)];
    };
    Start next[] = {bound(tour.first, lane()), bound(tour.first, lane() + 1)};
#pragma unroll 1
    for (Row first = tour.first; first < tour.past; first += tour.step) {
      const Start begin = next[0];
      const Start end = next[1];
      next[0] = bound(first + tour.step, lane());
      next[1] = bound(first + tour.step, lane() + 1);
      const Row row = first + lane();
      const bool has_row = lane() < size && row < plan.rows;
      const auto from = static_cast<Item>(begin);
      const auto to = static_cast<Item>(end);
      // If bounds lie outside those of all the rows, some other group has bounds that decrease.
      const bool is_sound = static_cast<Start>(plan.first) <= begin && begin <= end &&
                            end <= static_cast<Start>(plan.past);
      if (__all_sync(~0U, is_sound && to - from <= Sum::short_row) != 0) {
        if (has_row && !helps) out(row) = Sum{from, to}.alone([&](Item k) { return at(row, k); });
        continue;
      }
      if (__all_sync(~0U, is_sound) == 0) [[unlikely]] {
        if (!helps) report_decrease(row, begin, end);
        continue;
      }
      // A walker takes nothing of a heavy group but its empty rows, and a helper nothing of any
      // other.
      const bool is_heavy = __shfl_sync(~0U, to, 31) - __shfl_sync(~0U, from, 0) > plan.stretch;
      const Item past = is_heavy == helps ? tour.to : tour.from;
      const Item own_from = min(max(from, tour.from), past);
      const Item own_to = min(max(to, tour.from), past);
      // The compiler drops this search if the term does not use its row.
      const auto row_of = [&](Item k) {
        unsigned offset = 0;
#pragma unroll
        for (unsigned step = 16; step > 0; step /= 2) {
          if (static_cast<Item>(bound(first, offset + step)) <= k) offset += step;
        }
        return first + offset;
      };
      const T sum = Sum{own_from, own_to}.together([&](Item k) { return at(row_of(k), k); }, stage);
      if (!helps) {
        if (has_row && (!is_heavy || from == to)) out(row) = sum;
      } else if (own_from < own_to) {
        leave(plan, crew.seams[warp], row, from < own_from, own_to < to, sum);
      }
    }
  }

  /// The second phase, for the whole warp of a helper.
  __device__ __forceinline__ void join_seams(int helper, const Seam<T>* seams) const {
    const Seam<T>& seam = seams[helper];
    if (seam.head_row < 0) return;
    const int count = helper - seam.first_helper;
    const T share = detail::fold_run<4>(
        Share<int, TailOf>{static_cast<int>(lane()), count, 32, {seams + seam.first_helper}},
        Plus<T>{}, seam.head);
    const T before = detail::fold_lanes<32, false>(share, count, Plus<T>{});
    if (lane() == 0) out(seam.head_row) = Plus<T>{}(before, seam.head);
  }

  Range range;
  View<const Start> starts;
  Term term;
  Out out;
  Where where;

  /// A helper gets no fewer items than this, since its search costs as much as a few chunks.
  static constexpr std::int64_t shortest_stretch = 2048;
  static_assert(32 * Sum::short_row <= shortest_stretch, "a group of short rows is never heavy");

  /// How the work is cut up, on which all warps agree.
  struct Plan {
    Row rows;
    int shift;         ///< A group has two to this power of rows.
    Item first, past;  ///< These bound all the items.
    Item stretch;      ///< A group that has more items than this is heavy.
  };

  /// The first rows of the groups that a warp visits, and the bounds of the items that it may take.
  struct Tour {
    Row first, past, step;
    Item from, to;
  };

  struct TailOf {
    __device__ T operator()(int helper) const { return seams[helper].tail; }
    const Seam<T>* seams;
  };

  [[nodiscard]] __device__ static unsigned lane() { return threadIdx.x % 32; }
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

  /// With few rows the groups are smaller, so that about half of the resident warps have one.
  [[nodiscard]] __device__ Plan plan_for(std::int64_t rows, const Crew<T>& crew) const {
    const int shift = min(max(log2_of(rows) - log2_of(crew.resident) + 1, 0), 5);
    const auto first = static_cast<Item>(start(0));
    const auto past = static_cast<Item>(start(rows));
    const Item stretch =
        max(((past - first) >> log2_of(max(crew.helpers, 1))) + 1, Item{shortest_stretch});
    return {static_cast<Row>(rows), shift, first, past, stretch};
  }

  [[nodiscard]] __device__ static Tour tour_of_walker(const Plan& plan, int warp,
                                                      const Crew<T>& crew) {
    return {static_cast<Row>(warp - crew.helpers) << plan.shift, plan.rows,
            static_cast<Row>(crew.walkers) << plan.shift, plan.first, plan.past};
  }

  /// Each half of the warp searches for one end of the stretch.
  [[nodiscard]] __device__ Tour tour_of_helper(const Plan& plan, int helper) const {
    const Item from = plan.first + helper * plan.stretch;
    if (from >= plan.past) return {};
    const Item to = from + min(plan.stretch, plan.past - from);
    const Item item = lane() < 16 ? from : to - 1;
    const Row found =
        detail::partition_point<16, Row>(0, (plan.rows - 1) >> plan.shift, [&](Row group) {
          return static_cast<Item>(starts.data()[(group + 1) << plan.shift]) <= item;
        });
    const Row first = __shfl_sync(~0U, found, 0) << plan.shift;
    const Row last = __shfl_sync(~0U, found, 16) << plan.shift;
    return {first, last + 1, last > first ? last - first : 1, from, to};
  }

  /// Reports the first of the lanes' rows whose bounds decrease, if there is one.
  __device__ void report_decrease(Row row, Start begin, Start end) const {
    const unsigned bad = __ballot_sync(~0U, end < begin);
    if (static_cast<int>(lane()) != __ffs(static_cast<int>(bad)) - 1) return;
    report_bad_count(where, {decreasing, static_cast<long long>(begin), static_cast<long long>(end),
                             static_cast<long long>(row)});
  }

  __device__ __forceinline__ T at(Row row, Item k) const {
    return detail::convert_result<T>(detail::call_body(term, static_cast<IndexOf<Term, 0, 2>>(row),
                                                       static_cast<IndexOf<Term, 1, 2>>(k)));
  }

  /// Stores what a helper has summed of a row, which may have begun before its stretch or go on
  /// past it.
  __device__ void leave(const Plan& plan, Seam<T>& seam, Row row, bool began_before, bool goes_on,
                        const T& sum) const {
    (goes_on ? seam.tail : began_before ? seam.head : out(row)) = sum;
    if (goes_on || !began_before) return;
    seam.head_row = static_cast<std::int64_t>(row);
    seam.first_helper =
        static_cast<int>((static_cast<Item>(starts.data()[row]) - plan.first) / plan.stretch);
  }
};

}  // namespace muda_like::detail
