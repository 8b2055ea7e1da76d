// `Fill` writes dense memory in aligned chunks of 16 bytes, whatever the size of an element is.
//
// The chunks repeat with a period of at most `sizeof(T)` of them. The distance between one thread's
// chunks is a multiple of that period, so a thread assembles its chunk once and then only stores.
#pragma once
#include <numeric>

#include "muda_like/memory/words.cuh"
#include "muda_like/steps/parallel_for.cuh"

namespace muda_like {
namespace detail {

/// The words of one element.
template <class T>
struct Pattern {
  explicit Pattern(const T& value) {
    std::memcpy(words, static_cast<const void*>(&value), sizeof(T));
  }

  WordOf<T> words[words_in<T>];
};

/// The body that fills dense memory. Its indices are the threads of a few tiles, each of which is
/// `rounds` runs of `width` chunks.
template <class T>
class FillChunks {
  using Word = WordOf<T>;
  static constexpr int per_chunk = 16 / sizeof(Word);
  static constexpr int period = words_in<T> / std::gcd(words_in<T>, per_chunk);
  /// A whole number of periods, and of the chunks that a warp writes together.
  static constexpr int width =
      std::lcm(period, 32) * static_cast<int>(ceil_div(128, std::lcm(period, 32)));

 public:
  FillChunks(View<T> to, const T& value)
      : pattern_{value},
        to_{reinterpret_cast<Word*>(to.data())},
        words_{to.size() * words_in<T>},
        lead_{static_cast<int>(reinterpret_cast<std::uintptr_t>(to_) % 128 / sizeof(Word))},
        rounds_{static_cast<int>(clamp(chunks() >> 17, 1, words_in<T> == 1 ? 4 : 8))} {}

  /// Returns the number of indices.
  [[nodiscard]] std::int64_t count() const {
    return min_of(ceil_div(chunks(), width * rounds_) * width, chunks());
  }

  __device__ void operator()(std::int64_t index) const {
    const auto i = static_cast<std::uint64_t>(index);
    const auto lane = static_cast<unsigned>(i % width);
    alignas(16) Word chunk[per_chunk];
    const unsigned phase = lane * per_chunk + (words_in<T> * 128 - lead_);
#pragma unroll
    for (unsigned k = 0; k < per_chunk; ++k) chunk[k] = pattern_.words[(phase + k) % words_in<T>];
    auto word = static_cast<std::int64_t>((i - lane) * rounds_ + lane) * per_chunk - lead_;
#pragma unroll 1
    for (int round = 0; round < rounds_; ++round, word += std::int64_t{width} * per_chunk) {
      if (word >= 0 && word + per_chunk <= words_) [[likely]] {
        uint4 whole;
        memcpy(&whole, chunk, sizeof whole);
        *reinterpret_cast<uint4*>(to_ + word) = whole;
        continue;
      }
#pragma unroll
      for (int k = 0; k < per_chunk; ++k) {
        if (word + k >= 0 && word + k < words_) to_[word + k] = chunk[k];
      }
    }
  }

 private:
  [[nodiscard]] std::int64_t chunks() const {
    return words_ == 0 ? 0 : ceil_div(lead_ + words_, per_chunk);
  }

  Pattern<T> pattern_;
  Word* to_;
  std::int64_t words_;
  int lead_;  // The chunks start this many words before the elements, on a cache line.
  int rounds_;
};

/// The body that fills a strided view.
template <class T, int Rank>
struct FillWords {
  __device__ void operator()(std::int64_t word, auto... later) const {
    to(word, later...) = pattern.words[static_cast<std::uint64_t>(word) % words_in<T>];
  }

  Words<T, Rank> to;
  Pattern<T> pattern;
};

template <class T, Viewable To>
auto filling(To&& to, const T& value, Where where) {
  const FillChunks<T> body{detail::flat(std::forward<To>(to)), value};
  return ParallelFor<HostCount, FillChunks<T>>{body.count(), body, where};
}

template <class T, int Rank>
auto filling(const StridedView<T, Rank>& to, const T& value, Where where) {
  const auto extent = Words<T, Rank>::extent(to.extent());
  return ParallelFor<CountOf<Extent<Rank>>, FillWords<T, Rank>>{
      extent, {Words<T, Rank>{to}, Pattern<T>{value}}, where};
}

}  // namespace detail

/// A step that sets every element of a view, a strided view or an owner to `value`. It throws on a
/// sentinel.
template <detail::Element T, class Target = View<T>>
class [[nodiscard]] Fill {
 public:
  template <detail::AnyView To>
  [[nodiscard]] Fill(To&& to, detail::ValueArgument<T> value, detail::Where where = {})
      : loop_{detail::filling<T>(std::forward<To>(to), value, where.of_step("Fill"))},
        where_{where} {
    detail::warn_if_virtual<T>();
  }

  void operator()(StreamView stream) const {
    detail::require_host_stream(stream, where_);
    loop_.named("Fill")(stream);
  }

  /// Returns the step's part for `Fuse`.
  [[nodiscard]] auto fused() const { return loop_.fused(); }

 private:
  decltype(detail::filling<T>(std::declval<Target>(), std::declval<T>(), {})) loop_;
  detail::Where where_;
};

template <detail::Viewable To, class Value>
Fill(To&&, Value) -> Fill<detail::ElementOf<To>>;
template <class T, int Rank, class Value>
Fill(StridedView<T, Rank>, Value) -> Fill<T, StridedView<T, Rank>>;

}  // namespace muda_like
