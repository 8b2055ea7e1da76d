#pragma once
#include "muda_like/launch/kernel.cuh"

namespace muda_like {
namespace detail {

/// Returns a string that holds the name of the kernel `f`. Errors use it in place of a file and
/// line, because a function that takes a pack of arguments cannot also take its call site.
template <auto f>
__host__ __device__ const char* signature_naming() {
  return __PRETTY_FUNCTION__;
}

#pragma nv_exec_check_disable
template <auto grid, auto block, auto f, bool per_thread, class S, class... A>
__host__ __device__ Chain launch_fixed(const S& stream, A&&... arguments) {
  static_assert(Dims{block}.is_block(), "a block has 1 to 1024 threads, and at most 64 along z");
  static_assert(Dims{grid}.is_grid(), "a grid is 0 to 2147483647 x 65535 x 65535 blocks");
  const Where where{{}, signature_naming<f>(), 0, per_thread, nullptr};
  return Kernel{grid, block, StreamView{stream, where}, f, where}(static_cast<A&&>(arguments)...);
}

}  // namespace detail

namespace fixed {

/// Launches `f` as `muda_like::Kernel` does, and throws the same, but checks the shape at compile
/// time. `grid` and `block` are integers or `dim3`s, and `stream` is a sentinel or
/// `Stream::Default{}`.
template <auto grid, auto block, auto stream, auto f, class... A,
          bool per_thread = detail::per_thread_unit>
  requires std::convertible_to<decltype(stream), StreamView>
__host__ __device__ Chain Kernel(A&&... arguments) {
  return detail::launch_fixed<grid, block, f, per_thread>(decltype(stream){},
                                                          static_cast<A&&>(arguments)...);
}

/// Does the same, from the host only, on a `Stream` that has static storage duration.
template <auto grid, auto block, Stream& stream, auto f, class... A>
Chain Kernel(A&&... arguments) {
  return detail::launch_fixed<grid, block, f, false>(stream, static_cast<A&&>(arguments)...);
}

}  // namespace fixed
}  // namespace muda_like
