#pragma once
#include "muda_like/memory/extent.cuh"
#include "muda_like/memory/view_name.cuh"

namespace muda_like {
namespace detail {

/// A type that owns memory and gives a view of it, such as `DeviceBuffer`, or a reference to one.
template <class T>
concept Owner = requires(std::remove_reference_t<T>& owner) { owner.view(); } &&
                !std::is_copy_constructible_v<std::remove_cvref_t<T>>;

/// Follows a failed check, and tells the compiler that later code runs only if the check has
/// passed. That keeps checks cheap, although the report itself must look as if it returns.
__host__ __device__ __forceinline__ void stop() {
#ifdef __CUDA_ARCH__
  asm volatile("exit;");
  __builtin_unreachable();
#endif
}

/// Throws on the host for a view of a device owner, whose elements the host cannot reach.
__host__ __device__ inline void require_reachable([[maybe_unused]] ViewName name) {
#ifndef __CUDA_ARCH__
  if ((name.word & ViewName::device_bit) == 0) return;
  trap_or_throw(
      {}, {" is of device memory, which the host cannot index; use to_host, get or data()", 0, 0, 0,
           name.text()});
#endif
}

/// Reports a bad index. It is not inlined, so a check costs its caller one comparison and no
/// registers.
__host__ __device__ __noinline__ inline void out_of_bounds(ViewName name, int axis,
                                                           std::int64_t index, std::int64_t size) {
  trap_or_throw({{}, "", 0},
                {": index %lld is outside size %lld on axis %lld", index, size, axis, name.text()});
}

}  // namespace detail

/// A dense array that someone else owns, with the first index fastest in memory. Pass and capture
/// it by value. With `MUDA_LIKE_CHECKS`, an index out of bounds throws on the host; in a kernel it
/// traps, and the next `synchronize` throws a fatal `Error`. So does indexing a device owner's view
/// on the host.
template <class T, int Rank = 1>
  requires std::is_object_v<T>
class View {
 public:
  using element_type = T;

  /// Makes a view with no elements.
  __host__ __device__ View() : data_{nullptr}, extent_{zeros(std::make_index_sequence<Rank>{})} {}
  /// Makes a view of the elements at `data`. A negative or overflowing size is an error in every
  /// build.
  __host__ __device__ View(T* data, Extent<Rank> extent, detail::ViewName name = {},
                           detail::Where where = {})
      : data_{data}, name_{name}, extent_{extent} {
    if (const detail::Message problem = detail::problem_with(extent); problem.pattern)
      detail::trap_or_throw(where, problem);
  }
  __host__ __device__ View(T* data, std::integral auto size, detail::Where where = {})
    requires(Rank == 1)
      : View{data, Extent{size}, {}, where} {}
  /// Makes a view of the one element at `data`.
  __host__ __device__ explicit View(T* data)
    requires(Rank == 0)
      : data_{data}, extent_{} {}

  /// `View<T>` converts to `View<const T>`.
  template <class U>
    requires std::same_as<const U, T> && (!std::same_as<U, T>)
  __host__ __device__ View(View<U, Rank> other)
      : data_{other.data_}, name_{other.name_}, extent_{other.extent_} {}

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
    const std::int64_t at[] = {static_cast<std::int64_t>(index)..., 0};
    [[maybe_unused]] constexpr bool narrow = ((sizeof(I) <= 4 && std::is_signed_v<I>) && ...);
    std::int64_t offset = 0;
    for (int axis = Rank - 1; axis >= 0; --axis) {
#if MUDA_LIKE_CHECKS
      // As an unsigned number a negative index is huge, so one comparison covers both ends. In 32
      // bits that takes one instruction instead of three.
      using Unsigned = std::conditional_t<narrow, std::uint32_t, std::uint64_t>;
      const std::int64_t bound = narrow ? detail::min_of(extent_[axis], 1LL << 31) : extent_[axis];
      if (static_cast<Unsigned>(at[axis]) >= static_cast<Unsigned>(bound)) [[unlikely]] {
        detail::out_of_bounds(name_, axis, at[axis], extent_[axis]);
        detail::stop();
      }
#endif
      offset = offset * extent_[axis] + at[axis];
    }
#if MUDA_LIKE_CHECKS
    detail::require_reachable(name_);
#endif
    return data_[offset];
  }

  /// Returns the element of a view of rank 0.
  __host__ __device__ T& operator*() const
    requires(Rank == 0)
  {
#if MUDA_LIKE_CHECKS
    if (data_ == nullptr) detail::out_of_bounds(name_, 0, 0, 0);
    detail::require_reachable(name_);
#endif
    return *data_;
  }
  __host__ __device__ T* operator->() const
    requires(Rank == 0)
  {
    return &**this;
  }

  /// Returns the address of the first element.
  [[nodiscard]] __host__ __device__ T* data() const { return data_; }
  /// Returns the number of elements.
  [[nodiscard]] __host__ __device__ std::int64_t size() const { return extent_.size(); }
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
    return part;
  }

 private:
  template <class U, int>
    requires std::is_object_v<U>
  friend class View;

  template <std::size_t... axis>
  __host__ __device__ static Extent<Rank> zeros(std::index_sequence<axis...> /*axes*/) {
    return Extent<Rank>{0 * axis...};
  }

  T* data_;
  detail::ViewName name_;  // It must follow `data_`, for `look_for_host_views`.
  Extent<Rank> extent_;
};

template <class T>
View(T*, std::integral auto) -> View<T>;

namespace detail {

template <class T>
inline constexpr bool is_view = false;
template <class T, int Rank>
inline constexpr bool is_view<View<T, Rank>> = true;

/// A view, or an owner whose `view()` is a `View`.
template <class T>
concept Viewable =
    is_view<std::remove_cvref_t<T>> || (Owner<T> && is_view<decltype(std::declval<T&>().view())>);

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
  return {view.data(), view.size()};
}

/// Returns true if the two views share any memory.
template <class A, class B>
bool overlap(View<A> a, View<B> b) {
  const auto at = [](const void* address) { return reinterpret_cast<std::uintptr_t>(address); };
  return at(a.data()) < at(b.data() + b.size()) && at(b.data()) < at(a.data() + a.size());
}

}  // namespace detail
}  // namespace muda_like
