#pragma once
#include "muda_like/view/view_base.cuh"

namespace muda_like {

template <class T, int Rank = 1>
  requires std::is_object_v<T>
class View;

namespace detail {

/// A type that owns memory and gives a view of it, such as `DeviceBuffer`, or a reference to one.
template <class T>
concept Owner = requires(std::remove_reference_t<T>& owner) { owner.view(); } &&
                !std::is_copy_constructible_v<std::remove_cvref_t<T>>;

/// A `U` that a view of `T` can refer to: the same type, or that type before `const` is added.
template <class U, class T>
concept ViewedAs = std::same_as<U, T> || std::same_as<const U, T>;

}  // namespace detail

/// An array that someone else owns, with a stride and an origin on each axis. The origin is the
/// index of the first element. It is passed, captured and checked as a `View` is.
template <class T, int Rank = 1>
  requires std::is_object_v<T> && (Rank > 0)
class StridedView : public detail::bases::ViewBase<StridedView<T, Rank>, T> {
  using Base = detail::bases::ViewBase<StridedView, T>;

 public:
  /// Makes a view with no elements.
  __host__ __device__ StridedView() : StridedView{View<T, Rank>{}} {}
  /// Makes a view of the elements at `data`, which are `strides` elements apart along each axis:
  /// `StridedView{data, Extent{nx, ny}, {1, pitch}}`. A stride of 0 repeats an element. A negative
  /// size or stride, offsets that overflow and an address that is not aligned for `T` are errors in
  /// every build. A stride that no two elements are apart by, as on an axis of size 1, may be
  /// anything.
  __host__ __device__ StridedView(T* data, Extent<Rank> extent,
                                  std::type_identity_t<detail::PerAxis<Rank>> strides,
                                  detail::Where where = {})
      : Base{data, {}}, region_{extent}, strides_{strides} {
    detail::refuse(detail::problem_with(extent), where);
    if (size() != 0) this->require_aligned(where);
    constexpr std::int64_t longest = INT64_MAX / element_bytes;
    std::int64_t room = longest;
    for (int axis = 0; axis < Rank; ++axis) {
      const std::int64_t stride = strides[axis];
      const std::int64_t steps = extent[axis] - 1;
      if (steps == 0 || size() == 0) {
        strides_.sizes[axis] = stride >= 0 && stride <= longest ? stride * element_bytes : 0;
        continue;
      }
      if (stride < 0) {
        detail::trap_or_throw(where, {"the stride %lld on axis %lld is negative", stride, axis});
      }
      if (stride > room / steps) {
        detail::trap_or_throw(where, {"the stride %lld on axis %lld of size %lld overflows 64 bits",
                                      stride, axis, extent[axis]});
      }
      room -= stride * steps;
      strides_.sizes[axis] *= element_bytes;
    }
    anchor();
  }

  /// A `View` converts to a strided view with the same indices.
  template <detail::ViewedAs<T> U>
  __host__ __device__ StridedView(View<U, Rank> dense)
      : StridedView{dense.data(), name_of(dense), dense.extent_,
                    detail::extent_of<Rank>([&](int axis) { return dense.pitch(axis); })} {}
  /// `StridedView<T>` converts to `StridedView<const T>`.
  template <detail::ViewedAs<T> U>
    requires(!std::same_as<U, T>)
  __host__ __device__ StridedView(const StridedView<U, Rank>& other)
      : StridedView{other.data(), name_of(other), other.region_, other.strides_} {}
  /// An owner converts to its view. A temporary owner does not compile.
  template <detail::Owner O>
    requires std::convertible_to<O, View<T, Rank>>
  StridedView(O&& owner) : StridedView{View<T, Rank>{static_cast<O&&>(owner)}} {}

  /// Returns the element at these integer indices, one for each axis.
  template <class... I>
    requires(sizeof...(I) == Rank)
  __host__ __device__ T& operator()(I... index) const {
    static_assert((std::integral<I> && ...), "an index must be an integer");
    if constexpr ((detail::fits_int<I> && ...)) {
      return *address<false>(base_, static_cast<int>(index)...);
    } else {
      return *detail::advance(data_, offset<0>(static_cast<std::int64_t>(index)...));
    }
  }

