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
