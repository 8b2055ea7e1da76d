#pragma once
#include "muda_like/launch/step.cuh"
#include "muda_like/step/body.cuh"

namespace muda_like {
namespace detail {

template <class F>
__global__ void once(F f) {
  if (wait_for_previous(true)) f();
}

}  // namespace detail

/// Calls `f()` in one GPU thread.
template <detail::Body F>
class [[nodiscard]] Once : public detail::KernelStep<Once<F>> {
 public:
#pragma nv_exec_check_disable
  [[nodiscard]] __host__ __device__ explicit Once(F f, detail::Where where = {})
      : detail::KernelStep<Once>{where}, f_{f} {}

  __host__ __device__ void operator()(StreamView stream) const {
    detail::launch(this->config(1, 1, stream), detail::once<F>, f_);
  }

 private:
  friend struct detail::Fused<Once>;
  template <class, class>
  friend struct detail::LoopBody;

  F f_;
};

template <class F>
inline constexpr bool detail::runs_from_kernels<Once<F>> = true;

}  // namespace muda_like
