// `Fill` writes dense memory in aligned chunks of 16 bytes, whatever the size of an element is.
//
// The chunks repeat with some period, and the host works out one period of them. The distance
// between one thread's chunks is a multiple of that period, so a thread loads its chunk once and
// then only stores. A view with gaps is filled word by word, in the order of its memory.
#pragma once
#include <numeric>

#include "muda_like/loop/walk.cuh"
#include "muda_like/steps/parallel_for.cuh"

namespace muda_like {
namespace detail {

/// Stores a word of an element. On the host only `memcpy` may write an object as another type.
template <class Word>
__host__ __device__ void store_word(void* to, const Word& word) {
#ifdef __CUDA_ARCH__
  *static_cast<Word*>(to) = word;
#else
  std::memcpy(to, &word, sizeof word);
#endif
}

/// The bytes of some elements in a row as an array of `Word`, which a kernel can index cheaply.
template <class Word, int words>
struct Pattern {
  /// The pattern starts `lead` bytes before an element.
  template <class T>
  Pattern(const T& value, std::size_t lead) {
    const auto* const from = reinterpret_cast<const unsigned char*>(&value);
    auto* const to = reinterpret_cast<unsigned char*>(words_);
    for (std::size_t i = 0; i < words * sizeof(Word); ++i)
      to[i] = from[(i + sizeof(T) - lead % sizeof(T)) % sizeof(T)];
  }

  __host__ __device__ Word operator[](std::uint64_t position) const {
    auto index = static_cast<unsigned>(position % words);
#ifdef __CUDA_ARCH__
    // If the compiler saw how few values the index has, it would copy the array to local memory.
    if constexpr (words > 1) asm("" : "+r"(index));
#endif
    return words_[index];
  }

 private:
  Word words_[words];
};

/// The body that fills dense memory. Its indices are the threads of a few tiles, each of which is
/// `rounds` runs of `width` chunks.
template <class T>
class FillChunks : public LoopsOnHost {
  /// A large element whose period would not fit among a kernel's arguments uses its own words.
  using Chunk = std::conditional_t<(sizeof(T) / std::gcd(sizeof(T), 16) <= 128), uint4, WordOf<T>>;
  static constexpr int chunk_bytes = sizeof(Chunk);
  static constexpr int period = sizeof(T) / std::gcd(sizeof(T), chunk_bytes);
  /// A whole number of periods, and of the chunks that a warp writes together.
  static constexpr int unit = 32 * period / std::gcd(period, 32);
  static constexpr int width = unit * static_cast<int>(ceil_div(128, unit));

 public:
  static constexpr bool has_own_loop = true;

  FillChunks(View<T> to, const T& value)
      : to_{reinterpret_cast<char*>(to.data())},
        name_{name_of(to)},
        bytes_{to.size() * static_cast<std::int64_t>(sizeof(T))},
        lead_{static_cast<int>(reinterpret_cast<std::uintptr_t>(to_) % 128)},
        rounds_{static_cast<int>(clamp(chunks() >> 17, 1, period == 1 ? 4 : 16))},
        pattern_{value, static_cast<std::size_t>(lead_)} {}

  /// Returns the number of indices.
  [[nodiscard]] std::int64_t count() const {
    return min_of(ceil_div(chunks(), std::int64_t{width} * rounds_) * width, chunks());
  }

  __host__ __device__ void operator()(std::int64_t index) const {
    const auto i = static_cast<std::uint64_t>(index);
    const auto lane = static_cast<unsigned>(i % width);
    const Chunk chunk = pattern_[lane];
    auto at = static_cast<std::int64_t>((i - lane) * rounds_ + lane) * chunk_bytes - lead_;
    MUDA_LIKE_DETAIL_DEVICE_PRAGMA(unroll 1)
    for (int round = 0; round < rounds_ && at < bytes_;
         ++round, at += std::int64_t{width} * chunk_bytes)
      store(chunk, at);
  }

  void require_gpu_memory(const Where& site) const { detail::require_for_gpu(site, name_); }

  void run_on_host(std::int64_t n, const Workers& workers) const {
    if (n > 0) require_host_memory(to_, name_);
    workers.for_runs(
        chunks(), Sharing::fixed, light_piece, [this](std::int64_t first, std::int64_t past) {
          const FillChunks own =
              *this;  // The stores could change `*this`, for all that the compiler knows.
          for (std::int64_t i = first; i < past; ++i)
            own.store(own.pattern_[static_cast<std::uint64_t>(i)], i * chunk_bytes - own.lead_);
        });
  }

 private:
  [[nodiscard]] std::int64_t chunks() const {
    return bytes_ == 0 ? 0 : ceil_div(lead_ + bytes_, chunk_bytes);
  }

  __host__ __device__ __forceinline__ void store(Chunk chunk, std::int64_t at) const {
    if (at >= 0 && at + chunk_bytes <= bytes_) [[likely]] {
      store_word(to_ + at, chunk);
    } else {
      store_part(chunk, at);
    }
  }

  /// Stores as much of a chunk at either end as lies inside the memory.
  __host__ __device__ void store_part(Chunk chunk, std::int64_t at) const {
    using Word = WordOf<T>;
    Word words[chunk_bytes / sizeof(Word)];
    memcpy(words, &chunk, chunk_bytes);
    MUDA_LIKE_DETAIL_DEVICE_PRAGMA(unroll)
    for (const Word word : words) {
      if (at >= 0 && at < bytes_) store_word(to_ + at, word);
      at += sizeof(Word);
    }
  }

