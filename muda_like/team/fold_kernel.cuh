// The kernels of the folds `Sum`, `Reduce`, `Minimum` and `Maximum`.
//
// The terms are dealt to the threads as the items of a loop are. Each block folds its share and
// stores that partial result, and a second kernel of one block folds those. The invariant is that
// it takes them in block order, so the bits of the result do not depend on which block finished
// last, and that it reads nothing which this fold has not written.
//
// Directly on a stream, a second launch would cost the host more than the kernel costs the GPU. So
// a `DeviceVar` has room for the partial results, and a counter that is zero between folds. Each
// block then draws a ticket from it, and the one that gets the last does the second kernel's work.
#pragma once
#include "muda_like/team/fold_part.cuh"

namespace muda_like::detail {

/// Where the blocks of a fold leave their partial results.
template <class T>
struct Partials {
  T* values;
  int* count;                   ///< The number of blocks that had any terms, for the second kernel.
  unsigned long long* tickets;  ///< It is null unless they take the second kernel's place.
};

/// Scratch memory for `n` values, after room for one number.
template <class T>
class FoldScratch {
 public:
  FoldScratch(std::int64_t n, StreamView stream, Where where)
      : scratch_{largest_fold_type + bytes_of<T>(n, where), stream, where} {}

  template <class Number>
  [[nodiscard]] Number* number() const {
    return scratch_.get<Number>();
  }
  [[nodiscard]] T* values() const { return detail::advance(scratch_.get<T>(), largest_fold_type); }

 private:
  Scratch scratch_;
};

template <class T>
struct Load {
  __device__ T operator()(unsigned i) const { return values[i]; }

  const T* values;
};

/// Ends a fold in one block, whose thread 0 goes on to call `after()`.
template <class Op, class T, class After>
struct FoldEnding {
  /// Returns the fold of `count` partial results to thread 0. The whole block must call it.
  template <int batch>
  __device__ __forceinline__ T fold_partials(BlockThreads<>& block, int count) const {
    const Share<unsigned, Load<T>> share{
        threadIdx.x, static_cast<unsigned>(count), blockDim.x, {partials.values}};
    return block.fold_for_leader(detail::fold_run<batch>(share, end.op, end.init),
                                 min(count, block.size()), end.op);
  }

  __device__ __forceinline__ void store(bool has_terms, const T& total) const {
    if (threadIdx.x != 0) return;
    *end.result.target.data() = detail::finish_fold<GpuThreads>(has_terms, total, end.op, end.init);
    detail::call_body(after);
  }

  FoldEnd<Op, T> end;
  Partials<T> partials;
  After after;
};

/// Returns true, in all its threads, in the block that is the last of its grid to call this. That
/// block then sees what thread 0 of every block wrote before. `tickets` is zero before and after.
__device__ __forceinline__ bool is_last_block(unsigned long long* tickets) {
  const unsigned long long ticket = threadIdx.x == 0 ? draw_ticket(tickets) : 0;
  if (!__syncthreads_or(ticket == gridDim.x - 1)) return false;
  if (threadIdx.x == 0) *tickets = 0;
  return true;
}

/// The first kernel, in which a thread asks for a `batch` of terms at once.
template <class Deal, int batch, class Term, class Op, class T, class After>
struct FoldTerms {
  using Range = decltype(Deal::range);
  static constexpr int largest_block = MUDA_LIKE_DETAIL_ANY_BLOCK;

  MUDA_LIKE_DETAIL_WORK void operator()() const {
    // The arithmetic can overlap the previous kernel, unless it has to read the count first.
    if (Range::on_device && !wait_for_previous(trigger)) return;
    // A bad count folds nothing, but the kernel goes on, because `after` may be what ends a loop.
    std::int64_t n = deal.range.load();
    if (!deal.range.template accepts<Term, Range::rank, Deal::is_small>(n, where)) n = 0;
    const auto& [end, partials, after] = ending;
    const auto share = deal.share(term, n);
    const int valid = __syncthreads_count(share.first < share.past);
    if (!Range::on_device && !wait_for_previous(trigger)) return;
    note_step(where);
    T total = detail::fold_run<batch>(share, end.op, end.init);
    if (trigger == Trigger::at_end) trigger_next();
    BlockThreads block;
    total = block.fold_for_leader(total, valid, end.op);
    if (gridDim.x > 1) {
      if (threadIdx.x == 0) new (partials.values + blockIdx.x) T(total);
      if (partials.tickets == nullptr) {
        if (is_first_thread()) *partials.count = deal.busy_blocks(n);
        return;
      }
      if (!is_last_block(partials.tickets)) return;
      total = ending.template fold_partials<1>(block, deal.busy_blocks(n));
    }
    ending.store(n != 0, total);
  }

