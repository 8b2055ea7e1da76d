#pragma once
#include "muda_like/fuse/team.cuh"
#include "muda_like/graph/if.cuh"
#include "muda_like/graph/repeat.cuh"
#include "muda_like/steps/fill.cuh"

// Each step that can be fused, as plain data with `width()`, the most threads that it can use, and
// `run(team)`.
namespace muda_like::detail {

template <class S>
struct Fused {
  static_assert(sizeof(S) == 0,
                "this step cannot be fused: Fuse takes ParallelFor, Once, Sum, Reduce, Fill, "
                "Sequence, While, If and Repeat");

  explicit Fused(const S& /*step*/) {}
  [[nodiscard]] std::int64_t width() const { return 0; }
  __device__ void run(Team& /*team*/) const {}
};

template <class... S>
struct FusedList;

template <>
struct FusedList<> {
  [[nodiscard]] static std::int64_t width() { return 1; }
  __device__ void run(Team& /*team*/) const {}
};

template <class First, class... Rest>
struct FusedList<First, Rest...> {
  explicit FusedList(const First& head, const Rest&... tail) : first{head}, rest{tail...} {}

  [[nodiscard]] std::int64_t width() const { return clamp(first.width(), rest.width(), INT64_MAX); }
  __device__ __forceinline__ void run(Team& team) const {
    first.run(team);
    rest.run(team);
  }

  Fused<First> first;
  FusedList<Rest...> rest;
};

template <class Positions, class... S>
FusedList<S...> fuse(const StepTuple<Positions, S...>& steps) {
  return steps.apply([](const S&... each) { return FusedList<S...>{each...}; });
}

template <class Range, class F>
struct Fused<ParallelFor<Range, F>> {
  explicit Fused(const ParallelFor<Range, F>& step)
      : range{step.range_}, f{step.f_}, where{step.where_} {}

  [[nodiscard]] std::int64_t width() const { return range.most(where); }
  __device__ __forceinline__ void run(Team& team) const {
    team.spread();
    const auto extent = indexable<F>(range, where);
    if constexpr (Range::rank == 1) {
      sweep<CounterFor<IndexOf<F>>>(extent);
    } else if (extent.size() <= INT32_MAX) {  // Division is far cheaper in 32 bits.
      sweep<std::uint32_t>(extent);
    } else {
      sweep<std::uint64_t>(extent);
    }
  }

  template <class Counter>
  __device__ __forceinline__ void sweep(Extent<Range::rank> extent) const {
    const auto n = static_cast<Counter>(extent.size());
    const auto nx = static_cast<Counter>(extent[0]);
    const auto ny = static_cast<Counter>(extent[1]);
#pragma unroll 1
    for (Counter i = blockIdx.x * blockDim.x + threadIdx.x; i < n; i += gridDim.x * blockDim.x) {
      const Counter row = Range::rank > 1 ? i / nx : 0;
      const Counter layer = Range::rank > 2 ? row / ny : 0;
      invoke_at<Range::rank>(f, i - row * nx, static_cast<std::int64_t>(row - layer * ny),
                             static_cast<std::int64_t>(layer));
    }
  }

  Range range;
  F f;
  Where where;
};

template <class T>
struct Fused<Fill<T>> : Fused<ParallelFor<HostCount<1>, Assign<T>>> {
  explicit Fused(const Fill<T>& step) : Fused<ParallelFor<HostCount<1>, Assign<T>>>{step.loop_} {}
};

template <class F>
struct Fused<Once<F>> {
  explicit Fused(const Once<F>& step) : f{step.f_} {}

  [[nodiscard]] static std::int64_t width() { return 1; }
  __device__ __forceinline__ void run(Team& team) const {
    team.gather();
    if (Team::is_leader()) call_body(f);
  }

  F f;
};

template <class Derived, class Range, class Term, class Op, class T>
struct Fused<Folding<Derived, Range, Term, Op, T>> {
  explicit Fused(const Folding<Derived, Range, Term, Op, T>& step) : fold{step.fold_} {}

  [[nodiscard]] std::int64_t width() const { return fold.range.most(fold.where); }
  __device__ __forceinline__ void run(Team& team) const {
    team.spread();
    const std::int64_t n = fold.range.load()[0];
    require_count<IndexOf<Term>>(n, fold.where);
    const T share = fold_share<false>(n, fold.term, fold.op, fold.init);
    const T total = team.gather(share, blocks_with_items(n), fold.op, fold.cell->partials);
    if (Team::is_leader()) fold.finish(n, total);
  }

  Fold<Range, Term, Op, T> fold;
};

template <class Range, class Term, class T>
struct Fused<Sum<Range, Term, T>> : Fused<Folding<Sum<Range, Term, T>, Range, Term, Plus<T>, T>> {
  using Fused<Folding<Sum<Range, Term, T>, Range, Term, Plus<T>, T>>::Fused;
};

template <class Range, class Term, class Op, class T>
struct Fused<Reduce<Range, Term, Op, T>>
    : Fused<Folding<Reduce<Range, Term, Op, T>, Range, Term, Op, T>> {
  using Fused<Folding<Reduce<Range, Term, Op, T>, Range, Term, Op, T>>::Fused;
};

template <class... S>
struct Fused<Sequence<S...>> : FusedList<S...> {
  explicit Fused(const Sequence<S...>& step) : FusedList<S...>{detail::fuse(step.steps_)} {}
};

template <class... S>
struct Fused<Repeat<S...>> {
  explicit Fused(const Repeat<S...>& step) : n{step.n_}, body{detail::fuse(step.steps_)} {}

  [[nodiscard]] std::int64_t width() const { return body.width(); }
  __device__ __forceinline__ void run(Team& team) const {
#pragma unroll 1
    for (std::int64_t pass = 0; pass < n; ++pass) body.run(team);
  }

  std::int64_t n;
  FusedList<S...> body;
};

template <class Test, class... S>
struct Fused<While<Test, S...>> {
  explicit Fused(const While<Test, S...>& step)
      : test{step.test_}, body{detail::fuse(step.steps_)} {}

  [[nodiscard]] std::int64_t width() const { return body.width(); }
  __device__ __forceinline__ void run(Team& team) const {
    while (team.decide(test)) body.run(team);
  }

  Test test;
  FusedList<S...> body;
};

template <class Test, class Then, class Otherwise>
struct Fused<If<Test, Then, Otherwise>> {
  explicit Fused(const If<Test, Then, Otherwise>& step)
      : test{step.test_}, branches{step.then_, step.otherwise_} {}

  [[nodiscard]] std::int64_t width() const { return branches.width(); }
  __device__ __forceinline__ void run(Team& team) const {
    if (team.decide(test)) {
      branches.first.run(team);
    } else {
      branches.rest.run(team);
    }
  }

  Test test;
  FusedList<Then, Otherwise> branches;
};

}  // namespace muda_like::detail
