#pragma once
#include "muda_like/step/body.cuh"
#include "muda_like/step/part.cuh"

namespace muda_like::detail {

/// Begins every kernel that the library generates: waits for the kernel before. With `early` the
/// next one may take its place on the GPU meanwhile. False never, but the caller must branch on it.
[[nodiscard]] __device__ inline bool wait_for_previous([[maybe_unused]] bool early) {
#if defined(__CUDA_ARCH__) && __CUDA_ARCH__ >= 900
#ifndef __CUDACC_RDC__  // A kernel that releases early and then tail-launches can hang the GPU.
  if (early) asm volatile("griddepcontrol.launch_dependents;");
#endif
  // The assembler may move a non-coherent load (__ldg, const __restrict__) above the wait. It
  // cannot move one above a branch on the clock, which it reads in program order.
  long long clock = 0;
  asm volatile("griddepcontrol.wait; mov.u64 %0, %%clock64;" : "=l"(clock) : : "memory");
  return clock != -1;
#else
  return true;
#endif
}

/// Early release hides the launch of the next kernel, but only helps while both fit on the GPU.
inline bool releases_early(const KernelProperties& properties, std::int64_t threads) {
  return threads <= properties.resident_threads / 2;
}

/// What the steps that launch one kernel around a body have in common.
template <class Derived>
class KernelStep {
 public:
  /// Names the step in errors, profiles and `Graph::dot`. The text must outlive the step.
#pragma nv_exec_check_disable
  [[nodiscard]] __host__ __device__ Derived named(const char* name) const {
    Derived step = static_cast<const Derived&>(*this);
    step.name_ = name;
    return step;
  }
  /// Starts only once the kernel before has ended.
#pragma nv_exec_check_disable
  [[nodiscard]] __host__ __device__ Derived no_overlap() const {
    Derived step = static_cast<const Derived&>(*this);
    step.overlap_ = false;
    return step;
  }

 protected:
  __host__ __device__ explicit KernelStep(Where where) : where_{where} {}

  [[nodiscard]] __host__ __device__ Config config(Dims grid, Dims block, StreamView stream) const {
    return {grid, block, stream, where_, name_, overlap_};
  }

  Where where_;

 private:
  const char* name_ = nullptr;
  bool overlap_ = true;
};

}  // namespace muda_like::detail
