// A walk over the memory of two views of one shape, word by word. `Copy` and `Fill` use it under
// every engine.
//
// If each thread moved one wide element, neighbouring threads would write far apart, and the memory
// system would need many times the transactions. So a thread takes a word, and a walk describes the
// views by numbers alone. Its first axis is a run of words that has no gap on either side. The
// invariant is that no later axis has size 1 or merely continues the axis before it. A walk of rank
// 1 is therefore dense, and finding a word takes as few divisions as the layout allows.
#pragma once
#include "muda_like/loop/box.cuh"

namespace muda_like::detail {

/// The widest unit, up to 16 bytes, to which every `T` is aligned.
template <class T, std::size_t bytes = (alignof(T) < 16 ? alignof(T) : 16)>
using WordOf = std::conditional_t<
    bytes == 16, uint4,
    std::conditional_t<
        bytes == 8, std::uint64_t,
        std::conditional_t<bytes == 4, std::uint32_t,
                           std::conditional_t<bytes == 2, std::uint16_t, std::uint8_t>>>>;

template <class T>
inline constexpr int words_in = sizeof(T) / alignof(WordOf<T>);

/// Calls `use` with a value of the type of word that has this many bytes.
#pragma nv_exec_check_disable
template <class Use>
__host__ __device__ __forceinline__ void with_word(int bytes, const Use& use) {
  if (bytes == 4) return use(std::uint32_t{});
  if (bytes == 8) return use(std::uint64_t{});
  if (bytes == 16) return use(uint4{});
  bytes == 2 ? use(std::uint16_t{}) : use(std::uint8_t{});
}

class Walk {
 public:
  enum Side : std::uint8_t { source, target };

  struct Axis {
    std::int64_t size;
    std::int64_t strides[2];  ///< They are in bytes, and indexed by a `Side`.
  };

  /// One address on each side.
  struct Ends {
    char* of[2];
  };

  Walk() = default;
  /// Makes a walk over one run of `words`.
  Walk(Ends first, int word_bytes, std::int64_t words)
      : first_{first}, word_bytes_{word_bytes}, axes_{{words, {word_bytes, word_bytes}}} {}
  /// Makes a walk in the order of the views' indices, with the first fastest.
  template <class T, int Rank>
  Walk(const StridedView<const T, Rank>& from, const StridedView<T, Rank>& to)
      : Walk{{{reinterpret_cast<char*>(const_cast<T*>(from.data())),
               reinterpret_cast<char*>(to.data())}},
             sizeof(WordOf<T>),
             to.size() != 0 ? words_in<T> : 0} {
    constexpr auto bytes = static_cast<std::int64_t>(sizeof(T));
    for (int axis = 0; axis < Rank && to.size() != 0; ++axis)
      add({to.extent()[axis], {from.stride(axis) * bytes, to.stride(axis) * bytes}});
  }

  /// Adds an axis that is slower than all the others.
  void add(const Axis& next) {
    Axis& last = axes_[rank_ - 1];
    const auto continues = [&](Side side) {
      return next.strides[side] % last.size == 0 &&
             next.strides[side] / last.size == last.strides[side];
    };
    if (next.size == 1) return;
    if (continues(source) && continues(target)) {
      last.size *= next.size;
    } else {
      divisors_[rank_ - 1] = Divisor{min_of(last.size, 1LL << 31)};
      axes_[rank_++] = next;
    }
  }

  [[nodiscard]] __host__ __device__ int rank() const { return rank_; }
  [[nodiscard]] const Axis& axis(int number) const { return axes_[number]; }
  [[nodiscard]] __host__ __device__ int word_bytes() const { return word_bytes_; }
  [[nodiscard]] std::int64_t run_bytes() const { return axes_[0].size * word_bytes_; }
  [[nodiscard]] Ends first() const { return first_; }
  [[nodiscard]] std::int64_t words() const {
    std::int64_t product = 1;
    for (int number = 0; number < rank_; ++number) product *= axes_[number].size;
    return product;
  }

  /// Returns a walk over the same words in the order of one side's memory, which visits no word
  /// twice through an axis that moves on neither side.
  [[nodiscard]] Walk in_order_of(Side side) const {
    Axis rest[most_axes];
    int count = 0;
    for (int number = 1; number < rank_; ++number) {
      const Axis& next = axes_[number];
      if (next.strides[source] == 0 && next.strides[target] == 0) continue;
      int at = count++;
      for (; at > 0 && rest[at - 1].strides[side] > next.strides[side]; --at)
        rest[at] = rest[at - 1];
      rest[at] = next;
    }
    Walk sorted{first_, word_bytes_, axes_[0].size};
    for (int number = 0; number < count; ++number) sorted.add(rest[number]);
    return sorted;
  }

