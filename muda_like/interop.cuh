// This header gives conversions to and from libcu++, a Thrust policy, and everything in
// muda_like.cuh.
#pragma once
#include <thrust/system/cuda/execution_policy.h>

#include <cuda/std/mdspan>
#include <cuda/std/span>
#if __has_include(<cuda/stream>)  // From CCCL 3.2 the older header is deprecated.
#include <cuda/stream>
#else
#include <cuda/stream_ref>
#endif

#include "muda_like/muda_like.cuh"

namespace muda_like {
namespace detail {

/// Gives Thrust its temporary storage as scratch memory.
class ThrustAllocator {
 public:
  using value_type = char;

  ThrustAllocator(StreamView stream, Where where) : stream_{stream}, where_{where} {}

  char* allocate(std::size_t bytes) {
    const EnqueueScope scope{stream_, "a Thrust call", where_};
    last_ = take_lease(bytes, Use::scratch, stream_, where_);
    return static_cast<char*>(last_.address);
  }
  void deallocate(char* address, std::size_t /*bytes*/) noexcept {
    last_.address = address;
    end_lease(last_);
  }

 private:
  StreamView stream_;
  Where where_;
  Lease last_;  // All the leases of one Thrust call differ only in their addresses.
};

}  // namespace detail

/// Returns an execution policy that runs a Thrust algorithm on `stream`, with scratch memory in
/// stream order and no wait at its end. Throws on a sentinel, and on a stream that a recording
/// would miss.
[[nodiscard]] inline auto thrust_policy(StreamView stream, detail::Where where = {}) {
  const detail::EnqueueScope scope{stream, "a Thrust call", where};
  return thrust::cuda::par_nosync(detail::ThrustAllocator{stream, where}).on(stream);
}

/// Returns the same stream as a `cuda::stream_ref`.
[[nodiscard]] inline cuda::stream_ref to_stream_ref(StreamView stream) { return {stream.get()}; }

/// Returns the same stream as a `StreamView`.
[[nodiscard]] inline StreamView to_view(cuda::stream_ref stream, detail::Where where = {}) {
  return {stream.get(), where};
}

/// Returns the same elements as a `cuda::std::span`.
template <class T>
[[nodiscard]] __host__ __device__ cuda::std::span<T> to_span(View<T> view) {
  return {view.data(), static_cast<std::size_t>(view.size())};
}

/// Returns the same elements as a `View`.
template <class T, std::size_t n>
[[nodiscard]] __host__ __device__ View<T> to_view(cuda::std::span<T, n> span) {
  return {span.data(), span.size()};
}

/// Returns the same elements as an `mdspan` that takes the same indices, which makes it
/// `layout_left`.
template <class T, int Rank>
[[nodiscard]] __host__ __device__ auto to_mdspan(View<T, Rank> view) {
  using Extents = cuda::std::dextents<std::int64_t, Rank>;
  cuda::std::array<std::int64_t, Rank> sizes{};
  for (int axis = 0; axis < Rank; ++axis)
    sizes[static_cast<std::size_t>(axis)] = view.extent()[axis];
  return cuda::std::mdspan<T, Extents, cuda::std::layout_left>{view.data(), Extents{sizes}};
}

/// Returns the same elements as a `View`. The axes of a `layout_right` mdspan are reversed, so that
/// `m(y, x)` is `v(x, y)`.
template <class T, class Extents, class Layout>
  requires std::same_as<Layout, cuda::std::layout_left> ||
           std::same_as<Layout, cuda::std::layout_right>
[[nodiscard]] __host__ __device__ auto to_view(cuda::std::mdspan<T, Extents, Layout> span) {
  constexpr int rank = Extents::rank();
  const auto size_of = [&](int axis) {
    const int from = std::same_as<Layout, cuda::std::layout_left> ? axis : rank - 1 - axis;
    return span.extent(static_cast<std::size_t>(from));
  };
  return View<T, rank>{span.data_handle(), detail::extent_of<rank>(size_of)};
}

/// Returns the same elements as a `layout_stride` mdspan, whose indices start at 0 whatever the
/// view's origin is. That layout does not allow a stride of 0, so one is an error.
template <class T, int Rank>
[[nodiscard]] __host__ __device__ auto to_mdspan(const StridedView<T, Rank>& view,
                                                 detail::Where where = {}) {
  using Extents = cuda::std::dextents<std::int64_t, Rank>;
  cuda::std::array<std::int64_t, Rank> sizes{};
  cuda::std::array<std::int64_t, Rank> strides{};
  for (int axis = 0; axis < Rank; ++axis) {
    const std::int64_t size = sizes[static_cast<std::size_t>(axis)] = view.extent()[axis];
    if (view.stride(axis) == 0 && size > 1 && view.size() > 0) {
      detail::trap_or_throw(where, {"an mdspan cannot have the stride 0 of axis %lld", axis});
    }
    strides[static_cast<std::size_t>(axis)] = detail::clamp(view.stride(axis), 1, INT64_MAX);
  }
  return cuda::std::mdspan<T, Extents, cuda::std::layout_stride>{view.data(),
                                                                 {Extents{sizes}, strides}};
}

/// Returns the same elements as a `StridedView` that takes the same indices.
template <class T, class Extents>
[[nodiscard]] __host__ __device__ auto to_view(
    cuda::std::mdspan<T, Extents, cuda::std::layout_stride> span, detail::Where where = {}) {
  constexpr int rank = Extents::rank();
  return StridedView<T, rank>{span.data_handle(), detail::extent_of<rank>([&](int axis) {
                                return span.extent(static_cast<std::size_t>(axis));
                              }),
                              detail::extent_of<rank>([&](int axis) {
                                return span.stride(static_cast<std::size_t>(axis));
                              }),
                              where};
}

}  // namespace muda_like
