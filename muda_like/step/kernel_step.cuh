#pragma once
#include "muda_like/launch/arguments.cuh"
#include "muda_like/step/body.cuh"
#include "muda_like/step/part.cuh"

namespace muda_like::detail {

/// A device lambda or functor.
template <class F>
concept Body = std::is_class_v<F> && std::is_copy_constructible_v<F>;

/// Calls a body with indices of its own types. A mutable one is copied afresh.
template <class F, class... I>
__device__ auto call_body(const F& f, I... indices) {
  if constexpr (std::is_invocable_v<const F&, I...>) {
    return f(indices...);
  } else {
    F copy = f;
    return copy(indices...);
  }
}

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

template <class Index>
__device__ bool can_count(std::int64_t n) {
  constexpr auto most = static_cast<std::uint64_t>(min_of(largest<Index>, INT64_MAX - 1) + 1);
  return static_cast<std::uint64_t>(n) <= most;
}

template <class Index>
__device__ void report_count(std::int64_t n, Where where) {
  constexpr auto negative = "the count %lld is negative";
  constexpr auto large =
      "the count %lld is too large for the body's index type, whose limit is %lld";
  report_bad_count(where, {n < 0 ? negative : large, n, largest<Index>});
}

/// Ends a kernel that cannot run. A path that never returns stays out of the way of the usual one.
[[noreturn]] __device__ inline void exit_kernel() {
  static_cast<void>(wait_for_previous(false));  // The next kernel counts on it.
  asm volatile("exit;");
  __builtin_unreachable();
}

/// Reports and ends the kernel unless `Index` can count to `n`, on which all threads agree.
template <class Index>
__device__ void require_count(std::int64_t n, const Where& where) {
  if (can_count<Index>(n)) [[likely]] {
    return;
  }
  if (is_first_thread()) report_count<Index>(n, where);
  exit_kernel();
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

struct Nothing {
  __device__ void operator()() const {}
};

/// Calls one body and then another.
template <class First, class Second>
struct Both {
  __device__ void operator()() {
    first();
    second();
  }

  First first;
  Second second;
};

}  // namespace muda_like::detail
