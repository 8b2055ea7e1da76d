#pragma once
#include "muda_like/engine/kernel_step.cuh"

namespace muda_like {
namespace detail {

template <class F>
__global__ void once(F f) {
  if (wait_for_previous(true)) f();
}

/// A `Once` in a fused kernel. The team's leader calls `f` between the two halves of a barrier.
template <class F>
struct OncePart {
  static constexpr bool begins_with_leader = true;
  static constexpr bool may_be_narrow = true;
  [[nodiscard]] std::int64_t width() const {
    detail::require_for_gpu(body.where, body.f);
    return 1;
  }
  [[nodiscard]] __device__ static bool fits(unsigned /*threads*/) { return true; }
#pragma nv_exec_check_disable
  template <class Team>
  __host__ __device__ __forceinline__ auto run(Team& team) const {
    team.sync_for_leader();
    team.note_step(&body.where);
    if (team.is_leader()) team.call(body.f);
  }

  OneThread<F> body;
};

/// True for a `Once`, whose body a `While` can move into the kernel before it.
template <class S>
inline constexpr bool is_once = false;

}  // namespace detail

/// A step that calls `f()` in one GPU thread. A kernel can launch it too. It fails as a `Kernel`
/// does.
template <detail::Body F>
class [[nodiscard]] Once : public detail::KernelStep<Once<F>> {
 public:
#pragma nv_exec_check_disable
  [[nodiscard]] __host__
  __device__ explicit Once(detail::BodyArgument<F> f, detail::Where where = {})
      : detail::KernelStep<Once>{"Once", where}, f_{detail::body_of(f)} {}

  __host__ __device__ void operator()(StreamView stream) const {
#ifndef __CUDA_ARCH__
    detail::require_for_gpu(this->where_, f_);
#endif
    detail::launch(this->config(1, 1, stream), detail::once<detail::OneThread<F>>,
                   {f_, this->where_.as_run()});
  }

  /// Launches the kernel, whose thread goes on to call `after()`. This is for the library's own
  /// use.
  template <class After>
  void launch_with(After after, StreamView stream) const {
    using Both = detail::Both<detail::OneThread<F>, After>;
    detail::require_for_gpu(this->where_, f_);
    detail::launch(this->config(1, 1, stream), detail::once<Both>, Both{fused().body, after});
  }

  /// Returns the step's part for `Fuse` and `on_host`.
  [[nodiscard]] auto fused() const {
    return detail::Synchronized{detail::OncePart<F>{{f_, this->where_.as_run()}}};
  }

 private:
  F f_;
};

template <detail::Body F>
Once(F, detail::Where = {}) -> Once<F>;
template <class F>
Once(Once<F>) -> Once<F>;

template <class F>
inline constexpr bool detail::runs_from_kernels<Once<F>> = true;
template <class F>
inline constexpr bool detail::is_once<Once<F>> = true;

}  // namespace muda_like
