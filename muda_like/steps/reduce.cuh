// `Sum` and `Reduce`, each of which is one kernel that allocates nothing.
//
// Each block folds its share of the terms and stores that partial result beside the `DeviceVar`'s
// value. It then takes a ticket from a counter, and the block that gets the last ticket folds the
// partial results. The invariant is that it folds them in block order, so the bits of the result do
// not depend on which block finished last. The counter wraps to zero, ready for the next reduction.
#pragma once
#include "muda_like/step/count.cuh"
#include "muda_like/step/fold.cuh"

namespace muda_like {
namespace detail {

/// Everything that a reduction needs. It is the kernel's argument, and also the part for `Fuse`.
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

  /// Stores the result, given the fold of `n` terms.
  __device__ void finish(std::int64_t n, const T& total) const {
    // Zero bytes need not be the identity of a user's `+`, so a sum uses them only if it is empty.
    constexpr bool is_sum = std::same_as<Op, Plus<T>>;
    cell->value = n == 0 ? init : is_sum ? total : detail::call_with_values<T>(op, init, total);
  }

  [[nodiscard]] std::int64_t width() const { return range.most(where); }
  __device__ __forceinline__ void run(auto& team) const {
    team.sync();
    note_step(where);
    const std::int64_t n = detail::items_for<Term>(range, where);
    const T share = detail::fold_share<false>(n, term, op, init);
    const T total = team.fold_for_leader(share, blocks_with_items(n), op, cell->partials);
    if (team.is_leader()) finish(n, total);
  }
};

inline constexpr int fold_threads = 512;

/// The reduction's kernel. The thread that stores the result goes on to call `after()`.
template <class Range, class Term, class Op, class T, class After>
__global__ void MUDA_LIKE_DETAIL_LAUNCH_BOUNDS(fold_threads)
    reduce(Fold<Range, Term, Op, T> fold, After after, bool early) {
#ifdef __CUDA_ARCH__
  if (!wait_for_previous(early)) return;
  note_step(fold.where);
  // A bad count folds nothing, but the kernel goes on, because `after` may be what ends a loop.
  std::int64_t n = fold.range.load();
  if (!fold.range.template accepts<Term>(n, fold.where)) n = 0;
  const int thread = static_cast<int>(threadIdx.x);
  T value = detail::fold_share<true>(n, fold.term, fold.op, fold.init);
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
    const int threads = static_cast<int>(blockDim.x);
    for (int i = thread + threads; i < blocks; i += threads) {
      value = detail::call_with_values<T>(fold.op, value, partials[i]);
    }
    value = detail::fold_block<0>(value, min(blocks, threads), fold.op);
  }
  if (thread != 0) return;
  fold.finish(n, value);
  after();
#endif
}

/// The base of `Sum` and `Reduce`.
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
    const auto kernel = reduce<Range, Term, Op, T, After>;
    const auto fold = located();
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
    detail::launch(this->config(blocks, threads, stream), kernel, fold, after,
                   releases_early(properties, n));
  }

 protected:
  Folding(const char* kind, Range range, const Term& term, const Op& op, const T& init,
          DeviceVar<T>& result, Where where)
      : KernelStep<Derived>{kind, where},
        fold_{range, term, op, init, reinterpret_cast<ReductionCell<T>*>(result.data()), where} {
    if (fold_.cell == nullptr) raise(this->where_, "the DeviceVar was moved from or freed");
  }

 private:
  /// Returns the fold with the step's call site, which `named` may have changed.
  [[nodiscard]] Fold<Range, Term, Op, T> located() const {
    auto fold = fold_;
    fold.where = this->where_.as_run();
    return fold;
  }

  Fold<Range, Term, Op, T> fold_;
};

}  // namespace detail

/// A step that combines `init` and `term(i)`, for each `i < n`, into `result`. `op` must be
/// associative and commutative, but `init` need not be its identity. The result has the same bits
/// on every run. `term` is called once for each index, and sees the old value of `result`. Two
/// reductions into one `result` must not run side by side. A bad count is reported as by
/// `ParallelFor`.
template <class Range, detail::Body Term, detail::Body Op, detail::Element T>
class [[nodiscard]] Reduce
    : public detail::Folding<Reduce<Range, Term, Op, T>, Range, Term, Op, T> {
 public:
  template <detail::Count N>
  [[nodiscard]] Reduce(N&& n, detail::BodyArgument<Term> term, detail::BodyArgument<Op> op,
                       detail::ValueArgument<T> init, DeviceVar<T>& result,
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
  [[nodiscard]] Sum(N&& n, detail::BodyArgument<Term> term, DeviceVar<T>& result,
                    detail::Where where = {})
      : Sum::Folding("Sum", detail::count_of(detail::view_of(std::forward<N>(n))),
                     detail::body_of(term), {}, detail::BytesOf<T>{}.get(), result, where) {}
};

template <detail::Count N, class Term, class Op, class T>
Reduce(N&&, Term, Op, std::type_identity_t<T>, DeviceVar<T>&, detail::Where = {})
    -> Reduce<detail::CountOf<N>, Term, Op, T>;
template <detail::Count N, class Term, class T>
Sum(N&&, Term, DeviceVar<T>&, detail::Where = {}) -> Sum<detail::CountOf<N>, Term, T>;

}  // namespace muda_like
