#pragma once
#include "muda_like/step/count.cuh"
#include "muda_like/step/fold.cuh"

namespace muda_like {
namespace detail {

template <class Range, class Term, class Op, class T>
struct Fold {
  static_assert(Range::rank == 1, "Sum and Reduce take a count, not an Extent: pass its size()");
  static_assert(sizeof(T) <= largest_fold_type,
                "the result of a Sum or Reduce is at most 512 bytes");

  Range range;
  Term term;
  Op op;
  T init;
  ReductionCell<T>* cell;
  Where where;

  __device__ void finish(std::int64_t n, const T& total) const {
    cell->value = n == 0 ? init : T(call_body(op, init, total));
  }

  [[nodiscard]] std::int64_t width() const { return range.most(where); }
  __device__ __forceinline__ void run(auto& team) const {
    team.sync();
    const std::int64_t n = range.load()[0];
    require_count<IndexOf<Term>>(n, where);
    const T share = fold_share<false>(n, term, op, init);
    const T total = team.fold_for_leader(share, blocks_with_items(n), op, cell->partials);
    if (team.is_leader()) finish(n, total);
  }
};

inline constexpr int fold_threads = 512;

/// The last block to arrive folds the partial results, in block order, and then runs `after`.
template <class Range, class Term, class Op, class T, class After>
__global__ void __launch_bounds__(fold_threads)
    reduce(Fold<Range, Term, Op, T> fold, After after, bool early) {
#ifdef __CUDA_ARCH__
  if (!wait_for_previous(early)) return;
  // A bad count folds nothing, but the kernel goes on: `after` may be what ends a loop.
  std::int64_t n = fold.range.load()[0];
  if (!can_count<IndexOf<Term>>(n)) [[unlikely]] {
    if (is_first_thread()) report_count<IndexOf<Term>>(n, fold.where);
    n = 0;
  }
  const int thread = static_cast<int>(threadIdx.x);
  T value = fold_share<true>(n, fold.term, fold.op, fold.init);
  if (gridDim.x > 1) {
    T* const partials = fold.cell->partials;
    unsigned ticket = 0;
    if (thread == 0) {
      partials[blockIdx.x] = value;
      asm volatile("atom.acq_rel.gpu.inc.u32 %0, [%1], %2;"
                   : "=r"(ticket)
                   : "l"(&fold.cell->arrived), "r"(gridDim.x - 1)
                   : "memory");
    }
    if (!__syncthreads_or(ticket == gridDim.x - 1)) return;
    const int blocks = blocks_with_items(n);
    if (thread < blocks) value = partials[thread];
    for (int i = thread + fold_threads; i < blocks; i += fold_threads) {
      value = T(call_body(fold.op, value, partials[i]));
    }
    value = fold_block<0>(value, min(blocks, fold_threads), fold.op);
  }
  if (thread != 0) return;
  fold.finish(n, value);
  after();
#endif
}

/// The work of `Sum` and `Reduce`.
template <class Derived, class Range, class Term, class Op, class T>
class Folding : public KernelStep<Derived> {
 public:
  void operator()(StreamView stream) const { launch_with(Nothing{}, stream); }

  [[nodiscard]] auto fused() const { return detail::Synchronized{fold_}; }

  template <class After>
  void launch_with(After after, StreamView stream) const {
    const auto kernel = reduce<Range, Term, Op, T, After>;
    const std::int64_t n = fold_.range.most(fold_.where);
    const EnqueueScope on{stream, "a launch", fold_.where};
    const KernelProperties properties = properties_of(kernel, on.device(), fold_.where);
    // Blocks arrive one at a time, so past two a multiprocessor they get four items a thread. There
    // is one wave of them: a second would make the first wait for it.
    const std::int64_t rounds = ceil_div(n, fold_threads);
    const std::int64_t wanted =
        clamp(std::int64_t{2} * properties.sms, ceil_div(rounds, 4), rounds);
    const std::int64_t blocks =
        clamp(wanted, 1, min_of(properties.resident_blocks, most_fold_blocks));
    detail::launch(this->config(blocks, fold_threads, stream), kernel, fold_, after,
                   releases_early(properties, n));
  }

 protected:
  Folding(Range range, Term term, Op op, const T& init, DeviceVar<T>& result, Where where)
      : KernelStep<Derived>{where},
        fold_{range, term, op, init, reinterpret_cast<ReductionCell<T>*>(result.view().data()),
              where} {}

 private:
  Fold<Range, Term, Op, T> fold_;
};

}  // namespace detail

/// Folds `init` and `term(i)`, for each `i < n`, into `result` by an associative and commutative
/// `op`. The bits are the same on every run. `term` is called once per index, and sees the old
/// `result`. Two folds into one `result` must not run side by side.
template <class Range, detail::Body Term, detail::Body Op, detail::Element T>
class [[nodiscard]] Reduce
    : public detail::Folding<Reduce<Range, Term, Op, T>, Range, Term, Op, T> {
 public:
  template <detail::Count N>
  [[nodiscard]] Reduce(N&& n, Term term, Op op, const std::type_identity_t<T>& init,
                       DeviceVar<T>& result, detail::Where where = {})
      : Reduce::Folding{
            detail::range_of(detail::view_of(std::forward<N>(n))), term, op, init, result, where} {}
};

/// `Reduce` by `+` from zero, in the type of `result`.
template <class Range, detail::Body Term, detail::Element T>
class [[nodiscard]] Sum
    : public detail::Folding<Sum<Range, Term, T>, Range, Term, detail::Plus<T>, T> {
 public:
  template <detail::Count N>
  [[nodiscard]] Sum(N&& n, Term term, DeviceVar<T>& result, detail::Where where = {})
      : Sum::Folding{detail::range_of(detail::view_of(std::forward<N>(n))),
                     term,
                     detail::Plus<T>{},
                     detail::BytesOf<T>{}.get(),
                     result,
                     where} {}
};

template <detail::Count N, class Term, class Op, class T>
Reduce(N&&, Term, Op, std::type_identity_t<T>, DeviceVar<T>&, detail::Where = {})
    -> Reduce<detail::RangeOf<N>, Term, Op, T>;
template <detail::Count N, class Term, class T>
Sum(N&&, Term, DeviceVar<T>&, detail::Where = {}) -> Sum<detail::RangeOf<N>, Term, T>;

}  // namespace muda_like