  Trigger trigger;
  Deal deal;
  Term term;
  FoldEnding<Op, T, After> ending;
  Where where;
};

/// The second kernel.
template <class Op, class T, class After>
struct FoldPartials {
  static constexpr int largest_block = MUDA_LIKE_DETAIL_ANY_BLOCK;

  MUDA_LIKE_DETAIL_WORK void operator()() const {
    if (!wait_for_previous(true)) return;
    BlockThreads block;
    const int count = *ending.partials.count;
    // Where all the blocks are busy or none is, their results are asked for without waiting for
    // that.
    const T total = ending.template fold_partials<(sizeof(T) <= 16 ? tuning::fold_batch : 1)>(
        block, blocks != 0 ? blocks : *ending.partials.count);
    ending.store(count != 0, total);
  }

  FoldEnding<Op, T, After> ending;
  int blocks;  ///< It is 0 if the count of the terms is in device memory.
};

/// Launches a fold by one kind of deal, in the given shape.
template <class Deal, int batch, class Range, class Term, class Op, class T, class After>
void launch_fold_as(Config& config, void (*kernel)(FoldTerms<Deal, batch, Term, Op, T, After>),
                    const Deal& deal, const LaunchShape& shape, std::int64_t blocks,
                    const Fold<Range, Term, Op, T>& fold, const After& after) {
  const auto launch = [&](const Partials<T>& partials) {
    const FoldEnding<Op, T, After> ending{fold.end, partials, after};
    config.grid = blocks;
    config.block = shape.threads;
    detail::launch(config, kernel, {shape.trigger, deal, fold.term, ending, fold.where});
    if (blocks == 1 || partials.tickets != nullptr) return;
    const auto second = generated<FoldPartials<Op, T, After>>;
    config.grid = 1;
    config.block = min_of(32 * ceil_div(blocks, 32),
                          properties_of(second, config.device, fold.where).most_threads);
    detail::launch(config, second, {ending, Range::on_device ? 0 : static_cast<int>(blocks)});
  };
  if (blocks == 1) return launch({});
  if (fold.end.result.is_in_cell && blocks <= most_fold_blocks) {
    auto* const cell = reinterpret_cast<ReductionCell<T>*>(fold.end.result.target.data());
    return launch({cell->partials, &cell->count,
                   config.stream.is_capturing(fold.where) ? nullptr : &cell->tickets});
  }
  const FoldScratch<T> scratch{blocks, config.stream, fold.where};
  launch({scratch.values(), scratch.template number<int>(), nullptr});
}

/// Launches a fold, whose last thread goes on to call `after()`. `config` must have its device.
/// `registers` is the user's limit or 0.
template <int registers, class Range, class Term, class Op, class T, class After>
void launch_fold(Config& config, const Fold<Range, Term, Op, T>& fold, const After& after) {
  const std::int64_t most = fold.range.most(fold.where);
  const auto launches =
      [&]<class Deal, int batch>(void (*kernel)(FoldTerms<Deal, batch, Term, Op, T, After>)) {
        const KernelProperties properties = properties_of(kernel, config.device, fold.where);
        const std::int64_t n = Range::on_device ? min_of(most, properties.own_threads) : most;
        const LaunchShape shape = shape_fold(n, properties);
        const Deal deal{fold.range, shape};
        // Columns can be no taller than the box, so a flat one may have too many.
        if (!deal.is_possible(n) || deal.blocks(n) > 2 * tuning::fold_blocks) return false;
        detail::launch_fold_as(config, kernel, deal, shape, clamp(deal.blocks(n), 1, INT32_MAX),
                               fold, after);
        return true;
      };
  // The term of a box is likely to be a stencil, which has a batch of loads by itself.
  constexpr int batch = Range::is_box ? 1 : tuning::fold_batch;
  using Fastest = DealOf<Range, true>;
  const auto usual = entry_of<registers, FoldTerms<Fastest, batch, Term, Op, T, After>>();
  if constexpr (Range::is_box && registers == 0 && has_few_arrays<Term, Range::rank>) {
    const bool waits =
        properties_of(usual, config.device, fold.where).registers <= tuning::waiting_registers;
    if (waits && launches(generated<FoldTerms<Fastest, tuning::fold_batch, Term, Op, T, After>>))
      return;
  }
  if (!launches(usual))
    launches(entry_of<registers, FoldTerms<Runs<Range>, batch, Term, Op, T, After>>());
}

}  // namespace muda_like::detail