  /// Returns the number of elements.
  [[nodiscard]] __host__ __device__ std::int64_t size() const { return region_.size(); }
  /// Returns the size along each axis.
  [[nodiscard]] __host__ __device__ Extent<Rank> extent() const { return region_.extent(); }
  /// Returns the valid indices.
  [[nodiscard]] __host__ __device__ Region<Rank> region() const { return region_; }
  /// Returns how many elements lie between neighbours along an axis.
  [[nodiscard]] __host__ __device__ std::int64_t stride(int axis) const {
    return strides_[axis] / element_bytes;
  }

  /// Returns a view of the same elements, of which the first has these indices.
  template <class... I>
    requires(sizeof...(I) == Rank)
  [[nodiscard]] __host__ __device__ StridedView with_origin(I... index) const {
    const detail::PerAxis<Rank> origin{index...};
    const auto bounds = [&](int axis) {
      const std::int64_t n = region_.hi(axis) - region_.lo(axis);
      if (origin[axis] > INT64_MAX - n) {
        detail::trap_or_throw({}, {": the origin %lld on axis %lld of size %lld overflows 64 bits",
                                   origin[axis], axis, n, name_.text()});
      }
      return detail::Bounds{origin[axis], origin[axis] + n};
    };
    return {data_, name_, detail::region_of<Rank>(bounds), strides_};
  }

  /// Returns the elements in `part`, with indices that start at 0. A region that has a point
  /// outside this view is an error in every build.
  [[nodiscard]] __host__ __device__ StridedView slice(Region<Rank> part,
                                                      detail::Where where = {}) const {
    detail::refuse(detail::problem_with(part), where);
    std::int64_t offset = 0;
    for (int axis = 0; axis < Rank && part.size() != 0; ++axis) {
      if (part.lo(axis) < region_.lo(axis) || part.hi(axis) > region_.hi(axis)) {
        detail::trap_or_throw(where,
                              {": the slice [%lld, %lld) is outside [%lld, %lld)", part.lo(axis),
                               part.hi(axis), region_.lo(axis), name_.text(), region_.hi(axis)});
      }
      offset += (part.lo(axis) - region_.lo(axis)) * strides_[axis];
    }
    return {detail::advance(data_, offset), name_, part.extent(), strides_};
  }

  /// Returns a view of the one element at these indices, which are checked in every build. The host
  /// can call it for device memory too.
  template <class... I>
    requires(1 + sizeof...(I) == Rank)
  [[nodiscard]] __host__ __device__ View<T, 0> element(detail::FirstIndex first,
                                                       I... others) const {
    const detail::PerAxis<Rank> at{first.value, others...};
    std::int64_t offset = 0;
    for (int axis = 0; axis < Rank; ++axis) {
      if (at[axis] < region_.lo(axis) || at[axis] >= region_.hi(axis)) {
        detail::trap_or_throw(first.where, detail::outside(name_, axis, at[axis], region_.lo(axis),
                                                           region_.hi(axis)));
      }
      offset += (at[axis] - region_.lo(axis)) * strides_[axis];
    }
    return {detail::advance(data_, offset), Extent{}, name_};
  }

 protected:
  template <class U, int R>
    requires std::is_object_v<U> && (R > 0)
  friend class StridedView;
  using Base::data_;
  using Base::name_;

  static constexpr auto element_bytes = static_cast<std::int64_t>(sizeof(T));

  __host__ __device__ StridedView(T* data, detail::ViewName name, Region<Rank> region,
                                  Extent<Rank> byte_strides)
      : Base{data, name}, region_{region}, strides_{byte_strides} {
    anchor();
  }

  /// Returns the offset in bytes of these indices, of which the first is for `axis`.
  template <int axis, class... Later>
  __host__ __device__ __forceinline__ std::int64_t offset(std::int64_t index,
                                                          Later... later) const {
    const detail::Bounds bounds{region_.lo(axis), region_.hi(axis)};
    const auto position = static_cast<std::uint64_t>(index) - static_cast<std::uint64_t>(bounds.lo);
    detail::check_index<axis>(position, static_cast<std::uint64_t>(bounds.hi - bounds.lo),
                              bounds.lo, name_, bounds);
    std::int64_t bytes = static_cast<std::int64_t>(position) * strides_[axis];
    if constexpr (sizeof...(Later) > 0) bytes += offset<axis + 1>(later...);
    return bytes;
  }

