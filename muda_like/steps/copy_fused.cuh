// The work of a `Copy` in a fused kernel, on the host or with a count. `Copy` is one type whatever
// it copies, so its part describes the two sides by numbers alone.
#pragma once
#include "muda_like/steps/copy_dense.cuh"
#include "muda_like/steps/parallel_for.cuh"
#include "muda_like/view/words.cuh"

namespace muda_like::detail {

/// The body that copies one word.
class CopyAnyWord {
 public:
  CopyAnyWord() = default;
  template <class T, int Rank>
  CopyAnyWord(const StridedView<const T, Rank>& from, const StridedView<T, Rank>& to)
      : from_{reinterpret_cast<const char*>(from.data())},
        to_{reinterpret_cast<char*>(to.data())},
        names_{name_of(from), name_of(to)},
        word_bytes_{sizeof(WordOf<T>)},
        elements_{to.size()},
        words_each_{words_in<T>},
        axes_{{words_in<T>, word_bytes_, word_bytes_}} {
    constexpr auto bytes = static_cast<std::int64_t>(sizeof(T));
    for (int axis = 0; axis < Rank; ++axis) {
      const Axis next{to.extent()[axis], from.stride(axis) * bytes, to.stride(axis) * bytes};
      Axis& last = axes_[rank_ - 1];
      if (next.from_stride == last.size * last.from_stride &&
          next.to_stride == last.size * last.to_stride) {
        last.size *= next.size;  // Axes with no gap between them need no division.
      } else {
        axes_[rank_++] = next;
      }
    }
  }

  /// Returns the number of words.
  [[nodiscard]] std::int64_t count() const { return elements_ * words_each_; }

  /// Returns the words of the first `n` elements as a count.
  template <ScalarCount N>
  [[nodiscard]] auto first(N&& n, Where where) const {
    return detail::prefix_of(std::forward<N>(n), elements_, words_each_, where);
  }

  /// Returns true if neither side has gaps.
  [[nodiscard]] bool is_dense() const { return rank_ == 1; }
  /// Returns the copy of the first `words`, which must be dense.
  [[nodiscard]] DenseCopy<char> dense(std::int64_t words, Where where) const {
    return {{from_, words * word_bytes_}, {to_, words * word_bytes_}, where};
  }

  /// Returns true unless a side is pageable host memory, which no kernel can reach.
  [[nodiscard]] bool suits_kernels(Where where) const {
    return elements_ == 0 ||
           (residence_of(from_, where).suits_kernels && residence_of(to_, where).suits_kernels);
  }

  __device__ void operator()(std::int64_t word) const {
    const auto [from, to] = locate(word);
    copy_as<std::uint8_t, std::uint16_t, std::uint32_t, std::uint64_t, uint4>(from, to);
  }

  /// Copies the first `words` in the calling thread.
  void copy_on_host(std::int64_t words) const {
    for (const ViewName name : names_) require_reachable(name);
    const std::int64_t run = axes_[0].size;
    for (std::int64_t word = 0; word < words; word += run) {
      const auto [from, to] = locate(word);
      std::memcpy(to, from, static_cast<std::size_t>(min_of(run, words - word) * word_bytes_));
    }
  }

 private:
  static constexpr int most_axes = 7;  // The words of an element are an axis too.

  struct Axis {
    std::int64_t size, from_stride, to_stride;
  };

  struct Ends {
    const char* from;
    char* to;
  };

  [[nodiscard]] __host__ __device__ Ends locate(std::int64_t word) const {
    Ends at{from_, to_};
    MUDA_LIKE_DETAIL_DEVICE_PRAGMA(unroll)
    for (int axis = 0; axis < most_axes; ++axis) {
      if (axis >= rank_) break;
      const std::int64_t rest = axis + 1 < rank_ ? word / axes_[axis].size : 0;
      const std::int64_t position = word - rest * axes_[axis].size;
      at.from += position * axes_[axis].from_stride;
      at.to += position * axes_[axis].to_stride;
      word = rest;
    }
    return at;
  }

  template <class... Word>
  __device__ void copy_as(const char* from, char* to) const {
    ((sizeof(Word) == word_bytes_
          ? void(*reinterpret_cast<Word*>(to) = *reinterpret_cast<const Word*>(from))
          : void()),
     ...);
  }

  const char* from_;
  char* to_;
  ViewName names_[2];
  int word_bytes_;
  int rank_ = 1;
  std::int64_t elements_;
  int words_each_;
  Axis axes_[most_axes];
};

template <class Range>
struct CopyPart : LoopPart<Range, CopyAnyWord> {
  [[nodiscard]] std::int64_t width()
      const {  // NOLINT(bugprone-derived-method-shadowing-base-method)
    if (this->f.suits_kernels(this->where)) return this->range.most(this->where);
    raise(this->where,
          "a Copy of pageable host memory cannot be fused; use a PinnedBuffer or a Graph");
  }
  __device__ __forceinline__ void run(auto& team) const { LoopPart<Range, CopyAnyWord>::run(team); }
  auto run(HostTeam auto& team) const {
    team.note_step(&this->where);
    this->f.copy_on_host(detail::items_for<CopyAnyWord>(this->range, this->where));
  }
};

/// What `Copy::count` returns.
template <class Range>
struct [[nodiscard]] CountedCopy {
  void operator()(StreamView stream) const {
    if (!Range::on_device && body.is_dense()) return body.dense(words.most(where), where)(stream);
    const EnqueueScope scope{stream, "Copy", where};
    if (!body.suits_kernels(where)) {
      raise(where,
            "a Copy of pageable host memory takes only an integer count, and only if it has no "
            "gaps; use a PinnedBuffer");
    }
    ParallelFor{words, body, where}.named("Copy")(stream);
  }
  [[nodiscard]] auto fused() const {
    return Synchronized{CopyPart<Prefix<Range>>{{words, body, where.as_run()}}};
  }

  Prefix<Range> words;
  CopyAnyWord body;
  Where where;
};

}  // namespace muda_like::detail
