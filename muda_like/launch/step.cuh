#pragma once
#include <concepts>
#include <functional>

#include "muda_like/stream/synchronous.hpp"

namespace muda_like {
namespace detail {

/// True for a `Kernel`, which is a launch that is about to happen and not a step.
template <class S>
inline constexpr bool is_kernel = false;

/// Stops the build with advice if `S` is a device lambda or a `Kernel`, which look like steps.
template <class S>
consteval bool is_not_mistaken_for_a_step() {
#ifdef __NVCC__
  static_assert(!__nv_is_extended_device_lambda_closure_type(S),
                "a __device__ lambda is not a step: put it in Once or ParallelFor");
#endif
  static_assert(!is_kernel<S>,
                "a Kernel is not a step: wrap the launch in a lambda, as in [=](StreamView s) { "
                "Kernel{grid, block, s, f}(arguments); }");
  return !is_kernel<S>;
}

/// True for the steps that a kernel can launch. Each of them specializes it in its own file.
template <class S>
inline constexpr bool runs_from_kernels = false;

template <class... S>
concept FromKernels = (runs_from_kernels<std::remove_cvref_t<S>> && ...);

}  // namespace detail

/// A step is anything that the host can call with a `StreamView` to enqueue work on that stream.
/// That is all that a stream and a `Graph` need. For `Fuse` and `on_host` it also needs `fused()`,
/// which engine/part.cuh describes.
template <class S>
concept Step = detail::is_not_mistaken_for_a_step<std::remove_cvref_t<S>>() &&
               requires(S& step, StreamView stream) { step(stream); };

/// Holds any copyable step, so that steps of different types can share a container or cross an
/// interface that is not a template. Give a `Graph` as `std::cref(graph)`. It cannot be fused or
/// launched from a kernel, and running an empty one throws.
using AnyStep = std::function<void(StreamView)>;

}  // namespace muda_like