  /// Adding this makes any `int` index unsigned, so that its product with a stride is cheap.
  static constexpr std::uint32_t bias = 1U << 31;

  /// Returns the address of the element whose indices are all the lowest `int`, except that with
  /// `unit_stride` the first is 0. So an origin costs an access nothing. The address may be far
  /// outside the view, and all sums with it are modulo 2^64.
  template <bool unit_stride>
  [[nodiscard]] __host__ __device__ T* biased_base() const {
    auto base = reinterpret_cast<std::uintptr_t>(data_);
    for (int axis = 0; axis < Rank; ++axis) {
      const auto lo = static_cast<std::uint64_t>(region_.lo(axis));
      base -= (lo + (unit_stride && axis == 0 ? 0 : bias)) * strides_[axis];
    }
#ifdef __CUDA_ARCH__
    asm("" : "+l"(base));  // The compiler would cut an address in shared memory to 32 bits.
#endif
    return reinterpret_cast<T*>(base);  // NOLINT(performance-no-int-to-ptr)
  }

  /// Returns the address for these `int` indices. It counts from the result of `biased_base`.
  template <bool unit_stride, class... I>
  __host__ __device__ __forceinline__ T* address(T* base, I... index) const {
    std::int64_t offsets[Rank];
    find_offsets<0, unit_stride>(offsets, index...);
#ifdef __CUDA_ARCH__
    return detail::add_offsets<unit_stride>(base, offsets, std::make_integer_sequence<int, Rank>{});
#else
    auto bits = reinterpret_cast<std::uintptr_t>(base);  // On the host a pointer may not wrap.
    for (int axis = unit_stride ? 1 : 0; axis < Rank; ++axis)
      bits += static_cast<std::uintptr_t>(offsets[axis]);
    // A loop along a row is vectorized only if the compiler sees a pointer advance.
    // NOLINTNEXTLINE(performance-no-int-to-ptr)
    return reinterpret_cast<T*>(bits) + (unit_stride ? offsets[0] : 0);
#endif
  }

  /// Checks these indices, of which the first is for `axis`, and finds their offsets from that base
  /// for `add_offsets`.
  template <int axis, bool unit_stride, class... Later>
  __host__ __device__ __forceinline__ void find_offsets(std::int64_t* offsets, int index,
                                                        Later... later) const {
    if constexpr (sizeof...(Later) > 0) find_offsets<axis + 1, false>(offsets, later...);
    const auto bits = static_cast<std::uint32_t>(index);
    detail::check_index<axis>(bits - static_cast<std::uint32_t>(anchor_[axis]), reach_[axis],
                              anchor_[axis], name_, {region_.lo(axis), region_.hi(axis)});
    offsets[axis] = unit_stride
                        ? index
                        : static_cast<std::int64_t>(std::uint64_t{bits + bias} * strides_[axis]);
  }

  /// Works out the part of the view that `int` indices can reach, so that they need only 32-bit
  /// comparisons whatever the origin is.
  __host__ __device__ void anchor() {
    for (int axis = 0; axis < Rank; ++axis) {
      const std::int64_t first = detail::clamp(region_.lo(axis), INT32_MIN, 1LL << 31);
      const std::int64_t past = detail::clamp(region_.hi(axis), INT32_MIN, 1LL << 31);
      anchor_[axis] = static_cast<std::int32_t>(first);
      reach_[axis] = static_cast<std::uint32_t>(detail::min_of(past - first, UINT32_MAX));
    }
    base_ = biased_base<false>();
  }

  Region<Rank> region_;
  Extent<Rank> strides_;         // These are in bytes.
  std::int32_t anchor_[Rank]{};  // It is the first valid `int` index.
  std::uint32_t reach_[Rank]{};  // It is the number of valid `int` indices.
  T* base_ = nullptr;
};

template <class T, int Rank>
StridedView(View<T, Rank>) -> StridedView<T, Rank>;

}  // namespace muda_like