  char* to_;
  ViewName name_;
  std::int64_t bytes_;
  int lead_;  // The chunks start this many bytes before the elements, on a cache line.
  int rounds_;
  Pattern<Chunk, period> pattern_;
};

/// The body that fills one word of a walk, whose two sides are the same.
template <class T>
struct FillWord : LoopsOnHost {
  FillWord(const Walk& words, ViewName view, const T& value)
      : walk{words}, name{view}, pattern{value, 0} {}

  __device__ void operator()(std::int64_t word) const {
    store_word(walk.locate(word).of[Walk::target], pattern[static_cast<std::uint64_t>(word)]);
  }

  void require_gpu_memory(const Where& site) const { detail::require_for_gpu(site, name); }

  void run_on_host(std::int64_t words, const Workers& workers) const {
    if (walk.words() > 0) require_host_memory(walk.first().of[Walk::target], name);
    const auto fill = [this](Walk::Ends at, std::uint64_t skipped, std::uint64_t n) {
      for (std::uint64_t word = 0; word < n; ++word)
        store_word(at.of[Walk::target] + word * sizeof(WordOf<T>), pattern[skipped + word]);
    };
    workers.for_runs(
        words, Sharing::fixed, light_piece,
        [&](std::int64_t first, std::int64_t past) { walk.for_each_run(first, past, fill); });
  }

  Walk walk;
  ViewName name;
  Pattern<WordOf<T>, words_in<T>> pattern;
};

template <class T, int Rank>
Walk walk_over(const StridedView<T, Rank>& view) {
  return {StridedView<const T, Rank>{view}, view};
}

/// Returns what a `Fill` keeps of its target: a strided view as it is, and else all in a row.
template <AnyView To>
auto target_of(To&& to) {
  if constexpr (Viewable<To>) {
    return detail::flat(std::forward<To>(to));
  } else {
    return to;
  }
}

}  // namespace detail

/// A step that sets every element of a view, a strided view or an owner to `value`. It throws on a
/// sentinel.
template <detail::Element T, class Target = View<T>>
class [[nodiscard]] Fill : public detail::NamedStep<Fill<T, Target>> {
  using detail::NamedStep<Fill>::where_;

 public:
  template <detail::AnyView To>
  [[nodiscard]] Fill(To&& to, detail::ValueArgument<T> value, detail::Where where = {})
      : detail::NamedStep<Fill>{"Fill", where, "Fill"},
        to_{detail::target_of(std::forward<To>(to))},
        value_(value) {
    detail::warn_if_virtual<T>();
  }

  /// Returns a step that sets only the first `n` elements. `n` is an integer or a count in device
  /// memory. If it is negative or past the view's size, nothing is set and an error is thrown: at
  /// once if the host can see it, and else by the next `synchronize`.
  template <detail::ScalarCount N>
  [[nodiscard]] auto count(N&& n) const {
    constexpr bool has_one_axis = std::same_as<decltype(to_.extent()), Extent<1>>;
    static_assert(has_one_axis,
                  "a strided view takes a count only if it has one axis; use slice for others");
    const auto words =
        detail::prefix_of(std::forward<N>(n), to_.size(), detail::words_in<T>, where_);
    if constexpr (!has_one_axis) {
      return *this;
    } else if constexpr (detail::CountOf<N>::on_device || detail::is_strided<Target>) {
      return loop(words, detail::FillWord<T>{walk(), name_of(to_), value_});
    } else {
      Fill front = *this;
      front.to_ = to_.subview(0, words.range.count);
      return front;
    }
  }

  void operator()(StreamView stream) const {
    detail::require_host_stream(stream, where_);
    if constexpr (detail::is_strided<Target>) {
      const detail::Walk sorted = walk().in_order_of(detail::Walk::target);
      if (sorted.rank() > 1) return by_words(sorted)(stream);
      by_chunks({to_.data(), Extent{sorted.words() / detail::words_in<T>}, name_of(to_)})(stream);
    } else {
      by_chunks(to_)(stream);
    }
  }

  /// Returns the step's part for `Fuse` and `on_host`.
  [[nodiscard]] auto fused() const {
    if constexpr (detail::is_strided<Target>) {
      return by_words(walk().in_order_of(detail::Walk::target)).fused();
    } else {
      return by_chunks(to_).fused();
    }
  }

 private:
  /// Returns the walk over the target in the order of its indices.
  [[nodiscard]] detail::Walk walk() const { return detail::walk_over(StridedView{to_}); }

  [[nodiscard]] auto loop(const auto& items, const auto& body) const {
    return with_label(ParallelFor{items, body}, this->label());
  }
  [[nodiscard]] auto by_chunks(View<T> dense) const {
    const detail::FillChunks<T> body{dense, value_};
    return loop(body.count(), body);
  }
  [[nodiscard]] auto by_words(const detail::Walk& words) const {
    return loop(words.words(), detail::FillWord<T>{words, name_of(to_), value_});
  }

  Target to_;
  T value_;
};

template <detail::Viewable To, class Value>
Fill(To&&, Value) -> Fill<detail::ElementOf<To>>;
template <class T, int Rank, class Value>
Fill(StridedView<T, Rank>, Value) -> Fill<T, StridedView<T, Rank>>;

}  // namespace muda_like
