#pragma once
#include "muda_like/algorithms/select.cuh"

namespace muda_like {
namespace detail {

/// Tells whether a run begins at an index, and reads no key past the count.
template <class Key, class Live>
struct BeginsRun {
  __host__ __device__ bool operator()([[maybe_unused]] std::int64_t i) const {
#ifdef __CUDA_ARCH__
    if (i == 0 || !n.covers(i)) return i == 0;
    if constexpr (requires { keys[0] == keys[0]; }) {
      return !(keys[i - 1] == keys[i]);
    } else {
      return keys[i - 1] < keys[i];
    }
#else
    std::abort();
#endif
  }

  const Key* keys;
  Live n;
};

/// Writes the total length after the last start. With a length of 0 there are no runs.
template <class Start, class N, class Live>
struct EndRuns {
  __device__ void operator()() const {
    if (length == 0) *count = 0;
    starts(*count) = static_cast<Start>(n.of(length));
  }

  View<Start> starts;
  View<N, 0> count;
  std::int64_t length;
  Live n;
};

/// The call behind `Runs`.
template <class Key, class Start, class N>
struct RunsCall {
  RunsCall(View<const Key> sorted, View<Start> positions, View<N, 0> runs, Where site)
      : keys{sorted}, starts{positions}, count{runs}, where{site} {
    if (keys.size() >= starts.size()) {
      raise(where, format("%lld keys could need %lld starts, but there is room for %lld",
                          keys.size(), keys.size() + 1, starts.size()));
    }
    if (const std::int64_t most = min_of(largest<Start>, largest<N>); keys.size() > most) {
      raise(where, format("%lld keys are too many for the type of the starts or of the count, "
                          "whose limit is %lld",
                          keys.size(), most));
    }
    if (detail::overlap(keys, starts)) raise(where, "the input and the output overlap");
    if (count.data() == nullptr) raise(where, "the count is an empty view");
  }

  [[nodiscard]] std::int64_t size() const { return keys.size(); }
  [[nodiscard]] EndRuns<Start, N, WholeLength> when_empty() const { return {starts, count, 0, {}}; }
  void require_gpu_memory(const Where& site) const {
    detail::require_for_gpu(site, keys, starts, count);
  }

  auto on_host(std::int64_t length, const Workers& workers) const {
    const Key* const from = reachable_data(keys);
    Start* const to = reachable_data(starts);
    const auto differ = [](const auto& a, const auto& b) {
      if constexpr (requires { a == b; }) {
        return !(a == b);
      } else {
        return a < b;
      }
    };
    const std::int64_t runs = detail::select_on_host(
        length, workers, [&](std::int64_t i) { return i == 0 || differ(from[i - 1], from[i]); },
        [&](std::int64_t run, std::int64_t i) { to[run] = static_cast<Start>(i); });
    to[runs] = static_cast<Start>(length);
    *reachable_data(count) = static_cast<N>(runs);
  }

  template <class Live>
  cudaError_t operator()(void* scratch, std::size_t& bytes, cudaStream_t stream,
                         std::int64_t length, Live n) const {
    const cudaError_t status =
        cub::DeviceSelect::If(scratch, bytes, thrust::counting_iterator<Start>{0}, starts.data(),
                              count.data(), length, BeginsRun<Key, Live>{keys.data(), n}, stream);
    if (scratch != nullptr && status == cudaSuccess)
      Once{EndRuns<Start, N, Live>{starts, count, length, n}, where}(stream);
    return status;
  }

  View<const Key> keys;
  View<Start> starts;
  View<N, 0> count;
  Where where;
};

}  // namespace detail

/// A step that finds the runs of equal keys in `sorted`. It writes where each begins to `starts`,
/// followed by the number of keys, which is the form that `SegmentedSum` takes. `count`, a
/// `DeviceVar` or a view of rank 0, gets the number of runs. Keys are compared by `==`, or by `<`
/// if they have none. Making it throws unless `starts` is longer than `sorted` and apart from it.
template <class Key, std::integral Start, std::integral N>
struct [[nodiscard]] Runs : detail::Algorithm<detail::RunsCall<Key, Start, N>> {
  template <detail::Viewable From, detail::Viewable To>
  [[nodiscard]] Runs(From&& sorted, To&& starts, View<N, 0> count, detail::Where where = {})
      : Runs::Algorithm{{detail::flat(std::forward<From>(sorted)),
                         detail::flat(std::forward<To>(starts)), count, where.of_step("Runs")},
                        where.of_step("Runs")} {}
};

template <class From, class To, class N>
Runs(From&&, To&&, N&&) -> Runs<detail::ValueOf<From>, detail::ElementOf<To>, detail::ElementOf<N>>;

}  // namespace muda_like