  /// Returns a walk over the same bytes, in the widest words to which they are all aligned.
  [[nodiscard]] Walk with_widest_words() const {
    std::int64_t all = 16 | run_bytes();
    for (const Side side : {source, target}) {
      all |= reinterpret_cast<std::intptr_t>(first_.of[side]);
      for (int number = 1; number < rank_; ++number) all |= axes_[number].strides[side];
    }
    const auto bytes = static_cast<int>(all & -all);
    Walk wide{first_, bytes, run_bytes() / bytes};
    for (int number = 1; number < rank_; ++number) wide.add(axes_[number]);
    return wide;
  }

  /// Returns this walk with one side replaced by memory at `packed` that holds the words end to
  /// end.
  [[nodiscard]] Walk with_packed(Side side, char* packed) const {
    Walk half{first_, word_bytes_, axes_[0].size};
    half.first_.of[side] = packed;
    std::int64_t stride = run_bytes();
    for (int number = 1; number < rank_; stride *= axes_[number++].size) {
      Axis next = axes_[number];
      next.strides[side] = stride;
      half.add(next);
    }
    return half;
  }

  /// Returns true if one side already holds the words end to end.
  [[nodiscard]] bool is_packed(Side side) const {
    return with_packed(other(side), nullptr).rank_ == 1;
  }

  static Side other(Side side) { return side == source ? target : source; }

  /// Calls `use` with each of a few walks that together take the first `n` words of this one.
  template <class Use>
  void split_front(std::int64_t n, const Use& use) const {
    std::int64_t done = 0;
    std::int64_t slab = words();
    for (int last = rank_ - 1; done < n; --last) {
      slab /= axes_[last].size;
      const std::int64_t slabs = (n - done) / slab;
      if (slabs == 0) continue;
      Walk box{locate(done), word_bytes_, last == 0 ? slabs : axes_[0].size};
      for (int number = 1; number <= last; ++number) {
        Axis next = axes_[number];
        if (number == last) next.size = slabs;
        box.add(next);
      }
      use(box);
      done += slabs * slab;
    }
  }

  /// Calls `use(ends, skipped, n)` in the calling thread for each run that has any of the words
  /// from `first` up to `past`. Those are the `n` from `ends`, before which the run has `skipped`
  /// words.
  template <class Use>
  void for_each_run(std::int64_t first, std::int64_t past, const Use& use) const {
    const std::int64_t run = axes_[0].size;
    const Axis row = rank_ > 1 ? axes_[1] : Axis{1, {}};
    while (first < past) {
      const std::int64_t skipped = first % run;
      const std::int64_t n = min_of(run - skipped, past - first);
      const std::int64_t runs =
          n < run ? 1 : min_of(row.size - first / run % row.size, (past - first) / run);
      const Ends start = locate(first);
      for (std::int64_t i = 0; i < runs; ++i) {
        use(Ends{{start.of[source] + i * row.strides[source],
                  start.of[target] + i * row.strides[target]}},
            skipped, n);
      }
      first += runs * n;
    }
  }

  /// Returns the addresses of a word.
  [[nodiscard]] __host__ __device__ __forceinline__ Ends locate(std::int64_t word) const {
#ifdef __CUDA_ARCH__
    if (word <= INT32_MAX) {
      return locate_by(static_cast<std::uint32_t>(word),
                       [&](std::uint32_t n, int number) { return divisors_[number].into(n); });
    }
#endif
    return locate_by(word, [&](std::int64_t n, int number) { return n / axes_[number].size; });
  }

 private:
  static constexpr int most_axes = 7;  // The words of an element are an axis too.

  template <class Counter, class Divide>
  [[nodiscard]] __host__ __device__ __forceinline__ Ends locate_by(Counter word,
                                                                   const Divide& divide) const {
    Ends at = first_;
    MUDA_LIKE_DETAIL_DEVICE_PRAGMA(unroll)
    for (int number = 0; number < most_axes; ++number) {
      const bool is_last = number + 1 == most_axes || number + 1 == rank_;
      const Counter rest = is_last ? 0 : divide(word, number);
      const Counter position = word - rest * static_cast<Counter>(axes_[number].size);
      at.of[source] += position * axes_[number].strides[source];
      at.of[target] += position * axes_[number].strides[target];
      if (is_last) break;
      word = rest;
    }
    return at;
  }

  Ends first_{};
  int word_bytes_ = 1;
  int rank_ = 1;
  Axis axes_[most_axes]{};
  Divisor divisors_[most_axes];
};

}  // namespace muda_like::detail
