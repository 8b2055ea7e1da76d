#pragma once
#include <cub/version.cuh>
#include <cuda/std/tuple>
#if CUB_VERSION >= 200800
#include <cub/device/device_transform.cuh>
#else
#include <cub/device/device_for.cuh>
#endif

#include "muda_like/algorithms/cub.cuh"

namespace muda_like {
namespace detail {

/// A parameter that takes a view or owner of any rank, as its elements in a row.
template <class T>
struct Flat {
  template <Viewable From>
  Flat(From&& from) : elements{detail::flat(std::forward<From>(from))} {}

  View<T> elements;
};

/// One element of a transform, for the CUB of CUDA 12.8, which has only a plain loop.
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
  cudaError_t operator()(void* scratch, std::size_t& /*bytes*/, cudaStream_t stream) const {
    if (scratch == nullptr) return cudaSuccess;
    const CubBody<Out, F> body{f};
#if CUB_VERSION >= 200800
    return cub::DeviceTransform::Transform(in, out.data(), out.size(), body, stream);
#else
    return cub::DeviceFor::Bulk(out.size(), TransformOne<F, Out, In...>{body, out.data(), in},
                                stream);
#endif
  }

  F f;
  View<Out> out;
  cuda::std::tuple<const In*...> in;
};

}  // namespace detail

/// A step that sets `out(i) = f(in(i)...)` for each element. `out` may be one of the inputs. Making
/// it throws if the sizes differ or `out` overlaps an input in any other way.
template <detail::Body F, class Out, class... In>
struct [[nodiscard]] Transform : Cub<detail::TransformCall<F, Out, In...>> {
  [[nodiscard]] Transform(detail::BodyArgument<F> f, detail::Flat<Out> out,
                          detail::Flat<const In>... in, detail::Where where = {})
      : Transform::Cub{
            {detail::body_of(f),
             out.elements,
             {detail::InputOutput<In, Out>{in.elements, out.elements, detail::InPlace::yes,
                                           where.of_step("Transform")}
                  .in.data()...}},
            where.of_step("Transform")} {}
};

template <class F, detail::Viewable To, detail::Viewable... From>
Transform(F, To&&, From&&...) -> Transform<F, detail::ElementOf<To>, detail::ValueOf<From>...>;

}  // namespace muda_like
