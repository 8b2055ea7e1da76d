#pragma once
#include "muda_like/view/row_view.cuh"

namespace muda_like {
namespace detail {

/// What a dense view of several axes works out beforehand. It all follows from the extent, but a
/// kernel would spend time and registers on it.
template <int Rank>
struct Pitches {
  std::int64_t bytes[Rank - 1];  ///< The strides of the axes after the first.
  std::uint32_t reach[Rank];     ///< The number of valid `int` indices along each axis.
};
template <int Rank>
  requires(Rank < 2)
struct Pitches<Rank> {};

}  // namespace detail

/// A dense array that someone else owns, with the first index fastest in memory. Pass and capture
/// it by value. With `MUDA_LIKE_CHECKS`, an index out of bounds throws on the host; in a kernel it
/// traps, and the next `synchronize` throws a fatal `Error`. Indexing a device owner's view on
/// the host prints a warning, and inside `on_host` it throws.
template <class T, int Rank>
  requires std::is_object_v<T>
class View : detail::Pitches<Rank>, public detail::bases::ViewBase<View<T, Rank>, T> {
  using Base = detail::bases::ViewBase<View, T>;
  using Base::data_;
  using Base::name_;

 public:
  /// Makes a view with no elements.
  __host__ __device__ View()
      : detail::Pitches<Rank>{},
        Base{nullptr, {}},
        extent_{detail::extent_of<Rank>([](int) { return 0; })} {}
  /// Makes a view of the elements at `data`. A negative or overflowing size, or an address that is
  /// not aligned for `T`, is an error in every build.
  __host__ __device__ View(T* data, Extent<Rank> extent, detail::ViewName name = {},
                           detail::Where where = {})
      : Base{data, name}, extent_{extent} {
    detail::refuse(detail::problem_with(extent), where);
    if (size() != 0) this->require_aligned(where);
    if constexpr (Rank > 1) {
      std::uint64_t product = sizeof(T);
      for (int axis = 0; axis < Rank - 1; ++axis) {
        product *= static_cast<std::uint64_t>(extent[axis]);
        this->bytes[axis] = static_cast<std::int64_t>(product);
      }
      for (int axis = 0; axis < Rank; ++axis) this->reach[axis] = reach_of(axis);
    }
  }
  __host__ __device__ View(T* data, std::integral auto size, detail::Where where = {})
    requires(Rank == 1)
      : View{data, Extent{size}, {}, where} {}
  /// Makes a view of the one element at `data`.
  __host__ __device__ explicit View(T* data)
    requires(Rank == 0)
      : Base{data, {}}, extent_{} {
    this->require_aligned({{}, "", 0});
  }

  /// `View<T>` converts to `View<const T>`.
  template <class U>
    requires std::same_as<const U, T> && (!std::same_as<U, T>)
  __host__ __device__ View(View<U, Rank> other)
      : detail::Pitches<Rank>{other}, Base{other.data(), name_of(other)}, extent_{other.extent_} {}

  /// An owner converts to its view. A temporary owner does not compile.
  template <detail::Owner O>
    requires std::convertible_to<decltype(std::declval<O&>().view()), View>
  View(O&& owner) : View{owner.view()} {
    static_assert(std::is_lvalue_reference_v<O>,
                  "a temporary owner dies before its view or handle is used");
  }

  /// Returns the element at these integer indices, one for each axis.
  template <class... I>
    requires(sizeof...(I) == Rank)
  __host__ __device__ T& operator()(I... index) const {
    static_assert((std::integral<I> && ...), "an index must be an integer");
    if constexpr (Rank == 0) {
      return **this;
    } else {
      std::int64_t offsets[Rank];
      find_offsets<0>(offsets, index...);
      return *detail::add_offsets<true>(data_, offsets, std::make_integer_sequence<int, Rank>{});
    }
  }

  /// Returns the element of a view of rank 0.
  __host__ __device__ T& operator*() const
    requires(Rank == 0)
  {
#if MUDA_LIKE_CHECKS
    if (data_ == nullptr) detail::out_of_bounds(name_, 0, 0, 0, 0);
#ifdef __CUDA_ARCH__
    detail::require_reachable(name_);
#endif
    detail::check_reachable(name_);
#endif
    return *data_;
  }
  __host__ __device__ T* operator->() const
    requires(Rank == 0)
  {
    return &**this;
  }

  /// Returns the number of elements.
  [[nodiscard]] __host__ __device__ std::int64_t size() const {
    return Rank == 0 && data_ == nullptr ? 0 : extent_.size();
  }
  /// Returns the size along each axis.
  [[nodiscard]] __host__ __device__ Extent<Rank> extent() const { return extent_; }

  /// Returns the `count` positions from `first` along the last axis. A range that is not inside the
  /// view is an error in every build.
  [[nodiscard]] __host__ __device__ View subview(std::integral auto first, std::integral auto count,
                                                 detail::Where where = {}) const
    requires(Rank > 0)
  {
    const auto from = static_cast<std::int64_t>(first);
    const auto length = static_cast<std::int64_t>(count);
    const std::int64_t last = extent_[Rank - 1];
    if (from < 0 || length < 0 || length > last - from) {
      detail::trap_or_throw(where, {": a subview of %lld from %lld is outside size %lld", length,
                                    from, last, name_.text()});
    }
    View part = *this;
    part.extent_.sizes[Rank - 1] = from;
    part.data_ += part.size();
    part.extent_.sizes[Rank - 1] = length;
    if constexpr (Rank > 1) part.reach[Rank - 1] = part.reach_of(Rank - 1);
    return part;
  }

