#pragma once
#include <thrust/iterator/counting_iterator.h>
#include <thrust/iterator/transform_iterator.h>

#include <cub/device/device_select.cuh>
#include <numeric>

#include "muda_like/algorithms/algorithm.cuh"

namespace muda_like {
namespace detail {

template <class N>
struct ZeroCount {
  __device__ void operator()() const { *count = 0; }

  View<N, 0> count;
};

/// Tells whether the element at an index is selected, and tests none past the count.
template <class T, class Test>
struct IsSelected {
  __host__ __device__ bool operator()(std::int64_t i) const { return n.covers(i) && test(in[i]); }

  const T* in;
  CubBody<bool, Test> test;
  CheckedCount n;
};

/// Calls `test(i)` once for each `i < n`, and then `emit(position, i)` for those that pass, whose
/// positions count up from 0. Returns their number.
template <class Test, class Emit>
auto select_on_host(std::int64_t n, const Workers& workers, const Test& test, const Emit& emit) {
  const Pieces pieces{n, workers.count()};
  const auto passes = std::make_unique_for_overwrite<bool[]>(static_cast<std::size_t>(n));
  std::vector<std::int64_t> before(static_cast<std::size_t>(pieces.count) + 1);
  workers.for_each(pieces.count, Sharing::fixed, [&](int piece) {
    std::int64_t count = 0;
    for (std::int64_t i = pieces.first(piece), past = pieces.first(piece + 1); i < past; ++i)
      count += (passes[i] = test(i)) ? 1 : 0;
    before[piece + 1] = count;
  });
  std::partial_sum(before.begin(), before.end(), before.begin());
  workers.for_each(pieces.count, Sharing::fixed, [&](int piece) {
    for (std::int64_t i = pieces.first(piece), position = before[piece];
         position < before[piece + 1]; ++i) {
      if (passes[i]) emit(position++, i);
    }
  });
  return before.back();
}

/// The call behind `SelectIf`.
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
    if (count.data() == nullptr) raise(where, "the count is an empty view");
  }

  [[nodiscard]] std::int64_t size() const { return in.size(); }
  [[nodiscard]] ZeroCount<N> when_empty() const { return {count}; }
  void require_gpu_memory(const Where& site) const {
    detail::require_for_gpu(site, in, out, count);
  }

  auto on_host(std::int64_t length, const Workers& workers) const {
    const T* const from = reachable_data(in);
    T* const to = reachable_data(out);
    N* const selected = reachable_data(count);
    *selected = static_cast<N>(detail::select_on_host(
        length, workers,
        [&](std::int64_t i) { return static_cast<bool>(HostThreads::call(test, from[i])); },
        [&](std::int64_t position, std::int64_t i) { to[position] = from[i]; }));
  }

  cudaError_t operator()(void* scratch, std::size_t& bytes, cudaStream_t stream,
                         std::int64_t length, WholeLength /*n*/) const {
    return cub::DeviceSelect::If(scratch, bytes, in.data(), out.data(), count.data(), length,
                                 CubBody<bool, Test>{test}, stream);
  }
  cudaError_t operator()(void* scratch, std::size_t& bytes, cudaStream_t stream,
                         std::int64_t length, CheckedCount n) const {
    const auto flags = thrust::make_transform_iterator(
        thrust::counting_iterator<std::int64_t>{0},
        IsSelected<T, Test>{in.data(), CubBody<bool, Test>{test}, n});
    return cub::DeviceSelect::Flagged(scratch, bytes, in.data(), flags, out.data(), count.data(),
                                      length, stream);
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
struct [[nodiscard]] SelectIf : detail::Algorithm<detail::SelectCall<T, N, Test>> {
  template <detail::Viewable From, detail::Viewable To>
  [[nodiscard]] SelectIf(From&& in, To&& out, View<N, 0> count, detail::BodyArgument<Test> test,
                         detail::Where where = {})
      : SelectIf::Algorithm{
            {detail::flat(std::forward<From>(in)), detail::flat(std::forward<To>(out)), count,
             detail::body_of(test), where.of_step("SelectIf")},
            where.of_step("SelectIf")} {}
};

template <class From, class To, class N, class Test>
SelectIf(From&&, To&&, N&&, Test) -> SelectIf<detail::ElementOf<To>, detail::ElementOf<N>, Test>;

}  // namespace muda_like
