#pragma once
#include <cuda_runtime_api.h>

namespace muda_like::detail {

/// True if this translation unit is built with the per-thread default stream. It is deliberately
/// not `inline`, because each unit needs its own answer.
#ifdef CUDA_API_PER_THREAD_DEFAULT_STREAM
constexpr bool per_thread_unit = true;
#else
constexpr bool per_thread_unit = false;
#endif

/// The user's call site, which the library's functions take as a last parameter with a default
/// value. Default arguments are evaluated in the caller's translation unit, so the values are right
/// even where the linker has merged the inline functions that take them.
struct Where {
  /// Stands first so that a string or a number never converts to a call site by accident.
  struct Here {};

  __host__
  __device__ constexpr Where(Here /*unused*/ = {}, const char* file_name = __builtin_FILE(),
                             int line_number = __builtin_LINE(),
                             bool per_thread_default = per_thread_unit)
      : file{file_name}, line{line_number}, per_thread{per_thread_default} {
#ifdef __CUDA_ARCH__
    on_device = true;
#endif
  }

  const char* file;
  int line;                ///< This is 0 if `file` holds a function signature that names a kernel.
  bool per_thread;         ///< True if a null stream means `cudaStreamPerThread` to the caller.
  bool on_device = false;  ///< True if `file` points into device memory.
};

}  // namespace muda_like::detail
