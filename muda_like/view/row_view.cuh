#pragma once
#include "muda_like/view/strided_view.cuh"

namespace muda_like::detail {

/// A `StridedView` that comes from a dense view, so that its first stride is known to be 1. That
/// puts a cell's neighbours along x at constant offsets, which makes a stencil a tenth faster.
///
/// Its origin is folded into one address, `base_`, so an element's address takes the same
/// instructions as in a dense view. That address may be far outside the view, and all sums with it
/// are modulo 2^64.
template <class T, int Rank>
class RowView : public StridedView<T, Rank> {
  using Base = StridedView<T, Rank>;

 public:
  __host__ __device__ explicit RowView(const Base& view) : Base{view} {
    auto base = reinterpret_cast<std::uintptr_t>(this->data_);
    for (int axis = 0; axis < Rank; ++axis) {
      const auto lo = static_cast<std::uint64_t>(this->region_.lo(axis));
      base -= (lo + (axis == 0 ? 0 : bias)) * this->strides_[axis];
    }
#ifdef __CUDA_ARCH__
    asm("" : "+l"(base));  // The compiler would cut an address in shared memory to 32 bits.
#endif
    base_ = reinterpret_cast<T*>(base);  // NOLINT(performance-no-int-to-ptr)
  }

  template <class... I>
    requires(sizeof...(I) == Rank)
  __host__ __device__ T& operator()(I... index) const {
    if constexpr (((std::integral<I> && fits_int<I>) && ...)) {
      return *address<0>(static_cast<int>(index)...);
    } else {
      return Base::operator()(index...);
    }
  }

  // NOLINTBEGIN(bugprone-derived-method-shadowing-base-method): they only keep the type.
  template <class... I>
  [[nodiscard]] __host__ __device__ RowView with_origin(I... index) const {
    return RowView{Base::with_origin(index...)};
  }
  [[nodiscard]] __host__ __device__ RowView slice(Region<Rank> part, Where where = {}) const {
    return RowView{Base::slice(part, where)};
  }
  [[nodiscard]] __host__ __device__ RowView named(const char* name) const {
    return RowView{Base::named(name)};
  }
  // NOLINTEND(bugprone-derived-method-shadowing-base-method)

 private:
  /// Adding this makes any `int` index unsigned, so that its product with a stride is cheap.
  static constexpr std::uint32_t bias = 1U << 31;

  /// Returns the address for these indices, of which the first is for `axis`.
  template <int axis, class... Later>
  __host__ __device__ __forceinline__ T* address(int index, Later... later) const {
    T* first = base_;
    if constexpr (sizeof...(Later) > 0) first = address<axis + 1>(later...);
    const auto bits = static_cast<std::uint32_t>(index);
    check_index<axis>(bits - static_cast<std::uint32_t>(this->anchor_[axis]), this->reach_[axis],
                      this->anchor_[axis], this->name_,
                      {this->region_.lo(axis), this->region_.hi(axis)});
    const std::uint64_t bytes =
        axis == 0 ? index * sizeof(T) : std::uint64_t{bits + bias} * this->strides_[axis];
#ifdef __CUDA_ARCH__
    return axis == 0 ? first + index : advance(first, static_cast<std::int64_t>(bytes));
#else
    // NOLINTNEXTLINE(performance-no-int-to-ptr): on the host a pointer may not wrap.
    return reinterpret_cast<T*>(reinterpret_cast<std::uintptr_t>(first) + bytes);
#endif
  }

  T* base_;  // It is the address for x = 0 and the lowest `int` on each other axis.
};

}  // namespace muda_like::detail
