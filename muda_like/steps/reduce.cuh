// The folds `Sum`, `Reduce`, `Minimum` and `Maximum`, each of which is one kernel.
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
#include <limits>

#include "muda_like/step/team.cuh"

namespace muda_like {
namespace detail {

/// The parameter for the result of a fold, which is a `DeviceVar` or a view of rank 0.
template <class T>
struct FoldResult {
  FoldResult(View<T, 0> result) : target{result} {}
  FoldResult(DeviceVar<T>& result)
      : target{result.data()}, cell{reinterpret_cast<ReductionCell<T>*>(result.data())} {}

  View<T, 0> target;
  ReductionCell<T>* cell = nullptr;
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
    bool is_in_cell;
    std::int64_t n;
    const Fold& fold;
  };

  [[nodiscard]] std::int64_t width() const { return range.most(where); }
  __device__ __forceinline__ void run(auto& team) const {
    team.sync();
    note_step(where);
    const std::int64_t n = detail::items_for<Term>(range, where);
    const T share = detail::with_flat(range, term, [&](const auto& flat) {
      return detail::fold_share<false>(n, team.rank(), team.size(), flat, op, init);
    });
    team.fold_into(Destination{result.data(), is_in_cell, n, *this}, share,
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

/// The operation of `Minimum` and `Maximum`. It gives a NaN if either value is one.
template <class T, bool largest>
struct Extreme {
  static_assert(std::numeric_limits<T>::is_specialized,
                "Minimum and Maximum need a result that is a number; use Reduce for other types");

  /// Returns the result of no items.
  static T identity() {
    using Limits = std::numeric_limits<T>;
    if constexpr (Limits::has_infinity) {
      return largest ? -Limits::infinity() : Limits::infinity();
    } else {
      return largest ? Limits::lowest() : Limits::max();
    }
  }
  __device__ T operator()(const T& a, const T& b) const {
    return (largest ? a < b : b < a) || b != b ? b : a;  // NOLINT(misc-redundant-expression)
  }
};

/// The base of the folds.
template <class Derived, class Range, class Term, class Op, class T>
class Folding : public KernelStep<Derived> {
 public:
  void operator()(StreamView stream) const { launch_with(Nothing{}, stream); }

  /// Returns the step's part for `Fuse`.
  [[nodiscard]] auto fused() const { return detail::Synchronized{located()}; }

  /// Launches the kernel, whose last thread goes on to call `after()`. This is for the library's
  /// own use.
  template <class After>
  void launch_with(After after, StreamView stream) const {
    const auto fold = located();
    using Items = std::conditional_t<Range::is_box, Columns<Range::rank>, Nothing>;
    const auto kernel = fold.range.is_small()
                            ? reduce<true, Range, Term, Op, T, Items, After>
                            : reduce<!Range::is_box, Range, Term, Op, T, Items, After>;
    const std::int64_t n = fold.range.most(fold.where);
    const EnqueueScope scope{stream, "a launch", fold.where};
    const KernelProperties properties = properties_of(kernel, scope.device(), fold.where);
    // Blocks take their tickets one at a time, so beyond two blocks for each multiprocessor a
    // thread gets four items instead. All blocks are resident at once, since a second wave would be
    // slower.
    const std::int64_t threads = min_of(fold_threads, properties.most_threads);
    const std::int64_t rounds = ceil_div(n, threads);
    const std::int64_t wanted =
        clamp(std::int64_t{2} * properties.sms, ceil_div(rounds, 4), rounds);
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
    Config config = this->config(blocks, threads, stream);
    config.device = scope.device();
    const auto launch = [&](Partials<T> partials) {
      detail::launch(config, kernel, fold, items, partials, after, releases_early(properties, n));
    };
    if (blocks == 1) return launch({});
    if (cell_ != nullptr) return launch({cell_->partials, &cell_->tickets, 0});
    const Scratch scratch{largest_fold_type + static_cast<std::size_t>(blocks) * sizeof(T), stream,
                          fold.where};
    launch({advance(scratch.get<T>(), largest_fold_type), scratch.get<unsigned long long>(),
            Partials<T>::unlikely_ticket});
  }

 protected:
  Folding(const char* kind, Range range, const Term& term, const Op& op, const T& init,
          FoldResult<T> result, Where where)
      : KernelStep<Derived>{kind, where},
        fold_{range, term, op, init, result.target, result.cell != nullptr, where},
        cell_{result.cell} {
    if (result.target.data() != nullptr) return;
    raise(this->where_, "the result is an empty view, or a DeviceVar that was moved from or freed");
  }

 private:
  /// Returns the fold with the step's call site, which `named` may have changed.
  [[nodiscard]] Fold<Range, Term, Op, T> located() const {
    auto fold = fold_;
    fold.where = this->where_.as_run();
    return fold;
  }

  Fold<Range, Term, Op, T> fold_;
  ReductionCell<T>* cell_;
};

}  // namespace detail

/// A step that combines `init` and `term(i)`, for each `i < n`, into `result`, which is a
/// `DeviceVar` or a view of rank 0. `n` is any count that `ParallelFor` takes, and a bad one is
/// reported in the same way. `op` must be associative and commutative, but `init` need not be its
/// identity. The result has the same bits on every run. `term` is called once for each index, and
/// sees the old value of `result`. Two reductions into one `result` must not run side by side.
template <class Range, detail::Body Term, detail::Body Op, detail::Element T>
class [[nodiscard]] Reduce
    : public detail::Folding<Reduce<Range, Term, Op, T>, Range, Term, Op, T> {
 public:
  template <detail::Count N>
  [[nodiscard]] Reduce(N&& n, detail::BodyArgument<Term> term, detail::BodyArgument<Op> op,
                       detail::ValueArgument<T> init, detail::FoldResult<T> result,
                       detail::Where where = {})
      : Reduce::Folding("Reduce", detail::count_of(detail::view_of(std::forward<N>(n))),
                        detail::body_of(term), detail::body_of(op), init, result, where) {}
};

/// A step that adds `term(i)`, for each `i < n`, in the type of `result`. It is `Reduce` with `+`
/// and no initial value. With no items, the bytes of `result` become zero.
template <class Range, detail::Body Term, detail::Element T>
class [[nodiscard]] Sum
    : public detail::Folding<Sum<Range, Term, T>, Range, Term, detail::Plus<T>, T> {
 public:
  template <detail::Count N>
  [[nodiscard]] Sum(N&& n, detail::BodyArgument<Term> term, detail::FoldResult<T> result,
                    detail::Where where = {})
      : Sum::Folding("Sum", detail::count_of(detail::view_of(std::forward<N>(n))),
                     detail::body_of(term), {}, detail::BytesOf<T>{}.get(), result, where) {}
};

/// A step that sets `result` to the least `term(i)`, as `Reduce` would. A NaN among the terms gives
/// NaN. With no items it gives infinity, or else the type's largest value.
template <class Range, detail::Body Term, detail::Element T>
class [[nodiscard]] Minimum
    : public detail::Folding<Minimum<Range, Term, T>, Range, Term, detail::Extreme<T, false>, T> {
 public:
  template <detail::Count N>
  [[nodiscard]] Minimum(N&& n, detail::BodyArgument<Term> term, detail::FoldResult<T> result,
                        detail::Where where = {})
      : Minimum::Folding("Minimum", detail::count_of(detail::view_of(std::forward<N>(n))),
                         detail::body_of(term), {}, detail::Extreme<T, false>::identity(), result,
                         where) {}
};

/// A step that sets `result` to the greatest `term(i)`, as `Reduce` would. A NaN among the terms
/// gives NaN. With no items it gives minus infinity, or else the type's lowest value.
template <class Range, detail::Body Term, detail::Element T>
class [[nodiscard]] Maximum
    : public detail::Folding<Maximum<Range, Term, T>, Range, Term, detail::Extreme<T, true>, T> {
 public:
  template <detail::Count N>
  [[nodiscard]] Maximum(N&& n, detail::BodyArgument<Term> term, detail::FoldResult<T> result,
                        detail::Where where = {})
      : Maximum::Folding("Maximum", detail::count_of(detail::view_of(std::forward<N>(n))),
                         detail::body_of(term), {}, detail::Extreme<T, true>::identity(), result,
                         where) {}
};

template <detail::Count N, class Term, class Op, class R>
Reduce(N&&, Term, Op, detail::ResultOf<R>, R&&, detail::Where = {})
    -> Reduce<detail::CountOf<N>, Term, Op, detail::ResultOf<R>>;
template <detail::Count N, class Term, class R>
Sum(N&&, Term, R&&, detail::Where = {}) -> Sum<detail::CountOf<N>, Term, detail::ResultOf<R>>;
template <detail::Count N, class Term, class R>
Minimum(N&&, Term, R&&, detail::Where = {})
    -> Minimum<detail::CountOf<N>, Term, detail::ResultOf<R>>;
template <detail::Count N, class Term, class R>
Maximum(N&&, Term, R&&, detail::Where = {})
    -> Maximum<detail::CountOf<N>, Term, detail::ResultOf<R>>;

}  // namespace muda_like
