// `Fill` writes dense memory in aligned chunks of 16 bytes, whatever the size of an element is.
//
// The chunks repeat with some period, and the host works out one period of them. The distance
// between one thread's chunks is a multiple of that period, so a thread loads its chunk once and
// then only stores.
#pragma once
#include <numeric>

#include "muda_like/steps/parallel_for.cuh"
#include "muda_like/view/words.cuh"

namespace muda_like {
namespace detail {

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
class FillChunks {
  /// A large element whose period would not fit among a kernel's arguments uses its own words.
  using Chunk = std::conditional_t<(sizeof(T) / std::gcd(sizeof(T), 16) <= 128), uint4, WordOf<T>>;
  static constexpr int chunk_bytes = sizeof(Chunk);
  static constexpr int period = sizeof(T) / std::gcd(sizeof(T), chunk_bytes);
  /// A whole number of periods, and of the chunks that a warp writes together.
  static constexpr int unit = 32 * period / std::gcd(period, 32);
  static constexpr int width = unit * static_cast<int>(ceil_div(128, unit));

 public:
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
    require_reachable(name_);
    const auto i = static_cast<std::uint64_t>(index);
    const auto lane = static_cast<unsigned>(i % width);
    const Chunk chunk = pattern_[lane];
    auto at = static_cast<std::int64_t>((i - lane) * rounds_ + lane) * chunk_bytes - lead_;
    MUDA_LIKE_DETAIL_DEVICE_PRAGMA(unroll 1)
    for (int round = 0; round < rounds_ && at < bytes_;
         ++round, at += std::int64_t{width} * chunk_bytes) {
      if (at >= 0 && at + chunk_bytes <= bytes_) [[likely]] {
        store_word(to_ + at, chunk);
      } else {
        store_part(chunk, at);
      }
    }
  }

 private:
  [[nodiscard]] std::int64_t chunks() const {
    return bytes_ == 0 ? 0 : ceil_div(lead_ + bytes_, chunk_bytes);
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

/// The body that fills a strided view.
template <class T, int Rank>
struct FillWords {
  __host__ __device__ void operator()(std::int64_t word, auto... later) const {
    store_word(&to(word, later...), pattern[static_cast<std::uint64_t>(word)]);
  }

  Words<T, Rank> to;
  Pattern<WordOf<T>, words_in<T>> pattern;
};

template <class T>
auto filling(View<T> to, const T& value, Where where) {
  const FillChunks<T> body{to, value};
  return ParallelFor<HostCount, FillChunks<T>>{body.count(), body, where};
}

template <class T, int Rank>
auto filling(const StridedView<T, Rank>& to, const T& value, Where where) {
  const auto extent = Words<T, Rank>::extent(to.extent());
  return ParallelFor<CountOf<Extent<Rank>>, FillWords<T, Rank>>{
      extent, {Words<T, Rank>{to}, {value, 0}}, where};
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
class [[nodiscard]] Fill {
 public:
  template <detail::AnyView To>
  [[nodiscard]] Fill(To&& to, detail::ValueArgument<T> value, detail::Where where = {})
      : to_{detail::target_of(std::forward<To>(to))}, value_(value), where_{where.of_step("Fill")} {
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
      const detail::FillWords<T, 1> body{detail::Words<T, 1>{to_}, {value_, 0}};
      return ParallelFor{words, body, where_}.named("Fill");
    } else {
      return Fill{to_.subview(0, words.range.count), value_, where_};
    }
  }

  void operator()(StreamView stream) const {
    detail::require_host_stream(stream, where_);
    detail::filling<T>(to_, value_, where_).named("Fill")(stream);
  }

  /// Returns the step's part for `Fuse` and `on_host`.
  [[nodiscard]] auto fused() const { return detail::filling<T>(to_, value_, where_).fused(); }

 private:
  Target to_;
  T value_;
  detail::Where where_;
};

template <detail::Viewable To, class Value>
Fill(To&&, Value) -> Fill<detail::ElementOf<To>>;
template <class T, int Rank, class Value>
Fill(StridedView<T, Rank>, Value) -> Fill<T, StridedView<T, Rank>>;

}  // namespace muda_like
