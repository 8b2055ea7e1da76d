// Elements as runs of words.
//
// If each thread writes one wide element, neighbouring threads write far apart, and the memory
// system needs many times the transactions. Steps that only move elements therefore give each
// thread a word instead.
#pragma once
#include "muda_like/view/view.cuh"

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

/// Stores a word of an element. On the host only `memcpy` may write an object as another type.
template <class Word>
__host__ __device__ void store_word(void* to, const Word& word) {
#ifdef __CUDA_ARCH__
  *static_cast<Word*>(to) = word;
#else
  std::memcpy(to, &word, sizeof word);
#endif
}

/// A strided view whose first index counts words, from 0 on every axis.
template <class T, int Rank>
class Words {
 public:
  using Word = std::conditional_t<std::is_const_v<T>, const WordOf<T>, WordOf<T>>;

  __host__ __device__ explicit Words(const StridedView<T, Rank>& view)
      : data_{view.data()},
        name_{name_of(view)},
        strides_{extent_of<Rank>([&](int axis) { return view.stride(axis); })} {}

  /// Returns the indices for a view of this extent.
  static Extent<Rank> extent(Extent<Rank> elements) {
    elements.sizes[0] *= words_in<T>;
    return elements;
  }

  template <class... I>
  __host__ __device__ Word& operator()(std::uint64_t word, I... later) const {
    require_reachable(name_);
    const std::uint64_t at[] = {word / words_in<T>, static_cast<std::uint64_t>(later)...};
    T* element = data_;
    for (int axis = 0; axis < Rank; ++axis) element += at[axis] * strides_.sizes[axis];
    return reinterpret_cast<Word*>(element)[word % words_in<T>];
  }

 private:
  T* data_;
  ViewName name_;
  Extent<Rank> strides_;
};

}  // namespace muda_like::detail
