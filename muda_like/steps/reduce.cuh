#pragma once
#include <cmath>
#include <limits>

#include "muda_like/engine/kernel_step.cuh"
#include "muda_like/team/fold_of_teams.cuh"

// Declaring these spares every program the time to compile their headers.
struct __half;         // NOLINT(bugprone-reserved-identifier,readability-identifier-naming)
struct __nv_bfloat16;  // NOLINT(bugprone-reserved-identifier,readability-identifier-naming)

namespace muda_like {
namespace detail {

/// The type in which `T` is compared. A `float` holds every 16-bit float exactly.
template <class T>
using Comparable =
    std::conditional_t<std::same_as<T, __half> || std::same_as<T, __nv_bfloat16>, float, T>;

/// The GPU's own instructions order the zeros, but only that for a `float` can keep a NaN.
template <bool largest, std::floating_point Number>
__device__ Number extreme_on_gpu(Number a, Number b) {
#if defined(__CUDA_ARCH__) && __CUDA_ARCH__ >= 800
  if constexpr (std::same_as<Number, float>) {
    if (largest) asm("max.NaN.f32 %0, %0, %1;" : "+f"(a) : "f"(b));
    if (!largest) asm("min.NaN.f32 %0, %0, %1;" : "+f"(a) : "f"(b));
    return a;
  } else
#endif
  {
    return isnan(a) || isnan(b) ? a + b : largest ? fmax(a, b) : fmin(a, b);
  }
}

/// The operation of `Minimum` and `Maximum`. As in IEEE 754, it gives a NaN if either value is one,
/// and -0 is less than +0. So the result does not depend on the order of the terms.
template <class T, bool largest>
struct Extreme {
  using Number = Comparable<T>;
  static_assert(std::numeric_limits<Number>::is_specialized,
                "Minimum and Maximum need a result that is a number; use Reduce for other types");

  /// Returns the result of no items.
  static T identity() {
    using Limits = std::numeric_limits<Number>;
    if constexpr (Limits::has_infinity) {
      return T(largest ? -Limits::infinity() : Limits::infinity());
    } else {
      return largest ? Limits::lowest() : Limits::max();
    }
  }
  __host__ __device__ T operator()(const T& first, const T& second) const {
    const Number& a = first;
    const Number& b = second;
    if constexpr (!std::floating_point<Number>) {
      // NOLINTNEXTLINE(misc-redundant-expression): a user's type may have a NaN.
      return (largest ? a < b : b < a) || b != b ? second : first;
    } else {
#ifdef __CUDA_ARCH__
      return T(detail::extreme_on_gpu<largest>(a, b));
#else
      const bool takes_second =
          a == b ? std::signbit(a) == largest : (largest ? a < b : b < a) || std::isnan(b);
      return takes_second ? second : first;
#endif
    }
  }
};

template <int most, class Range, class Term, class Op, class T>
struct LimitedFold;

/// The base of the folds.
template <class Derived, class Range, class Term, class Op, class T, int most_registers = 0>
class Folding : public KernelStep<Derived> {
 public:
  /// Returns the same fold, with its kernel compiled for at most `n` registers a thread. It is a
  /// hint, which `Fuse`, clang and builds with `-rdc=true` or `-G` do not follow.
  template <int n>
    requires RegisterLimit<n>
  [[nodiscard]] LimitedFold<n, Range, Term, Op, T> registers() const {
    return {*this, fold_};
  }

  void operator()(StreamView stream) const { launch_with(Nothing{}, stream); }

  /// Returns the step's part for `Fuse` and `on_host`.
  [[nodiscard]] auto fused() const { return detail::part_for<Range>(located()); }

  /// Launches the kernel, whose last thread goes on to call `after()`. This is for the library's
  /// own use.
  template <class After>
  void launch_with(After after, StreamView stream) const {
    Config config = this->config(1, 1, stream);
    const EnqueueScope scope{stream, "a launch", config.where};
    detail::require_for_gpu(config.where, fold_.range, fold_.end.result.target);
    config.device = scope.device();
    detail::launch_fold<most_registers>(config, located(), after);
  }

