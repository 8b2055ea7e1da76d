// How a wrapper such as Sequence, While or Graph stores the steps that it is given.
#pragma once
#include <string_view>
#include <utility>
#include <vector>

#include "muda_like/launch/step.cuh"

namespace muda_like::detail {

/// True for `Graph`, which cannot be copied. A wrapper refers to one that is given as an lvalue.
template <class S>
inline constexpr bool is_borrowed = false;

template <class S>
struct StorageFor {
  static constexpr bool borrows = std::is_lvalue_reference_v<S> && is_borrowed<std::decay_t<S>>;
  static_assert(borrows || std::is_constructible_v<std::decay_t<S>, S>,
                "a wrapper copies its steps, and this one cannot be copied: std::move it");

  using Type = std::conditional_t<borrows, std::reference_wrapper<std::remove_reference_t<S>>,
                                  std::decay_t<S>>;
};

/// The type in which a wrapper stores an argument whose forwarding type is `S`.
template <class S>
using Stored = typename StorageFor<S>::Type;

template <class R>
using RangeReference = decltype(*std::begin(std::declval<R&>()));

/// A range of steps that is not itself a step.
template <class R>
concept StepRange = !Step<R> && Step<RangeReference<R>>;

/// How an element is taken from `R`. It is moved only if it cannot be copied and its container is a
/// temporary.
template <StepRange R, class S = std::remove_reference_t<RangeReference<R>>>
using RangeElement =
    std::conditional_t<std::is_lvalue_reference_v<R> || std::ranges::enable_borrowed_range<R> ||
                           std::is_copy_constructible_v<S>,
                       S&, S&&>;

/// The type of a constructor's parameter for a step. With a plain `S`, nvcc turns an argument such
/// as `HostCall{[] {}}` into host code that does not compile.
template <class S>
struct StepArgument {
  template <std::convertible_to<S> A>
  StepArgument(A&& argument) : step(std::forward<A>(argument)) {}

  S step;
};

/// One element of a tuple. It is mutable because a user's step may have a non-const `operator()`.
template <std::size_t position, class S>
struct Slot {
  mutable S value;
};

/// The element of a tuple at `position`.
template <std::size_t position, class S>
__host__ __device__ S& element_at(const Slot<position, S>& slot) {
  return slot.value;
}

/// Enqueues `step` if it is `wanted`. In a kernel, what follows a fire-and-forget launch must be a
/// tail launch, so this also updates `stream`.
#pragma nv_exec_check_disable
template <bool wanted, class S>
__host__ __device__ void run_step([[maybe_unused]] S& step, StreamView& stream) {
  if constexpr (wanted) static_cast<void>(step(StreamView{stream}));
#ifndef __CUDA_ARCH__
  if constexpr (wanted && !runs_from_kernels<S>) finish_if_synchronous(stream, {});
#endif
  stream = StreamAccess::after(stream);
}

/// Steps of one type whose number is known only at run time. As a step, it runs them in order.
template <class S>
struct StepVector {
  template <class R>
    requires(!Step<R>)
  StepVector(R&& range, Where where = {}) {
    for (auto&& step : range) {
      if constexpr (std::same_as<S, AnyStep>) {
        if (!step)
          raise(where, format("step %lld of the range is an empty AnyStep", std::ssize(steps)));
      }
      steps.emplace_back(static_cast<RangeElement<R>>(step));
    }
  }
  void operator()(StreamView stream) const {
    for (S& step : steps) detail::run_step<true>(step, stream);
  }

  mutable std::vector<S> steps;
};

/// How a wrapper stores the range of steps `R`.
template <StepRange R>
using StoredRange = StepVector<Stored<RangeElement<R>>>;

template <class Positions, class... S>
struct StepTuple;

/// A tuple of steps. Unlike `std::tuple`, device code can copy it and run it.
template <std::size_t... position, class... S>
struct StepTuple<std::index_sequence<position...>, S...> : Slot<position, S>... {
  /// Calls `visit(steps...)`.
  decltype(auto) apply(auto visit) const { return visit(Slot<position, S>::value...); }

  /// Enqueues the first `n` steps in order.
#pragma nv_exec_check_disable
  template <std::size_t n = sizeof...(S)>
  __host__ __device__ void operator()([[maybe_unused]] StreamView stream) const {
    (detail::run_step<(position < n)>(Slot<position, S>::value, stream), ...);
  }
};

template <class... S>
using Steps = StepTuple<std::index_sequence_for<S...>, S...>;

}  // namespace muda_like::detail
