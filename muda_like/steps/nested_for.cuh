// `NestedFor` balances uneven nested loops by treating all the inner lists as one long list.
//
// Three kernels do that. The first measures each list and sums the lengths for each block. The
// second turns the lengths into starting positions by a prefix sum. The third gives each block an
// equal run of positions, and each thread finds the list that a position belongs to by a search of
// the starts.
#pragma once
#include <algorithm>

#include "muda_like/engine/kernel_step.cuh"
#include "muda_like/loop/count.cuh"
#include "muda_like/team/threads.cuh"

namespace muda_like {
namespace detail {

inline constexpr int nest_threads = 256;

/// The argument of all three kernels.
template <class Range, class Length, class F>
struct NestedLoop {
  Range range;
  Length length;
  F f;
  std::int64_t most;
  Where where;
  std::int64_t share = 0;          ///< The lists of each block in the first two kernels.
  std::int64_t* starts = nullptr;  ///< Where each list begins, and then the total length.
  std::int64_t* sums = nullptr;    ///< The total length of each block's lists.

  /// Returns the number of lists. A bad count ends the kernel, and is reported if `reports` is set.
  [[nodiscard]] __host__ __device__ std::int64_t lists(bool reports = false) const {
    const std::int64_t n = range.load();
    if (n <= most && range.template accepts<Length, 1>(n, where, reports) &&
        range.template accepts<F, 2>(n, where, reports)) {
      return n;
    }
    if (reports && n > most) {
      report_bad_count(where, {"the count %lld is over its upper bound of %lld", n, most});
    }
    exit_kernel();
  }

  auto run(HostTeam auto& team) const {
    team.note_step(&where);
    bytes_of<std::int64_t>(most, where);
    const Workers& workers = team.state().workers;
    std::vector<std::int64_t> ends(static_cast<std::size_t>(lists(true)));
    workers.for_runs(
        std::ssize(ends), Sharing::fixed, 1, [&](std::int64_t first, std::int64_t past) {
          for (std::int64_t i = first; i < past; ++i) {
            const auto given =
                HostThreads::call(length, static_cast<IndexOf<Length>>(range.first() + i));
            static_assert(std::integral<decltype(given)>, "a count must be an integer");
            ends[i] = static_cast<std::int64_t>(given);
            if (!can_count<IndexOf<F, 1, 2>>(ends[i]))
              report_count<IndexOf<F, 1, 2>>(ends[i], where);
          }
        });
    std::int64_t total = 0;
    for (std::int64_t& end : ends) {
      if (end > INT64_MAX - total)
        report_bad_count(where, {"the sum of the counts overflows 64 bits"});
      end = total += end;
    }
    workers.for_runs(total, Sharing::on_demand, 1, [&](std::int64_t item, std::int64_t past) {
      for (auto i = std::upper_bound(ends.begin(), ends.end(), item) - ends.begin(); item < past;
           ++i) {
        const auto list = static_cast<IndexOf<F, 0, 2>>(range.first() + i);
        const std::int64_t begin = i > 0 ? ends[i - 1] : 0;
        for (const std::int64_t end = min_of(ends[i], past); item < end; ++item)
          HostThreads::call(f, list, static_cast<IndexOf<F, 1, 2>>(item - begin));
      }
    });
  }
};

template <class Range, class Length, class F>
__global__ void __launch_bounds__(nest_threads) measure_lists(NestedLoop<Range, Length, F> nest) {
#ifdef __CUDA_ARCH__
  if (!wait_for_previous(true)) return;
  note_step(nest.where);
  const std::int64_t first = blockIdx.x * nest.share;
  const std::int64_t last = min_of(first + nest.share, nest.lists(is_first_thread()));
  std::int64_t sum = 0;
  for (std::int64_t i = first + threadIdx.x; i < last; i += nest_threads) {
    const auto length =
        detail::call_body(nest.length, static_cast<IndexOf<Length>>(nest.range.first() + i));
    static_assert(std::integral<decltype(length)>, "a count must be an integer");
    const auto items = static_cast<std::int64_t>(length);
    const bool fits = can_count<IndexOf<F, 1, 2>>(items);
    if (!fits) report_count<IndexOf<F, 1, 2>>(items, nest.where);
    sum += nest.starts[i] = fits ? items : 0;
  }
  sum = BlockThreads<nest_threads>{}.fold_for_leader(sum, nest_threads, Plus<std::int64_t>{});
  if (threadIdx.x == 0) nest.sums[blockIdx.x] = sum;
#endif
}

template <class Range, class Length, class F>
__global__ void __launch_bounds__(nest_threads) place_lists(NestedLoop<Range, Length, F> nest) {
#ifdef __CUDA_ARCH__
  if (!wait_for_previous(true)) return;
  const std::int64_t n = nest.lists();
  BlockThreads<nest_threads> block;
  std::int64_t earlier = 0;
  for (unsigned b = threadIdx.x; b < blockIdx.x; b += nest_threads) earlier += nest.sums[b];
  std::int64_t base = block.scan(earlier).total;
  const std::int64_t first = blockIdx.x * nest.share;
  for (std::int64_t row = first; row < min_of(first + nest.share, n + 1); row += nest_threads) {
    const std::int64_t i = row + threadIdx.x;
    const Prefixed<std::int64_t> round = block.scan(i < n ? nest.starts[i] : 0);
    if (i <= n) nest.starts[i] = base + round.before;
    base += round.total;
  }
#endif
}

/// A thread finds its first list by binary search. It finds later ones by an exponential search
/// from there, so that neither short nor empty lists cost a full search.
template <class Range, class Length, class F>
__global__ void __launch_bounds__(nest_threads) walk_lists(NestedLoop<Range, Length, F> nest) {
#ifdef __CUDA_ARCH__
  if (!wait_for_previous(false)) return;
  note_step(nest.where);
  using Counter = CounterFor<std::conditional_t<Range::is_box, std::int64_t, IndexOf<F, 0, 2>>>;
  const std::int64_t* const starts = nest.starts;
  const auto n = static_cast<Counter>(nest.lists());
  const std::int64_t total = starts[n];
  const std::int64_t run = ceil_div(total, std::int64_t{gridDim.x} * nest_threads) * nest_threads;
  const std::int64_t last = min_of(total, (blockIdx.x + 1) * run);
  Counter list = 0;
  Counter leap = n;
  std::int64_t begin = 0;
  std::int64_t end = 0;
#pragma unroll 1
  for (std::int64_t item = blockIdx.x * run + threadIdx.x; item < last; item += nest_threads) {
    if (item >= end) {
      Counter past = min(n, list + leap);
      for (; starts[past] <= item; past = min(n, list + (leap *= 2))) list = past;
      while (past - list > 1) {
        const Counter middle = list + (past - list) / 2;
        (starts[middle] <= item ? list : past) = middle;
      }
      begin = starts[list];
      end = starts[list + 1];
      leap = 8;
    }
    detail::call_body(nest.f, static_cast<IndexOf<F, 0, 2>>(nest.range.first() + list),
                      static_cast<IndexOf<F, 1, 2>>(item - begin));
  }
#endif
}

}  // namespace detail

/// A step that calls `f(i, j)` for each `i < n` and `j < count(i)`, spread evenly over the GPU
/// however uneven the counts are. `count` is called once for each list, before any call of `f`. If
/// a count is negative or too large for the body's index, nothing of that list runs, and the next
/// `synchronize` throws. It takes 8 bytes of scratch memory for each list, and throws if it cannot.
template <class Range, detail::Body Length, detail::Body F>
class [[nodiscard]] NestedFor : public detail::KernelStep<NestedFor<Range, Length, F>> {
 public:
  /// Here `n` is an integer, a `Region` of one axis or an `AppendList`.
  template <detail::LinearCount N>
  [[nodiscard]] NestedFor(N&& n, detail::BodyArgument<Length> count, detail::BodyArgument<F> f,
                          detail::Where where = {})
      : NestedFor{n, detail::count_of(detail::view_of(n)).most(where.of_step("NestedFor")), count,
                  f, where} {
    static_assert(!detail::Viewable<N>,
                  "a count in device memory needs an upper bound: NestedFor{n, most, count, f}");
  }
  /// Here `n` may also be a count in device memory. One over `most` makes the next `synchronize`
  /// throw.
  template <detail::LinearCount N>
  [[nodiscard]] NestedFor(N&& n, std::integral auto most, detail::BodyArgument<Length> count,
                          detail::BodyArgument<F> f, detail::Where where = {})
      : detail::KernelStep<NestedFor>{"NestedFor", where},
        nest_{detail::count_of(detail::view_of(std::forward<N>(n))), detail::body_of(count),
              detail::body_of(f), static_cast<std::int64_t>(most), where} {}

