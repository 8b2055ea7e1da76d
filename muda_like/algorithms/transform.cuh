#pragma once
#include <cub/version.cuh>
#include <cuda/std/tuple>
#if CUB_VERSION >= 200800
#include <cub/device/device_transform.cuh>
#else
#include <cub/device/device_for.cuh>
#endif

#include "muda_like/algorithms/algorithm.cuh"

namespace muda_like {
namespace detail {

/// A parameter that takes a view or owner of any rank, as its elements in a row.
template <class T>
struct Flat {
  template <Viewable From>
  Flat(From&& from) : elements{detail::flat(std::forward<From>(from))} {}

  View<T> elements;
};

/// One element of a transform. It serves a count in device memory, and the CUB of CUDA 12.8, which
/// has only a plain loop.
template <class F, class Out, class... In>
struct TransformOne {
  __device__ void operator()(std::int64_t i) const {
    cuda::std::apply([&](const In*... from) { out[i] = f(from[i]...); }, in);
  }

  CubBody<Out, F> f;
  Out* out;
  cuda::std::tuple<const In*...> in;
};

template <class F, class Out, class... In>
struct TransformCall {
  [[nodiscard]] std::int64_t size() const { return out.size(); }
  void require_gpu_memory(const Where& site) const {
    std::apply([&](View<const In>... views) { detail::require_for_gpu(site, out, views...); }, in);
  }

  auto on_host(std::int64_t length, const Workers& workers) const {
    const auto run = [&](Out* to, const In*... from) {
      workers.for_runs(length, Sharing::fixed, 1, [&](std::int64_t first, std::int64_t past) {
        for (std::int64_t i = first; i < past; ++i) to[i] = Out(HostThreads::call(f, from[i]...));
      });
    };
    std::apply([&](View<const In>... views) { run(reachable_data(out), reachable_data(views)...); },
               in);
  }

  /// Returns the work as the body of a loop, which needs no size classes.
  [[nodiscard]] TransformOne<F, Out, In...> body() const {
    const auto addresses = [](View<const In>... views) {
      return cuda::std::tuple<const In*...>{views.data()...};
    };
    return {CubBody<Out, F>{f}, out.data(), std::apply(addresses, in)};
  }

  cudaError_t operator()(void* scratch, std::size_t& /*bytes*/, cudaStream_t stream,
                         std::int64_t length, WholeLength /*n*/) const {
    if (scratch == nullptr) return cudaSuccess;
    const auto one = body();
#if CUB_VERSION >= 200800
    return cub::DeviceTransform::Transform(one.in, one.out, length, one.f, stream);
#else
    return cub::DeviceFor::Bulk(length, one, stream);
#endif
  }

  F f;
  View<Out> out;
  std::tuple<View<const In>...> in;
};

}  // namespace detail

/// A step that sets `out(i) = f(in(i)...)` for each element. `out` may be one of the inputs. Making
/// it throws if the sizes differ or `out` overlaps an input in any other way.
template <detail::Body F, class Out, class... In>
struct [[nodiscard]] Transform : detail::Algorithm<detail::TransformCall<F, Out, In...>> {
  [[nodiscard]] Transform(detail::BodyArgument<F> f, detail::Flat<Out> out,
                          detail::Flat<const In>... in, detail::Where where = {})
      : Transform::Algorithm{
            {detail::body_of(f),
             out.elements,
             {detail::InputOutput<In, Out>{in.elements, out.elements, detail::InPlace::yes,
                                           where.of_step("Transform")}
                  .in...}},
            where.of_step("Transform")} {}
};

template <class F, detail::Viewable To, detail::Viewable... From>
Transform(F, To&&, From&&...) -> Transform<F, detail::ElementOf<To>, detail::ValueOf<From>...>;

}  // namespace muda_like
