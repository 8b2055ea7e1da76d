#pragma once
#include "muda_like/engine/part.cuh"
#include "muda_like/loop/body.cuh"
#include "muda_like/runtime/overlap.cuh"

namespace muda_like::detail {

/// The base of the steps that generate their own kernel. It holds their call site and their two
/// common options.
template <class Derived>
class KernelStep {
 public:
  /// Returns a copy that has this name in errors, profiles and `Graph::dot`. The text must outlive
  /// it.
#pragma nv_exec_check_disable
  [[nodiscard]] __host__ __device__ Derived named(const char* name) const {
    Derived step = static_cast<const Derived&>(*this);
    step.name_ = name;
#ifndef __CUDA_ARCH__
    if (name != nullptr && name != kind_) step.where_.step = label_of(kind_, name);
#endif
    return step;
  }
  /// Returns a copy that starts only after the kernel before it has ended.
#pragma nv_exec_check_disable
  [[nodiscard]] __host__ __device__ Derived no_overlap() const {
    Derived step = static_cast<const Derived&>(*this);
    step.overlap_ = false;
    return step;
  }

 protected:
  __host__ __device__ KernelStep(const char* kind, Where where)
      : where_{where.of_step(kind)}, kind_{where_.step} {}

  [[nodiscard]] __host__ __device__ Config config(Dims grid, Dims block, StreamView stream) const {
    return {grid, block, stream, where_.as_run(), name_, overlap_};
  }

  Where where_;

 private:
  friend const char* name_of(const KernelStep& step) { return step.name_; }

  const char* kind_;
  const char* name_ = nullptr;
  bool overlap_ = true;
};

}  // namespace muda_like::detail
