// The kernel of the folds `Sum`, `Reduce`, `Minimum` and `Maximum`.
//
// Each block folds its share of the terms and stores that partial result. It then takes a ticket
// from a counter, and the block that gets the last ticket folds the partial results. The invariant
// is that it folds them in block order, so the bits of the result do not depend on which block
// finished last.
//
// A `DeviceVar` has room for the partial results and the counter, which the last block sets back to
// zero. A result that is only a view gets them as scratch memory, whose contents are unknown. Block
// 0 then starts the counter at a number that no data is likely to hold, and a block that draws a
// ticket before that draws again.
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

/// Where the blocks of a reduction leave their partial results and draw their tickets.
template <class T>
struct Partials {
  static constexpr unsigned long long unlikely_ticket = 0xA5C3'96E1'7B4D'0000;

  T* values;
  unsigned long long* tickets;
  unsigned long long first_ticket;
};

/// Everything that a reduction needs. It is the kernel's argument, and also the part for `Fuse`.
template <class Range, class Term, class Op, class T>
struct Fold {
  Range range;
  Term term;
  Op op;
  T init;
  View<T, 0> result;
  bool is_in_cell;
  Where where;

  /// Returns the result, given the fold of `n` terms.
  [[nodiscard]] __device__ T finish(std::int64_t n, const T& total) const {
    // Zero bytes need not be the identity of a user's `+`, so a sum uses them only if it is empty.
    constexpr bool is_sum = std::same_as<Op, Plus<T>>;
    return n == 0 ? init : is_sum ? total : detail::call_with_values<T>(op, init, total);
  }

  /// What a team needs to store the result.
  struct Destination {
    [[nodiscard]] __device__ T finish(const T& total) const { return fold.finish(n, total); }

    T* address;
    bool is_for_all;  ///< It is in a `ReductionCell`, and all threads may be about to read it.
    std::int64_t n;
    const Fold& fold;
  };

  [[nodiscard]] std::int64_t width() const { return detail::fused_width(range, where); }
  auto run(HostThread auto& team) const {
    team.note_step(&where);
    T* const address = reachable_data(result);
    *address = team.template fold<Term>(range, term, op, init, where);
  }
  __device__ __forceinline__ void run(auto& team) const {
    team.sync();
    note_step(where);
    const std::int64_t n = detail::items_for<Term>(range, where);
    const T share = detail::with_numbers(range, term, [&](const auto& flat) {
      return detail::fold_share<false>(n, team.rank(), team.size(), flat, op, init);
    });
    team.fold_into(Destination{result.data(), is_in_cell && !team.leader_is_next, n, *this}, share,
                   static_cast<int>(min_of(n, team.size())), op);
  }
};

inline constexpr int fold_threads = 512;

