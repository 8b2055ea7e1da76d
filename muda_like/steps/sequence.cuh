#pragma once
#include "muda_like/engine/part.cuh"

namespace muda_like {

/// A step that runs other steps in order: `Sequence{a, b}`, or `Sequence{range}` for a range of
/// steps whose length is known only at run time. It copies the steps, but only refers to a `Graph`
/// that is given as an lvalue. It throws what they throw, and a kernel can launch it if it can
/// launch them all.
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
    steps_(stream);
  }
  void operator()(StreamView stream) const
    requires(!from_kernels)
  {
    detail::require_host_stream(stream, {});
    steps_(stream);
  }

  /// Returns the step's part for `Fuse` and `on_host`. Each of its steps needs `fused()`.
  [[nodiscard]] auto fused() const { return detail::Synchronized{detail::parts_of(steps_)}; }

 private:
  detail::Steps<S...> steps_;
};

template <Step... S>
Sequence(S&&...) -> Sequence<detail::Stored<S>...>;
template <detail::StepRange R>
Sequence(R&&) -> Sequence<detail::StoredRange<R>>;

template <class... S>
inline constexpr bool detail::runs_from_kernels<Sequence<S...>> = detail::FromKernels<S...>;

}  // namespace muda_like
