#pragma once
#include <concepts>
#include <utility>

#include "muda_like/launch/step.cuh"

namespace muda_like {
namespace detail {

template <class S>
struct Borrowed {
  Borrowed(S& borrowed) : step{&borrowed} {}
  void operator()(StreamView stream) const { (*step)(stream); }

  S* step;
};

/// Specialized for `Graph`, which a wrapper refers to when it is given as an lvalue.
template <class S>
inline constexpr bool is_borrowed = false;

template <class S>
struct StorageFor {
  static constexpr bool borrows = std::is_lvalue_reference_v<S> && is_borrowed<std::decay_t<S>>;
  static_assert(borrows || std::is_constructible_v<std::decay_t<S>, S>,
                "a wrapper copies its steps, and this one cannot be copied: std::move it");

  using Type = std::conditional_t<borrows, Borrowed<std::remove_reference_t<S>>, std::decay_t<S>>;
};

template <class S>
using Stored = typename StorageFor<S>::Type;

/// A constructor's parameter for a step. With a plain `S`, nvcc turns an argument such as
/// `HostCall{[] {}}` into host code that does not compile.
template <class S>
struct StepArgument {
  template <std::convertible_to<S> A>
  StepArgument(A&& argument) : step(std::forward<A>(argument)) {}

  S step;
};

template <std::size_t position, class S>
struct Slot {
  mutable S step;
};

template <class Positions, class... S>
struct Slots;

/// A tuple that kernels can copy.
template <std::size_t... position, class... S>
struct Slots<std::index_sequence<position...>, S...> : Slot<position, S>... {
  /// Calls `visit(steps...)`.
#pragma nv_exec_check_disable
  template <class Visit>
  __host__ __device__ decltype(auto) apply(Visit&& visit) const {
    return visit(Slot<position, S>::step...);
  }

#pragma nv_exec_check_disable
  __host__ __device__ void run([[maybe_unused]] StreamView stream) const {
    ((static_cast<void>(Slot<position, S>::step(StreamView{stream})),
      stream = StreamAccess::after(stream)),
     ...);
  }
};

template <class... S>
using Steps = Slots<std::index_sequence_for<S...>, S...>;

}  // namespace detail

/// Steps that run in order, as one step.
template <class... S>
  requires(Step<S> && ...)
class [[nodiscard]] Sequence {
  static constexpr bool from_kernels = detail::FromKernels<S...>;

 public:
  [[nodiscard]] __host__ __device__ explicit Sequence(S... steps)
    requires from_kernels
      : steps_{{steps}...} {}
  [[nodiscard]] explicit Sequence(detail::StepArgument<S>... steps)
    requires(!from_kernels)
      : steps_{{std::move(steps.step)}...} {}

  __host__ __device__ void operator()(StreamView stream) const
    requires from_kernels
  {
    steps_.run(stream);
  }
  void operator()(StreamView stream) const
    requires(!from_kernels)
  {
    detail::StreamAccess::on_host(stream, {});
    steps_.run(stream);
  }

 private:
  friend struct detail::Fused<Sequence>;

  detail::Steps<S...> steps_;
};

template <Step... S>
Sequence(S&&...) -> Sequence<detail::Stored<S>...>;

template <class... S>
inline constexpr bool detail::runs_from_kernels<Sequence<S...>> = detail::FromKernels<S...>;

}  // namespace muda_like
