#pragma once
#include <cub/device/device_scan.cuh>
#include <cuda/std/functional>

#include "muda_like/algorithms/algorithm.cuh"

namespace muda_like {
namespace detail {

/// Adds as `+` does, or in `Out` where the two types have no common one, as 16-bit floats lack.
template <class In, class Out>
struct ScanPlus {
  template <class A, class B>
  __host__ __device__ auto operator()(const A& a, const B& b) const {
#ifdef __CUDA_ARCH__
    if constexpr (truncates<Out, In>) narrows<In, Out>();
#endif
    if constexpr (std::is_arithmetic_v<A> && std::is_arithmetic_v<B>) {
      return a + b;
    } else {
      using Wider = std::conditional_t<(sizeof(In) > sizeof(Out)), In, Out>;
      if constexpr (HasPlus<Wider>) {
        return Wider(Wider(a) + Wider(b));
      } else {
        return detail::add_elements(Wider(a), Wider(b));
      }
    }
  }
};

/// The call behind both prefix sums. No sum depends on later elements, so it can ignore `n`.
template <bool inclusive, class In, class Out>
struct ScanCall : InputOutput<In, Out> {
  [[nodiscard]] std::int64_t size() const { return this->in.size(); }
  static Nothing when_empty() { return {}; }

  /// Each piece is summed by itself, and adds the total of those before it to its results. Several
  /// workers must first find those totals.
  auto on_host(std::int64_t length, const Workers& workers) const {
    using Total = std::conditional_t<std::same_as<In, Out>, Out,
                                     decltype(ScanPlus<In, Out>{}(zero, *this->in.data()))>;
    const In* const from = reachable_data(this->in);
    Out* const to = reachable_data(this->out);
    const auto add = [](const Total& a, const Total& b) {
      return Total(ScanPlus<In, Out>{}(a, b));
    };
    const Pieces pieces = light_pieces(length);
    const auto scan = [&](int piece, const auto& emit) {
      PairwiseFold sum{add, Total(zero)};
      if (piece == 0 && (!inclusive || !std::same_as<In, Out>)) sum.add(Total(zero));
      for (std::int64_t i = pieces.first(piece), past = pieces.first(piece + 1); i < past; ++i) {
        const Total next(from[i]);
        if (!inclusive) emit(i, sum);
        sum.add(next);
        if (inclusive) emit(i, sum);
      }
      return sum.total();
    };
    const auto write = [&](int piece, const Total& before) {
      const std::int64_t first = pieces.first(piece);
      return scan(piece, [=](std::int64_t i, auto& sum) {
        to[i] = Out(piece == 0                 ? sum.total()
                    : !inclusive && i == first ? before
                                               : add(before, sum.total()));
      });
    };
    PairwiseFold earlier{add, Total(zero)};
    if (workers.count() == 1 || pieces.count == 1) {
      for (int piece = 0; piece < pieces.count; ++piece) earlier.add(write(piece, earlier.total()));
      return;
    }
    std::vector<Boxed<Total>> totals(pieces.count, {Total(zero)});
    workers.for_each(pieces.count, Sharing::fixed, [&](int piece) {
      totals[piece].value = scan(piece, [](std::int64_t, auto&) {});
    });
    for (Boxed<Total>& total : totals) earlier.add(std::exchange(total.value, earlier.total()));
    workers.for_each(pieces.count, Sharing::fixed,
                     [&](int piece) { write(piece, totals[piece].value); });
  }

  cudaError_t operator()(void* scratch, std::size_t& bytes, cudaStream_t stream,
                         std::int64_t length, auto /*n*/) const {
    const In* const from = this->in.data();
    Out* const to = this->out.data();
    // CUB has tuned its kernels for the standard functor.
    constexpr bool is_plain =
        std::is_arithmetic_v<In> && std::is_arithmetic_v<Out> && !truncates<Out, In>;
    const std::conditional_t<is_plain, cuda::std::plus<>, ScanPlus<In, Out>> plus;
    return detail::with_narrow_count(length, [&](auto n) {
      if constexpr (!inclusive) {
        return cub::DeviceScan::ExclusiveScan(scratch, bytes, from, to, plus, zero, n, stream);
      } else if constexpr (std::same_as<In, Out>) {
        return cub::DeviceScan::InclusiveScan(scratch, bytes, from, to, plus, n, stream);
      } else {  // The initial value makes CUB add in the wider type.
        return cub::DeviceScan::InclusiveScanInit(scratch, bytes, from, to, plus, zero, n, stream);
      }
    });
  }

  // Static storage is zeroed first, which matters where a constructor sets nothing, as Eigen's do.
  static inline const Out zero{};
};

}  // namespace detail

/// An exclusive prefix sum: `out(i) = in(0) + ... + in(i - 1)`, added in the wider of the two
/// types. Both are views or owners, and `out` may be `in`. Throws if their sizes differ or they
/// overlap in any other way.
template <class In, class Out>
struct [[nodiscard]] ExclusiveSum : detail::Algorithm<detail::ScanCall<false, In, Out>> {
  template <detail::Viewable From, detail::Viewable To>
  [[nodiscard]] ExclusiveSum(From&& in, To&& out, detail::Where where = {})
      : ExclusiveSum::Algorithm{{{std::forward<From>(in), std::forward<To>(out),
                                  detail::InPlace::yes, where.of_step("ExclusiveSum")}},
                                where.of_step("ExclusiveSum")} {}
};

/// An inclusive prefix sum: `out(i) = in(0) + ... + in(i)`. It needs and throws the same as
/// `ExclusiveSum`.
template <class In, class Out>
struct [[nodiscard]] InclusiveSum : detail::Algorithm<detail::ScanCall<true, In, Out>> {
  template <detail::Viewable From, detail::Viewable To>
  [[nodiscard]] InclusiveSum(From&& in, To&& out, detail::Where where = {})
      : InclusiveSum::Algorithm{{{std::forward<From>(in), std::forward<To>(out),
                                  detail::InPlace::yes, where.of_step("InclusiveSum")}},
                                where.of_step("InclusiveSum")} {}
};

template <class From, class To>
ExclusiveSum(From&&, To&&) -> ExclusiveSum<detail::ValueOf<From>, detail::ElementOf<To>>;
template <class From, class To>
InclusiveSum(From&&, To&&) -> InclusiveSum<detail::ValueOf<From>, detail::ElementOf<To>>;

}  // namespace muda_like
