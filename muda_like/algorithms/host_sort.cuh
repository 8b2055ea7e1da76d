// A stable merge sort on the host's workers.
//
// Each worker sorts one piece. Neighbouring sorted runs are then merged in rounds, and in every
// round each worker writes one piece of the output, whose inputs a binary search finds. The
// invariant is that of two equal keys the one from the earlier run comes first.
#pragma once
#include <algorithm>
#include <memory>

#include "muda_like/team/workers.cuh"

namespace muda_like::detail {

/// Returns how many of the first `n` elements of the merge of two runs come from the run `a`. The
/// answer is known to lie from `low` to `high`.
template <class Entry, class Less>
std::int64_t taken_from_first(const Entry* a, const Entry* b, std::int64_t n, std::int64_t low,
                              std::int64_t high, const Less& less) {
  while (low < high) {
    const std::int64_t middle = low + (high - low) / 2;
    less(b[n - middle - 1], a[middle]) ? high = middle : low = middle + 1;
  }
  return low;
}

/// Orders each `i < n` by `tag_of(i)`, and calls `emit(position, i)` for each.
template <class TagOf, class Less, class Emit>
auto sort_on_host(std::int64_t n, const Workers& workers, const TagOf& tag_of, const Less& less,
                  const Emit& emit) {
  struct Entry {
    decltype(tag_of(0)) tag;
    std::int64_t i;
  };
  const auto precedes = [&](const Entry& a, const Entry& b) { return less(a.tag, b.tag); };
  constexpr std::int64_t least_piece = 512;
  const Pieces pieces{n, workers.count(), least_piece};
  const auto first = [&](int piece) { return pieces.first(std::min(piece, pieces.count)); };
  auto sorted = std::make_unique_for_overwrite<Entry[]>(static_cast<std::size_t>(n));
  auto merged =
      std::make_unique_for_overwrite<Entry[]>(pieces.count > 1 ? static_cast<std::size_t>(n) : 0);
  workers.for_each(pieces.count, Sharing::fixed, [&](int piece) {
    for (std::int64_t i = first(piece), past = first(piece + 1); i < past; ++i)
      sorted[i] = {tag_of(i), i};
    std::stable_sort(sorted.get() + first(piece), sorted.get() + first(piece + 1), precedes);
  });
  struct Merge {
    const Entry *a, *a_end, *b, *b_end;
  };
  std::vector<Merge> merges(static_cast<std::size_t>(pieces.count));
  for (int run = 1; run < pieces.count; run *= 2, sorted.swap(merged)) {
    // Each piece begins where the last ended, so even keys with no true order are all kept.
    for (int piece = 0; piece < pieces.count; ++piece) {
      const int left = piece - piece % (2 * run);
      const Entry* const middle = sorted.get() + first(left + run);
      const Entry* const a = piece == left ? sorted.get() + first(left) : merges[piece - 1].a_end;
      const Entry* const b = piece == left ? middle : merges[piece - 1].b_end;
      const std::int64_t length = first(piece + 1) - first(piece);
      const std::int64_t in_b = sorted.get() + first(left + 2 * run) - b;
      const std::int64_t of_a = detail::taken_from_first(
          a, b, length, length - min_of(length, in_b), min_of(length, middle - a), precedes);
      merges[piece] = {a, a + of_a, b, b + (length - of_a)};
    }
    workers.for_each(pieces.count, Sharing::fixed, [&](int piece) {
      const Merge& m = merges[piece];
      std::merge(m.a, m.a_end, m.b, m.b_end, merged.get() + first(piece), precedes);
    });
  }
  workers.for_each(pieces.count, Sharing::fixed, [&](int piece) {
    for (std::int64_t k = first(piece), past = first(piece + 1); k < past; ++k)
      emit(k, sorted[k].i);
  });
}

}  // namespace muda_like::detail
