#pragma once
#include <cuda_runtime_api.h>

namespace muda_like::detail {

// Not inline: each translation unit has its own answer.
#ifdef CUDA_API_PER_THREAD_DEFAULT_STREAM
constexpr bool per_thread_unit = true;
#else
constexpr bool per_thread_unit = false;
#endif

/// The user's call site. It is filled in by default arguments, which are evaluated in the caller's
/// translation unit even where the linker merges the inline functions that take them.
struct Where {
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
  int line;                ///< 0 where `file` is a function signature that names a kernel.
  bool per_thread;         ///< Which default stream the caller means.
  bool on_device = false;  ///< Which side can read `file`.
};

}  // namespace muda_like::detail
