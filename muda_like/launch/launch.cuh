#pragma once
#include "muda_like/launch/device_launch.cuh"
#include "muda_like/launch/host_launch.cuh"

// A device lambda that names a member captures the host's `this` and faults when it runs, so nvcc's
// warning about that becomes an error.
#pragma nv_diag_error 20178

namespace muda_like::detail {

/// Launches from the host or from device code. Returns the stream for the next link of a chain.
template <class... P>
MUDA_LIKE_DETAIL_LOCAL __host__ __device__ StreamView
launch(const Config& config, void (*kernel)(P...), const std::type_identity_t<P>&... arguments) {
  (warn_if_virtual<P>(), ...);
#ifdef __CUDA_ARCH__
  if (has_work(config)) detail::launch_on_device<P...>(config, kernel, arguments...);
  return StreamAccess::after(config.stream);
#else
  if (const StreamView stream = StreamAccess::resolve(config.stream, config.where);
      stream.get() != config.stream.get()) [[unlikely]] {
    Config resolved = config;
    resolved.stream = stream;
    return detail::launch<P...>(resolved, kernel, arguments...);
  }
  void* addresses[] = {const_cast<P*>(std::addressof(arguments))..., nullptr};
  if (!has_work(config)) return config.stream;
#if MUDA_LIKE_CHECKS
  (look_for_host_views(std::addressof(arguments), sizeof(P), config.where), ...);
#endif
  launch_on_host(config, reinterpret_cast<const void*>(kernel), addresses);
  return config.stream;
#endif
}

}  // namespace muda_like::detail

// A debug build inlines nothing. With relocatable device code its functions are also compiled apart
// from their kernel, and the linker refuses one that needs more registers than the kernel's bounds
// allow. Such kernels get the block size that their registers permit instead.
#if defined(__CUDACC_DEBUG__) && defined(__CUDACC_RDC__)
#define MUDA_LIKE_DETAIL_LAUNCH_BOUNDS(...)
#else
#define MUDA_LIKE_DETAIL_LAUNCH_BOUNDS(...) __launch_bounds__(__VA_ARGS__)
#endif

// The bound of a kernel whose block size the user may choose, where 0 is none. A debug build takes
// far more registers, so there it is bounded to fit any block.
#ifdef __CUDACC_DEBUG__
#define MUDA_LIKE_DETAIL_ANY_BLOCK 1024
#else
#define MUDA_LIKE_DETAIL_ANY_BLOCK 0
#endif

// Holds a kernel to `n` registers a thread. ptxas refuses a low limit where the kernel calls
// functions that are compiled apart from it, and clang has no such attribute.
#if defined(__CUDACC_DEBUG__) || defined(__CUDACC_RDC__) || !defined(__NVCC__)
#define MUDA_LIKE_DETAIL_LIMITS_REGISTERS 0
#define MUDA_LIKE_DETAIL_REGISTERS(n)
#else
#define MUDA_LIKE_DETAIL_LIMITS_REGISTERS 1
#define MUDA_LIKE_DETAIL_REGISTERS(n) __maxnreg__(n)
#endif