  void operator()(StreamView stream) const {
    using detail::nest_threads;
    constexpr int most_blocks = 1024;
    auto nest = located();
    const detail::EnqueueScope scope{stream, "NestedFor", nest.where};
    detail::require_for_gpu(nest.where, nest.range);
    const std::size_t bytes = detail::bytes_of<std::int64_t>(nest.most, nest.where);
    const detail::Scratch scratch{bytes + (1 + most_blocks) * sizeof(std::int64_t), stream,
                                  nest.where};
    nest.sums = scratch.get<std::int64_t>();
    nest.starts = nest.sums + most_blocks;
    nest.share = detail::ceil_div(nest.most + 1, most_blocks * nest_threads) * nest_threads;
    const auto scan =
        this->config(detail::ceil_div(nest.most + 1, nest.share), nest_threads, stream);
    const auto walk = detail::walk_lists<Range, Length, F>;
    const int resident = detail::properties_of(walk, scope.device(), nest.where).resident_threads;
    detail::launch(scan, detail::measure_lists<Range, Length, F>, nest);
    detail::launch(scan, detail::place_lists<Range, Length, F>, nest);
    detail::launch(this->config(2 * resident / nest_threads, nest_threads, stream), walk, nest);
  }

  /// Returns the step's part for `on_host`. It cannot be fused.
  [[nodiscard]] auto fused() const { return detail::host_only(located()); }

 private:
  [[nodiscard]] detail::NestedLoop<Range, Length, F> located() const {
    auto nest = nest_;
    nest.where = this->where_.as_run();
    static_cast<void>(nest.range.most(nest.where));
    return nest;
  }

  detail::NestedLoop<Range, Length, F> nest_;
};

template <detail::LinearCount N, detail::Body Length, detail::Body F>
NestedFor(N&&, Length, F) -> NestedFor<detail::CountOf<N>, Length, F>;
template <detail::LinearCount N, std::integral Most, detail::Body Length, detail::Body F>
NestedFor(N&&, Most, Length, F) -> NestedFor<detail::CountOf<N>, Length, F>;

}  // namespace muda_like