 protected:
  template <class Other>
  Folding(const KernelStep<Other>& options, const Fold<Range, Term, Op, T>& fold)
      : KernelStep<Derived>{options}, fold_{fold} {}
  Folding(const char* kind, Range range, const Term& term, const Op& op, const T& init,
          FoldResult<T> result, Where where)
      : KernelStep<Derived>{kind, where}, fold_{range, term, {op, init, result}, where} {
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
};

/// What a fold's `registers` returns.
template <int most, class Range, class Term, class Op, class T>
struct [[nodiscard]] LimitedFold
    : Folding<LimitedFold<most, Range, Term, Op, T>, Range, Term, Op, T, most> {
  template <class Other>
  LimitedFold(const KernelStep<Other>& options, const Fold<Range, Term, Op, T>& fold)
      : LimitedFold::Folding(options, fold) {}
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
  template <detail::WorkCount N>
  [[nodiscard]] Reduce(N&& n, detail::BodyArgument<Term> term, detail::BodyArgument<Op> op,
                       detail::ValueArgument<T> init, detail::FoldResult<T> result,
                       detail::Where where = {})
      : Reduce::Folding("Reduce", detail::work_of(std::forward<N>(n)), detail::body_of(term),
                        detail::body_of(op), init, result, where) {}
};

/// A step that adds `term(i)`, for each `i < n`, in the type of `result`. It is `Reduce` with `+`
/// and no initial value. With no items, the bytes of `result` become zero.
template <class Range, detail::Body Term, detail::Element T>
class [[nodiscard]] Sum
    : public detail::Folding<Sum<Range, Term, T>, Range, Term, detail::Plus<T>, T> {
 public:
  template <detail::WorkCount N>
  [[nodiscard]] Sum(N&& n, detail::BodyArgument<Term> term, detail::FoldResult<T> result,
                    detail::Where where = {})
      : Sum::Folding("Sum", detail::work_of(std::forward<N>(n)), detail::body_of(term), {},
                     detail::BytesOf<T>{}.get(), result, where) {}
};

/// A step that sets `result` to the least `term(i)`, as `Reduce` would. A NaN among the terms gives
/// NaN. With no items it gives infinity, or else the type's largest value.
template <class Range, detail::Body Term, detail::Element T>
class [[nodiscard]] Minimum
    : public detail::Folding<Minimum<Range, Term, T>, Range, Term, detail::Extreme<T, false>, T> {
 public:
  template <detail::WorkCount N>
  [[nodiscard]] Minimum(N&& n, detail::BodyArgument<Term> term, detail::FoldResult<T> result,
                        detail::Where where = {})
      : Minimum::Folding("Minimum", detail::work_of(std::forward<N>(n)), detail::body_of(term), {},
                         detail::Extreme<T, false>::identity(), result, where) {}
};

/// A step that sets `result` to the greatest `term(i)`, as `Reduce` would. A NaN among the terms
/// gives NaN. With no items it gives minus infinity, or else the type's lowest value.
template <class Range, detail::Body Term, detail::Element T>
class [[nodiscard]] Maximum
    : public detail::Folding<Maximum<Range, Term, T>, Range, Term, detail::Extreme<T, true>, T> {
 public:
  template <detail::WorkCount N>
  [[nodiscard]] Maximum(N&& n, detail::BodyArgument<Term> term, detail::FoldResult<T> result,
                        detail::Where where = {})
      : Maximum::Folding("Maximum", detail::work_of(std::forward<N>(n)), detail::body_of(term), {},
                         detail::Extreme<T, true>::identity(), result, where) {}
};

template <detail::WorkCount N, class Term, class Op, class R>
Reduce(N&&, Term, Op, detail::ResultOf<R>, R&&, detail::Where = {})
    -> Reduce<detail::WorkOf<N>, Term, Op, detail::ResultOf<R>>;
template <detail::WorkCount N, class Term, class R>
Sum(N&&, Term, R&&, detail::Where = {}) -> Sum<detail::WorkOf<N>, Term, detail::ResultOf<R>>;
template <detail::WorkCount N, class Term, class R>
Minimum(N&&, Term, R&&, detail::Where = {})
    -> Minimum<detail::WorkOf<N>, Term, detail::ResultOf<R>>;
template <detail::WorkCount N, class Term, class R>
Maximum(N&&, Term, R&&, detail::Where = {})
    -> Maximum<detail::WorkOf<N>, Term, detail::ResultOf<R>>;

}  // namespace muda_like
