// What the steps that generate their own kernel have in common, above all programmatic dependent
// launch, which the library calls overlap.
//
// On sm_90 and later such a kernel is launched with an attribute that lets it start while the
// kernel before it is still running, which hides most of the launch latency. The invariant is that
// every thread calls `wait_for_previous` before it reads or writes global memory, and before it
// exits. The wait covers only the direct predecessor, so a kernel that skipped it would let its
// successor overtake the kernel before both.
#pragma once
#include "muda_like/step/body.cuh"
#include "muda_like/step/part.cuh"

namespace muda_like::detail {

/// Lets the next kernel in the stream start once every block of this one has called this or ended.
__device__ inline void trigger_next() {
// A kernel that triggers its successor early and then makes a tail launch can hang the GPU.
#if defined(__CUDA_ARCH__) && __CUDA_ARCH__ >= 900 && !defined(__CUDACC_RDC__)
  asm volatile("griddepcontrol.launch_dependents;");
#endif
}

/// Waits until the previous kernel in the stream has finished and its writes are visible. With
/// `early`, it first lets the next kernel start, which then waits in turn. It always returns true,
/// but the caller must branch on the result so that no load is moved above the wait.
[[nodiscard]] __device__ inline bool wait_for_previous(bool early) {
  if (early) trigger_next();
#if defined(__CUDA_ARCH__) && __CUDA_ARCH__ >= 900
  // The assembler may move a non-coherent load (__ldg, const __restrict__) above the wait. It
  // cannot move one above a branch on the clock, which it reads in program order.
  long long clock = 0;
  asm volatile("griddepcontrol.wait; mov.u64 %0, %%clock64;" : "=l"(clock) : : "memory");
  return clock != -1;
#else
  return true;
#endif
}

/// Returns true if a kernel of this many threads should let the next one start early. That helps
/// only while both fit on the GPU.
inline bool releases_early(const KernelProperties& properties, std::int64_t threads) {
  return threads <= properties.resident_threads / 2;
}

/// The base of those steps. It holds their call site and their two common options.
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
