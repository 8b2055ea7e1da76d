#pragma once
#include "muda_like/view/strided_view.cuh"

namespace muda_like::detail {

/// A `StridedView` that comes from a dense view, so that its first stride is known to be 1. That
/// puts a cell's neighbours along x at constant offsets, which makes a stencil a tenth faster.
/// portable.cuh calls it `FieldView`.
template <class T, int Rank>
class RowView : public StridedView<T, Rank> {
  using Base = StridedView<T, Rank>;

 public:
  /// Makes a view with no elements.
  __host__ __device__ RowView() : RowView{View<T, Rank>{}} {}
  /// A `View` converts to one with the same indices.
  template <ViewedAs<T> U>
  __host__ __device__ RowView(View<U, Rank> dense) : RowView{Base{dense}, HasRows{}} {}
  /// A view of `T` converts to one of `const T`.
  template <ViewedAs<T> U>
    requires(!std::same_as<U, T>)
  __host__ __device__ RowView(const RowView<U, Rank>& other) : RowView{Base{other}, HasRows{}} {}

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
    return {Base::with_origin(index...), HasRows{}};
  }
  [[nodiscard]] __host__ __device__ RowView slice(Region<Rank> part, Where where = {}) const {
    return {Base::slice(part, where), HasRows{}};
  }
  [[nodiscard]] __host__ __device__ RowView named(const char* name) const {
    return {Base::named(name), HasRows{}};
  }
  // NOLINTEND(bugprone-derived-method-shadowing-base-method)

 private:
  /// Vouches that the first stride of a strided view is 1.
  struct HasRows {};

  __host__ __device__ RowView(const Base& view, HasRows /*vouched*/)
      : Base{view}, row_base_{this->template biased_base<true>()} {}

  T* row_base_;
};

}  // namespace muda_like::detail