  /// Returns the valid indices, which start at 0.
  [[nodiscard]] __host__ __device__ auto region() const
    requires(Rank > 0)
  {
    return Region<Rank>{extent_};
  }
  /// Returns a view of the same elements, of which the first has these indices. It is a kind of
  /// `StridedView` that is a little faster as long as it is held as `auto`.
  template <class... I>
    requires(Rank > 0 && sizeof...(I) == Rank)
  [[nodiscard]] __host__ __device__ auto with_origin(I... index) const {
    return detail::RowView<T, Rank>{*this}.with_origin(index...);
  }
  /// Returns the elements in `part`, with indices that start at 0, as the kind of view that
  /// `with_origin` gives. A region that has a point outside this view is an error in every build.
  [[nodiscard]] __host__ __device__ auto slice(Region<Rank == 0 ? 1 : Rank> part,
                                               detail::Where where = {}) const
    requires(Rank > 0)
  {
    return detail::RowView<T, Rank>{*this}.slice(part, where);
  }
  /// Returns a view of the one element at these indices, which are checked in every build. The host
  /// can call it for device memory too.
  template <class... I>
    requires(1 + sizeof...(I) == Rank)
  [[nodiscard]] __host__ __device__ View<T, 0> element(detail::FirstIndex first,
                                                       I... others) const {
    return StridedView<T, Rank>{*this}.element(first, others...);
  }

 private:
  template <class U, int>
    requires std::is_object_v<U>
  friend class View;
  template <class U, int R>
    requires std::is_object_v<U> && (R > 0)
  friend class StridedView;

  /// Checks these indices, of which the first is for `axis`, and finds their offsets for
  /// `add_offsets`. Starting from the last axis takes fewer registers.
  template <int axis, class I, class... Later>
  __host__ __device__ __forceinline__ void find_offsets(std::int64_t* offsets, I index,
                                                        Later... later) const {
    if constexpr (sizeof...(Later) > 0) find_offsets<axis + 1>(offsets, later...);
    using Unsigned = detail::PositionFor<I>;
    const auto position = static_cast<Unsigned>(index);
    auto bound = static_cast<Unsigned>(detail::fits_int<I> ? reach_of(axis) : extent_[axis]);
    if constexpr (Rank > 1 && detail::fits_int<I>) bound = this->reach[axis];
    detail::check_index<axis>(position, bound, 0, name_, {0, extent_[axis]});
    offsets[axis] = axis == 0 ? static_cast<std::int64_t>(index)
                              : static_cast<std::int64_t>(position) * pitch(axis);
  }

  [[nodiscard]] __host__ __device__ std::uint32_t reach_of(int axis) const {
    return static_cast<std::uint32_t>(detail::min_of(extent_[axis], 1LL << 31));
  }

  /// Returns the stride of an axis in bytes.
  [[nodiscard]] __host__ __device__ std::int64_t pitch([[maybe_unused]] int axis) const {
    if constexpr (Rank > 1) {
      if (axis > 0) return this->bytes[axis - 1];
    }
    return sizeof(T);
  }

  Extent<Rank> extent_;
};

template <class T>
View(T*, std::integral auto) -> View<T>;

namespace detail {

template <class T>
inline constexpr bool is_view = false;
template <class T, int Rank>
inline constexpr bool is_view<View<T, Rank>> = true;

template <class T>
inline constexpr bool is_strided = false;
template <class T, int Rank>
inline constexpr bool is_strided<StridedView<T, Rank>> = true;
template <class T, int Rank>
inline constexpr bool is_strided<RowView<T, Rank>> = true;

/// A dense view, or an owner whose `view()` is a `View`.
template <class T>
concept Viewable =
    is_view<std::remove_cvref_t<T>> || (Owner<T> && is_view<decltype(std::declval<T&>().view())>);

/// That, or a strided view.
template <class T>
concept AnyView = Viewable<T> || is_strided<std::remove_cvref_t<T>>;

/// Returns the view of an owner, and passes anything else through.
#pragma nv_exec_check_disable
template <class T>
__host__ __device__ decltype(auto) view_of(T&& thing) {
  if constexpr (Owner<T>) {
    static_assert(std::is_lvalue_reference_v<T>,
                  "a temporary owner dies before its view or handle is used");
    return thing.view();
  } else {
    return static_cast<T&&>(thing);
  }
}

template <class T>
using ViewOf = std::decay_t<decltype(view_of(std::declval<T>()))>;

template <Viewable T>
using ElementOf = typename ViewOf<T>::element_type;

/// Returns all the elements of a view or owner as a view of rank 1.
template <Viewable T>
View<ElementOf<T>> flat(T&& thing) {
  const auto view = detail::view_of(std::forward<T>(thing));
  return {view.data(), Extent{view.size()}, name_of(view)};
}

/// Returns the address of a view's elements for a step to use. On the host it throws, in every
/// build, for device memory. That can cost a call to CUDA, so a step asks once and not for each
/// item.
template <class V>
__host__ __device__ auto* reachable_data(const V& view) {
#ifndef __CUDA_ARCH__
  if (view.size() != 0) require_host_memory(view.data(), name_of(view));
#endif
  return view.data();
}

/// Returns true if the two views share any memory.
template <class A, class B>
bool overlap(View<A> a, View<B> b) {
  const auto at = [](const void* address) { return reinterpret_cast<std::uintptr_t>(address); };
  return at(a.data()) < at(b.data() + b.size()) && at(b.data()) < at(a.data() + a.size());
}

}  // namespace detail
}  // namespace muda_like
