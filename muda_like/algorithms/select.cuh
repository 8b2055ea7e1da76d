#pragma once
#include <cub/device/device_select.cuh>

#include "muda_like/algorithms/cub.cuh"

namespace muda_like {
namespace detail {

/// The CUB call behind `SelectIf`.
template <class T, class N, class Test>
struct SelectCall {
  SelectCall(View<const T> from, View<T> to, View<N, 0> counter, Test keeps, Where where)
      : in{from}, out{to}, count{counter}, test{keeps} {
    if (in.size() > min_of(out.size(), largest<N>)) {
      raise(where, format("all %lld elements could be selected, but the output holds %lld and the "
                          "count at most %lld",
                          in.size(), out.size(), largest<N>));
    }
    if (detail::overlap(in, out)) raise(where, "the input and the output overlap");
  }

  cudaError_t operator()(void* scratch, std::size_t& bytes, cudaStream_t stream) const {
    return cub::DeviceSelect::If(scratch, bytes, in.data(), out.data(), count.data(), in.size(),
                                 CubBody<bool, Test>{test}, stream);
  }

  View<const T> in;
  View<T> out;
  View<N, 0> count;
  Test test;
};

}  // namespace detail

/// A step that copies the elements of `in` that pass `test` to the front of `out`, in order, and
/// writes their number to `count`, a `DeviceVar` or a view of rank 0. Making it throws if `out`
/// overlaps `in`, or if `out` or `count` could not hold a selection of all the elements.
template <class T, std::integral N, detail::Body Test>
struct [[nodiscard]] SelectIf : Cub<detail::SelectCall<T, N, Test>> {
  template <detail::Viewable From, detail::Viewable To>
  [[nodiscard]] SelectIf(From&& in, To&& out, View<N, 0> count, detail::BodyArgument<Test> test,
                         detail::Where where = {})
      : SelectIf::Cub{{detail::flat(std::forward<From>(in)), detail::flat(std::forward<To>(out)),
                       count, detail::body_of(test), where.of_step("SelectIf")},
                      where.of_step("SelectIf")} {}
};

template <class From, class To, class N, class Test>
SelectIf(From&&, To&&, N&&, Test) -> SelectIf<detail::ElementOf<To>, detail::ElementOf<N>, Test>;

}  // namespace muda_like
