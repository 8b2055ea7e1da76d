// The innermost loops of the host, in the form that its compiler can vectorize: a count is walked
// row by row, and a row by a counter of the body's own index type.
#pragma once
#include "muda_like/loop/count.cuh"
#include "muda_like/team/pairwise.hpp"

namespace muda_like::detail {

/// Calls `use(start, n)` for each stretch of the first axis among the items of `range` from `first`
/// up to `past`. `start` holds the indices of the first of its `n` items.
template <class Range, class Use>
auto for_rows(const Range& range, std::int64_t first, std::int64_t past, const Use& use) {
  std::int64_t start[Range::rank] = {first};
  if (first == past) return;
  if constexpr (!Range::is_box) {
    use(start, past - first);
  } else {
    const auto end_of = [&](int axis) { return range.first(axis) + range.size(axis); };
    std::int64_t rest = first;
    for (int axis = 0; axis < Range::rank; rest /= range.size(axis++))
      start[axis] = range.first(axis) + rest % range.size(axis);
    while (first < past) {
      const std::int64_t n = min_of(end_of(0) - start[0], past - first);
      use(start, n);
      first += n;
      start[0] = range.first(0);
      for (int axis = 1; axis < Range::rank && ++start[axis] == end_of(axis); ++axis)
        start[axis] = range.first(axis);
    }
  }
}

/// Calls `use(i)` for `n` indices from `first`, of which there must be some.
template <class Index, class Use>
auto for_indices(std::int64_t first, std::int64_t n, const Use& use) {
  const auto last = static_cast<Index>(first + (n - 1));  // The one after it might not fit.
  for (auto i = static_cast<Index>(first);; ++i) {
    use(i);
    if (i == last) break;
  }
}

/// A fold of terms that come row by row. Numbers go in turn to an array of running results, whose
/// halves are joined again and again after a few rounds. So no loop waits for its previous result.
template <class T, class Join>
class RowFold {
 public:
  RowFold(const Join& join, const T& unused) : join_{join}, batches_{join, unused} {}

  /// Adds `term(i)` for `n` indices from `first`.
  template <class Index, class Term>
  auto add(std::int64_t first, std::int64_t n, const Term& term) {
    if constexpr (!is_batched) {
      detail::for_indices<Index>(first, n, [&](Index i) { batches_.add(term(i)); });
    } else {
      for (std::int64_t now = 0; n > 0; first += now, n -= now) {
        now = min_of(n, width - filled_ % width);
        T* next = results_ + filled_ % width;
        const bool begins = filled_ < width;
        detail::for_indices<Index>(first, now, [&](Index i) {
          const T value = term(i);
          *next = begins ? value : join_(*next, value);
          ++next;
        });
        filled_ += now;
        if (filled_ == width * rounds) close_batch();
      }
    }
  }

  /// Returns the fold of all the terms, or `unused` if there are none.
  [[nodiscard]] T total() {
    if constexpr (is_batched) {
      if (filled_ > 0) close_batch();
    }
    return batches_.total();
  }

 private:
  static constexpr bool is_batched = std::is_arithmetic_v<T>;
  static constexpr std::int64_t width = 256, rounds = 8;

  void close_batch() {
    for (std::int64_t n = min_of(std::exchange(filled_, 0), width); n > 1;) {
      const std::int64_t half = n / 2;
      n -= half;
      for (std::int64_t k = 0; k < half; ++k) results_[k] = join_(results_[k], results_[n + k]);
    }
    batches_.add(results_[0]);
  }

  const Join& join_;
  PairwiseFold<T, Join> batches_;
  std::int64_t filled_ = 0;
  std::conditional_t<is_batched, T, char> results_[width];
};

}  // namespace muda_like::detail
