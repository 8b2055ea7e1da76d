#pragma once
#include "muda_like/memory/strided_view.cuh"

namespace muda_like::detail {

/// A `StridedView` that comes from a dense view, so that its first stride is known to be 1. That
/// puts a cell's neighbours along x at constant offsets, which makes a stencil a tenth faster.
template <class T, int Rank>
class RowView : public StridedView<T, Rank> {
  using Base = StridedView<T, Rank>;

 public:
  __host__ __device__ explicit RowView(const Base& view)
      : Base{view}, zero_{advance(this->data_, this->anchor_offset_) - this->anchor_[0]} {}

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
  /// Returns the address for these indices, of which the first is for `axis`.
  template <int axis, class... Later>
  __host__ __device__ __forceinline__ T* address(int index, Later... later) const {
    T* first = zero_;
    if constexpr (sizeof...(Later) > 0) first = address<axis + 1>(later...);
    const std::uint32_t position =
        static_cast<std::uint32_t>(index) - static_cast<std::uint32_t>(this->anchor_[axis]);
    check_index<axis>(position, this->reach_[axis], this->anchor_[axis], this->name_,
                      {this->region_.lo(axis), this->region_.hi(axis)});
    return axis == 0 ? first + index : advance(first, position * this->strides_[axis]);
  }

  T* zero_;  // It is the address for x = 0 at the anchor of the other axes.
};

}  // namespace muda_like::detail
