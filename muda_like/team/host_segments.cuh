// The sums over rows of segments.cuh, on the host.
//
// The workers take runs of rows on demand. They leave out the long rows, each of which they then
// share as they would a fold. The invariant is that a row's length alone decides how it is added,
// so the bits do not depend on the workers.
#pragma once
#include "muda_like/team/host_threads.cuh"
#include "muda_like/team/segments.cuh"

namespace muda_like::detail {

/// The terms of one row, as the body of a fold.
template <class Term>
struct RowTerms {
  auto operator()(IndexOf<Term, 1, 2> k) const { return HostThreads::call(term, row, k); }

  const Term& term;
  IndexOf<Term, 0, 2> row;
};

template <class Range, class Start, class Term, class Out>
auto add_rows_on_host(const Segments<Range, Start, Term, Out>& work, const HostThreads& team) {
  using T = typename Out::element_type;
  constexpr std::int64_t short_row = 16;
  reachable_data(work.starts);
  reachable_data(work.out);
  const std::int64_t rows = work.checked_rows(true);
  work.has_good_ends(rows, true);
  const T zero = BytesOf<T>{}.get();
  const auto terms_of = [&](std::int64_t row) {
    return RowTerms<Term>{work.term, static_cast<IndexOf<Term, 0, 2>>(row)};
  };
  std::vector<std::int64_t> long_rows;
  std::mutex lock;
  team.workers.for_runs(rows, Sharing::on_demand, 1, [&](std::int64_t first, std::int64_t past) {
    const Bounds all{work.start(0), work.start(rows)};
    for (std::int64_t row = first; row < past; ++row) {
      const std::int64_t from = work.start(row);
      const std::int64_t to = work.start(row + 1);
      if (to < from) report_bad_count(work.where, {work.decreasing, from, to, row});
      if (from < all.lo || to > all.hi) continue;  // Some other row has bounds that decrease.
      if (to - from > light_piece) {
        const std::lock_guard guard{lock};
        long_rows.push_back(row);
      } else if (to - from > short_row || to == from) {
        work.out(row) =
            HostThreads::fold_run(HostCount{}, from, to, terms_of(row), Plus<T>{}, zero);
      } else {
        const auto term = [&](std::int64_t k) {
          return T(terms_of(row)(static_cast<IndexOf<Term, 1, 2>>(k)));
        };
        T sum = term(from);
        for (std::int64_t k = from + 1; k < to; ++k)
          sum = HostThreads::join(Plus<T>{}, sum, term(k));
        work.out(row) = sum;
      }
    }
  });
  for (const std::int64_t row : long_rows) {
    const Box items{Region{{work.start(row), work.start(row + 1)}}};
    work.out(row) =
        HostThreads::fold_share(team, items, items.load(), terms_of(row), Plus<T>{}, zero);
  }
}

}  // namespace muda_like::detail
