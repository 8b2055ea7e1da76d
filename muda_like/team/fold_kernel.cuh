// The kernels of the folds `Sum`, `Reduce`, `Minimum` and `Maximum`.
//
// Each block folds its share of the terms and stores that partial result. One block then folds the
// partial results. The invariant is that it takes them in block order, so the bits of the result do
// not depend on which block finished last, and that it reads nothing which this fold has not
// written.
//
// A `DeviceVar` has room for the partial results, and a counter that is zero between folds. Each
// block draws a ticket from it, and the block that gets the last one ends the fold. A result that
// is only a view has no such counter, so a second kernel of one block does the same.
#pragma once
#include "muda_like/team/teams.cuh"

namespace muda_like::detail {

/// The parameter for the result of a fold, which is a `DeviceVar` or a view of rank 0.
template <class T>
struct FoldResult {
  FoldResult(View<T, 0> result) : target{result} {}
  FoldResult(DeviceVar<T>& result)
      : target{result.data(), Extent{}, {ViewName::device_bit}}, is_in_cell{true} {}

  View<T, 0> target;
  bool is_in_cell = false;  ///< It is true if the target is the start of a `ReductionCell`.
};

/// The element type of such a result.
template <class R>
using ResultOf = std::enable_if_t<!std::is_const_v<ElementOf<R>>, ElementOf<R>>;

/// All of a fold but its terms.
template <class Op, class T>
struct FoldEnd {
  Op op;
  T init;
  FoldResult<T> result;
};

/// What a team needs to store the result of a fold.
template <class Op, class T>
struct Destination {
  template <class Threads>
  [[nodiscard]] __host__ __device__ auto finish(const T& total) const {
    return detail::finish_fold<Threads>(has_terms, total, end.op, end.init);
  }

  T* address;
  bool is_for_all;  ///< It is in a `ReductionCell`, and all threads may be about to read it.
  bool has_terms;
  const FoldEnd<Op, T>& end;
};

/// Everything that a fold needs. It is the kernel's argument, and also the fold's part.
template <class Range, class Term, class Op, class T>
struct Fold {
  static constexpr bool may_be_narrow = !Range::on_device;

  [[nodiscard]] std::int64_t width() const { return range.most(where); }
  [[nodiscard]] __device__ __forceinline__ bool fits(unsigned threads) const {
    return detail::has_at_most<Term>(threads, range, where);
  }
#pragma nv_exec_check_disable
  template <class Team>
  __host__ __device__ __forceinline__ auto run(Team& team) const {
    team.sync();
    team.note_step(&where);
    detail::with_items(range, term, where, Into<Team>{*this, team});
  }

  Range range;
  Term term;
  FoldEnd<Op, T> end;
  Where where;

  /// Makes a team fold the terms that `with_items` gives it.
  template <class Team>
  struct Into {
#pragma nv_exec_check_disable
    template <class Items, class F>
    __host__ __device__ __forceinline__ auto operator()(const Items& items, const F& f) const {
      auto& state = team.state();
      const FoldEnd<Op, T>& to = fold.end;
      T* const address = reachable_data(to.result.target);
      const std::int64_t n = team.template items<F>(items, fold.where);
      const T share = state.fold_share(state, items, n, f, to.op, to.init);
      state.fold_into(
          Destination<Op, T>{address, to.result.is_in_cell && !state.leader_is_next, n != 0, to},
          share, static_cast<int>(min_of(n, team.size())), to.op);
    }

    const Fold& fold;
    Team& team;
  };
};

/// Where the blocks of a fold leave their partial results. Exactly one of the last two is null.
template <class T>
struct Partials {
  T* values;
  unsigned long long* tickets;
  int* count;  ///< The number of blocks that had any terms, for the second kernel.
};

template <class T>
struct Load {
  __device__ T operator()(int i) const { return values[i]; }