/// The reduction's kernel. For a box it shares out the columns in `items`. The thread that stores
/// the result goes on to call `after()`.
template <bool small, class Range, class Term, class Op, class T, class Items, class After>
__global__ void MUDA_LIKE_DETAIL_LAUNCH_BOUNDS(fold_threads)
    reduce(Fold<Range, Term, Op, T> fold, Items items, Partials<T> partials, After after,
           bool early) {
#ifdef __CUDA_ARCH__
  if (!wait_for_previous(early)) return;
  if (partials.first_ticket != 0 && is_first_thread())
    atomicExch(partials.tickets, partials.first_ticket);
  note_step(fold.where);
  // A bad count folds nothing, but the kernel goes on, because `after` may be what ends a loop.
  std::int64_t n = fold.range.load();
  if (!fold.range.template accepts<Term, Range::rank, small>(n, fold.where)) n = 0;
  const int thread = static_cast<int>(threadIdx.x);
  const unsigned rank = blockIdx.x * blockDim.x + threadIdx.x;
  const unsigned size = gridDim.x * blockDim.x;
  T value = fold.init;
  if constexpr (Range::is_box) {
    if (n != 0) n = items.count();
    using OfColumn =
        ColumnFold<std::conditional_t<small, int, std::int64_t>, Range::rank, Term, Op, T>;
    value = detail::fold_share<false>(n, rank, size, OfColumn{items, fold.term, fold.op, fold.init},
                                      fold.op, fold.init);
  } else {
    value = detail::fold_share<true>(n, rank, size, fold.term, fold.op, fold.init);
  }
  BlockThreads block;
  value = block.fold_for_leader(value, valid_in_block(n), fold.op);
  if (gridDim.x > 1) {
    unsigned long long ticket = 0;
    if (thread == 0) {
      partials.values[blockIdx.x] = value;
      do {
        asm volatile("atom.acq_rel.gpu.add.u64 %0, [%1], 1;"
                     : "=l"(ticket)
                     : "l"(partials.tickets)
                     : "memory");
        ticket -= partials.first_ticket;
      } while (ticket >= gridDim.x);
    }
    if (!__syncthreads_or(ticket == gridDim.x - 1)) return;
    if (thread == 0) *partials.tickets = 0;
    const int blocks = valid_blocks(n);
    if (thread < blocks) value = partials.values[thread];
    const int threads = static_cast<int>(blockDim.x);
    for (int i = thread + threads; i < blocks; i += threads) {
      value = detail::call_with_values<T>(fold.op, value, partials.values[i]);
    }
    value = block.fold_for_leader(value, min(blocks, threads), fold.op);
  }
  if (thread != 0) return;
  *fold.result.data() = fold.finish(n, value);
  after();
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
  if (auto* const cell = reinterpret_cast<ReductionCell<T>*>(fold.result.data()); fold.is_in_cell) {
    return launch({cell->partials, &cell->tickets, 0});
  }
  const Scratch scratch{largest_fold_type + static_cast<std::size_t>(blocks) * sizeof(T),
                        config.stream, fold.where};
  launch({detail::advance(scratch.get<T>(), largest_fold_type), scratch.get<unsigned long long>(),
          Partials<T>::unlikely_ticket});
}

/// Makes each team's leader fold the terms of that team's items.
template <class Op, class T>
struct KeepTerms {
  template <class Call>
  __device__ void operator()(const Call& call, bool is_leader, std::int64_t team,
                             bool is_first) const {
    const T term = detail::convert_result<T>(call());
    if (is_leader)
      new (of_teams + team)
          T(is_first ? term : detail::call_with_values<T>(op, of_teams[team], term));
  }

  Op op;
  T* of_teams;
};

/// The teams that got any of the items of `range`, as a count.
template <class Range>
struct BusyTeams : FromZero {
  [[nodiscard]] std::int64_t most(const Where& /*where*/) const { return teams; }
  [[nodiscard]] __device__ std::int64_t load() const { return clamp(range.load(), 0, teams); }

  Range range;
  std::int64_t teams;
};

template <class T>
struct Load {
  __device__ T operator()(std::int64_t i) const { return values[i]; }

  const T* values;
};

/// A fold over teams takes two kernels. The teams leave a value each, and the second folds those.
template <int threads, class Range, class Term, class Op, class T, class After>
void launch_fold(Config& config, const Fold<Teams<threads, Range>, Term, Op, T>& fold,
                 const After& after) {
  Config of_teams = config;
  const TeamLaunch<Term, KeepTerms<Op, T>, threads, Range> launch{of_teams, fold.range,
                                                                  fold.range.most(fold.where)};
  const Scratch values{bytes_of<T>(launch.teams(), fold.where), config.stream, fold.where};
  launch(fold.term, {fold.op, values.get<T>()});
  detail::launch_fold(config,
                      Fold<BusyTeams<Range>, Load<T>, Op, T>{{{}, fold.range.range, launch.teams()},
                                                             {values.get<T>()},
                                                             fold.op,
                                                             fold.init,
                                                             fold.result,
                                                             fold.is_in_cell,
                                                             fold.where},
                      after);
}

}  // namespace muda_like::detail
