// Whether two strided views have an element in common.
//
// Their address ranges say too little: the two edges of one array interleave, and copying one to
// the other is how periodic ghost cells are filled. They share memory if the distance between their
// first elements is a sum of strides, each times a difference of indices. That is a knapsack
// problem, but with the strides of real arrays a search from the largest stride down has only a
// few choices at each step.
#pragma once
#include <cstdint>
#include <numeric>
#include <vector>

#include "muda_like/runtime/process.hpp"

namespace muda_like::detail {

class StrideSums {
 public:
  /// Lets a sum hold `stride` from `least` to `most` times. `stride` must not be negative.
  MUDA_LIKE_DETAIL_ON_DEMAND
  void allow(std::int64_t stride, std::int64_t least, std::int64_t most) {
    if (stride == 0 || least == most) return;
    auto term = terms_.begin();
    while (term != terms_.end() && term->stride > stride) ++term;
    if (term == terms_.end() || term->stride != stride) term = terms_.insert(term, {stride, 0, 0});
    term->least += least;
    term->most += most;
  }

  /// Returns true if some sum is from `low` to `high`, or if a million steps did not rule that out.
  bool reach(std::int64_t low, std::int64_t high, std::size_t first = 0) {
    if (first == terms_.size()) return low <= 0 && high >= 0;
    std::int64_t least = 0;
    std::int64_t most = 0;
    std::int64_t unit = terms_[first].stride;
    for (std::size_t later = first + 1; later < terms_.size(); ++later) {
      least += terms_[later].least * terms_[later].stride;
      most += terms_[later].most * terms_[later].stride;
      unit = std::gcd(unit, terms_[later].stride);
    }
    if (floor_div(high, unit) * unit < low) return false;
    const Term term = terms_[first];
    const std::int64_t last = std::min(term.most, floor_div(high - least, term.stride));
    for (auto n = std::max(term.least, -floor_div(most - low, term.stride)); n <= last; ++n) {
      if (++steps_ > 1'000'000 || reach(low - n * term.stride, high - n * term.stride, first + 1))
        return true;
    }
    return false;
  }

 private:
  struct Term {
    std::int64_t stride, least, most;
  };

  static std::int64_t floor_div(std::int64_t n, std::int64_t d) {
    return n / d - (n % d < 0 ? 1 : 0);
  }

  std::vector<Term> terms_;  // They are sorted by falling stride.
  int steps_ = 0;
};

/// Returns true if two strided views with elements of one size have a byte in common.
template <class A, class B>
bool share_memory(const A& a, const B& b, int rank) {
  constexpr auto bytes = static_cast<std::int64_t>(sizeof(*a.data()));
  if (a.size() == 0 || b.size() == 0) return false;
  StrideSums sums;
  for (int axis = 0; axis < rank; ++axis) {
    sums.allow(a.stride(axis) * bytes, 0, a.extent()[axis] - 1);
    sums.allow(b.stride(axis) * bytes, 1 - b.extent()[axis], 0);
  }
  const auto distance =
      reinterpret_cast<std::intptr_t>(b.data()) - reinterpret_cast<std::intptr_t>(a.data());
  return sums.reach(distance - bytes + 1, distance + bytes - 1);
}

/// Returns true if two different indices of a strided view give the same element.
template <class V>
bool repeats_elements(const V& view, int rank) {
  // Of two such indices, take the first axis on which they differ.
  for (int axis = 0; axis < rank && view.size() > 0; ++axis) {
    const std::int64_t last = view.extent()[axis] - 1;
    if (last == 0) continue;
    StrideSums sums;
    sums.allow(view.stride(axis), 0, last - 1);
    for (int later = axis + 1; later < rank; ++later) {
      sums.allow(view.stride(later), 1 - view.extent()[later], view.extent()[later] - 1);
    }
    if (sums.reach(-view.stride(axis), -view.stride(axis))) return true;
  }
  return false;
}

}  // namespace muda_like::detail
