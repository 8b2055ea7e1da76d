#pragma once
#include "muda_like/view/strided_view.cuh"

namespace muda_like::detail {

/// A `StridedView` that comes from a dense view, so that its first stride is known to be 1. That
/// puts a cell's neighbours along x at constant offsets, which makes a stencil a tenth faster.
template <class T, int Rank>
class RowView : public StridedView<T, Rank> {
  using Base = StridedView<T, Rank>;

 public:
  __host__ __device__ explicit RowView(const Base& view)
      : Base{view}, row_base_{this->template biased_base<true>()} {}

  template <class... I>
    requires(sizeof...(I) == Rank)
  __host__ __device__ T& operator()(I... index) const {
    if constexpr (((std::integral<I> && fits_int<I>) && ...)) {
      return *this->template address<true>(row_base_, static_cast<int>(index)...);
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
  T* row_base_;
};

}  // namespace muda_like::detail
