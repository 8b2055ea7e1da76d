#pragma once
#include <cub/device/device_scan.cuh>
#include <cuda/std/functional>

#include "muda_like/algorithms/cub.cuh"

namespace muda_like {
namespace detail {

/// The CUB call behind both prefix sums.
template <bool inclusive, class In, class Out>
struct ScanCall : InputOutput<In, Out> {
  cudaError_t operator()(void* scratch, std::size_t& bytes, cudaStream_t stream) const {
    const In* const from = this->in.data();
    Out* const to = this->out.data();
    const cuda::std::plus<> plus;
    return with_narrow_count(this->in.size(), [&](auto n) {
      if constexpr (!inclusive) {
        return cub::DeviceScan::ExclusiveScan(scratch, bytes, from, to, plus, Out{}, n, stream);
      } else if constexpr (std::same_as<In, Out>) {
        return cub::DeviceScan::InclusiveSum(scratch, bytes, from, to, n, stream);
      } else {  // The initial value makes CUB add in the wider type.
        return cub::DeviceScan::InclusiveScanInit(scratch, bytes, from, to, plus, Out{}, n, stream);
      }
    });
  }
};

}  // namespace detail

/// An exclusive prefix sum: `out(i) = in(0) + ... + in(i - 1)`, added in the wider of the two
/// types. Both are views or owners, and `out` may be `in`. Throws if their sizes differ or they
/// overlap in any other way.
template <class In, class Out>
struct [[nodiscard]] ExclusiveSum : Cub<detail::ScanCall<false, In, Out>> {
  template <detail::Viewable From, detail::Viewable To>
  [[nodiscard]] ExclusiveSum(From&& in, To&& out, detail::Where where = {})
      : ExclusiveSum::Cub{
            {{std::forward<From>(in), std::forward<To>(out), detail::InPlace::yes, where}}, where} {
  }
};

/// An inclusive prefix sum: `out(i) = in(0) + ... + in(i)`. It needs and throws the same as
/// `ExclusiveSum`.
template <class In, class Out>
struct [[nodiscard]] InclusiveSum : Cub<detail::ScanCall<true, In, Out>> {
  template <detail::Viewable From, detail::Viewable To>
  [[nodiscard]] InclusiveSum(From&& in, To&& out, detail::Where where = {})
      : InclusiveSum::Cub{
            {{std::forward<From>(in), std::forward<To>(out), detail::InPlace::yes, where}}, where} {
  }
};

template <class From, class To>
ExclusiveSum(From&&, To&&) -> ExclusiveSum<detail::ValueOf<From>, detail::ElementOf<To>>;
template <class From, class To>
InclusiveSum(From&&, To&&) -> InclusiveSum<detail::ValueOf<From>, detail::ElementOf<To>>;

}  // namespace muda_like