  const T* values;
};

inline constexpr int fold_threads = 512;

/// Folds `count` partial results, and returns the total to thread 0. The whole block must call it.
template <class Op, class T>
__device__ __forceinline__ T fold_partials(BlockThreads<>& block, const T* values, int count,
                                           const FoldEnd<Op, T>& end) {
  const T share = detail::fold_strided<Terms::one_at_a_time>(count, threadIdx.x, blockDim.x,
                                                             Load<T>{values}, end.op, end.init);
  return block.fold_for_leader(share, min(count, block.size()), end.op);
}

/// Makes thread 0 store the result of a fold, and go on to call `after()`.
template <class Op, class T, class After>
__device__ __forceinline__ void store_result(bool has_terms, const T& total,
                                             const FoldEnd<Op, T>& end, After& after) {
  if (threadIdx.x != 0) return;
  *end.result.target.data() = detail::finish_fold<GpuThreads>(has_terms, total, end.op, end.init);
  after();
}

/// Returns true, in all its threads, in the block that is the last of its grid to call this. That
/// block then sees what thread 0 of every block wrote before. `tickets` is zero before and after.
__device__ __forceinline__ bool is_last_block(unsigned long long* tickets) {
  unsigned long long ticket = 0;
  if (threadIdx.x == 0) {
    asm volatile("atom.acq_rel.gpu.add.u64 %0, [%1], 1;" : "=l"(ticket) : "l"(tickets) : "memory");
  }
  if (!__syncthreads_or(ticket == gridDim.x - 1)) return false;
  if (threadIdx.x == 0) *tickets = 0;
  return true;
}

/// Folds this thread's share of the `n` terms. For a box it shares out the `columns` instead, and
/// sets `n` to their number.
template <bool small, class Range, class Term, class Op, class T, class Items>
__device__ __forceinline__ T fold_own_terms(const Fold<Range, Term, Op, T>& fold,
                                            [[maybe_unused]] const Items& columns,
                                            std::int64_t& n) {
  const unsigned rank = blockIdx.x * blockDim.x + threadIdx.x;
  const unsigned size = gridDim.x * blockDim.x;
  const FoldEnd<Op, T>& end = fold.end;
  if constexpr (Range::is_box) {
    if (n != 0) n = columns.count();
    using OfColumn =
        ColumnFold<std::conditional_t<small, int, std::int64_t>, Range::rank, Term, Op, T>;
    return detail::fold_strided<Terms::one_at_a_time>(
        n, rank, size, OfColumn{columns, fold.term, end.op, end.init}, end.op, end.init);
  } else {
    return detail::fold_strided<Terms::four_at_a_time>(n, rank, size, fold.term, end.op, end.init);
  }
}

template <bool small, class Range, class Term, class Op, class T, class Items, class After>
__global__ void MUDA_LIKE_DETAIL_LAUNCH_BOUNDS(fold_threads)
    reduce(Fold<Range, Term, Op, T> fold, Items columns, Partials<T> partials, After after,
           bool early) {
#ifdef __CUDA_ARCH__
  if (!wait_for_previous(early)) return;
  note_step(fold.where);
  // A bad count folds nothing, but the kernel goes on, because `after` may be what ends a loop.
  std::int64_t n = fold.range.load();
  if (!fold.range.template accepts<Term, Range::rank, small>(n, fold.where)) n = 0;
  BlockThreads block;
  T total = detail::fold_own_terms<small>(fold, columns, n);
  total = block.fold_for_leader(total, valid_in_block(n), fold.end.op);
  if (gridDim.x > 1) {
    if (threadIdx.x == 0) partials.values[blockIdx.x] = total;
    if (partials.tickets == nullptr) {
      if (is_first_thread()) *partials.count = valid_blocks(n);
      return;
    }
    if (!is_last_block(partials.tickets)) return;
    total = detail::fold_partials(block, partials.values, valid_blocks(n), fold.end);
  }
  detail::store_result(n != 0, total, fold.end, after);
#endif
}

/// The second kernel of a fold into a view.
template <class Op, class T, class After>
__global__ void MUDA_LIKE_DETAIL_LAUNCH_BOUNDS(fold_threads)
    reduce_partials(FoldEnd<Op, T> end, Partials<T> partials, After after) {
#ifdef __CUDA_ARCH__
  if (!wait_for_previous(true)) return;
  BlockThreads block;
  const int count = *partials.count;
  detail::store_result(count != 0, detail::fold_partials(block, partials.values, count, end), end,
                       after);
#endif
}

/// Launches a fold, whose last thread goes on to call `after()`. `config` must have its device.
template <class Range, class Term, class Op, class T, class After>
void launch_fold(Config& config, const Fold<Range, Term, Op, T>& fold, const After& after) {
  using Items = std::conditional_t<Range::is_box, Columns<Range::rank>, Nothing>;
  const auto kernel = fold.range.is_small()
                          ? reduce<true, Range, Term, Op, T, Items, After>
                          : reduce<!Range::is_box, Range, Term, Op, T, Items, After>;
  const std::int64_t n = fold.range.most(fold.where);
  const KernelProperties properties = properties_of(kernel, config.device, fold.where);
  // Blocks take their tickets one at a time, so beyond two blocks for each multiprocessor a thread
  // gets four items instead. All blocks are resident at once, since a second wave would be slower.
  const std::int64_t threads = min_of(fold_threads, properties.most_threads);
  const std::int64_t rounds = ceil_div(n, threads);
  const std::int64_t wanted = clamp(std::int64_t{2} * properties.sms, ceil_div(rounds, 4), rounds);
  const std::int64_t blocks =
      clamp(wanted, 1, min_of(properties.resident_blocks, most_fold_blocks));
  const Items items = [&] {
    if constexpr (Range::is_box) {
      // Taller columns take less arithmetic, but the threads must get about as many each.
      const std::int64_t each = ceil_div(n, blocks * threads);
      return Items{fold.range, each >= 128 ? 8 : clamp(each, 1, 4)};
    } else {
      return Items{};
    }
  }();
  config.grid = blocks;
  config.block = threads;
  const auto launch = [&](Partials<T> partials) {
    detail::launch(config, kernel, fold, items, partials, after, releases_early(properties, n));
  };
  if (blocks == 1) return launch({});
  if (fold.end.result.is_in_cell) {
    auto* const cell = reinterpret_cast<ReductionCell<T>*>(fold.end.result.target.data());
    return launch({cell->partials, &cell->tickets, nullptr});
  }
  const Scratch scratch{largest_fold_type + static_cast<std::size_t>(blocks) * sizeof(T),
                        config.stream, fold.where};
  const Partials<T> partials{detail::advance(scratch.get<T>(), largest_fold_type), nullptr,
                             scratch.get<int>()};
  launch(partials);
  const auto second = reduce_partials<Op, T, After>;
  config.grid = 1;
  config.block = min_of(threads, properties_of(second, config.device, fold.where).most_threads);
  detail::launch(config, second, fold.end, partials, after);
}

}  // namespace muda_like::detail
