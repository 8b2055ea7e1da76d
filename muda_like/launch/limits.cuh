// The two public functions that raise CUDA's limits.
#pragma once
#include "muda_like/runtime/kernel_properties.hpp"
#include "muda_like/view/extent.cuh"

namespace muda_like {
namespace detail {

/// Lets a kernel use `bytes` of dynamic shared memory, which past 48 KiB needs an attribute. Throws
/// if the device has less.
MUDA_LIKE_DETAIL_LOCAL inline void opt_into_shared_memory(const KernelProperties& properties,
                                                          std::int64_t bytes, Where where) {
  if (bytes >= 0 && bytes <= 48 * 1024 - properties.static_bytes) return;
  const int available =
      device_attribute(cudaDevAttrMaxSharedMemoryPerBlockOptin, properties.device, where);
  if (bytes < 0 || bytes > available - properties.static_bytes) {
    raise(where, format("%lld bytes of shared memory were requested beside %lld static bytes, and "
                        "%lld are available",
                        bytes, properties.static_bytes, available));
  }
  // All threads share the attribute and a reset clears it, so ask each time and only ever raise it.
  const std::lock_guard guard{modules().lock};
  if (attributes_of(properties.kernel, where).maxDynamicSharedSizeBytes >= bytes) return;
  check(cudaFuncSetAttribute(properties.kernel, cudaFuncAttributeMaxDynamicSharedMemorySize,
                             static_cast<int>(bytes)),
        "cudaFuncSetAttribute", where);
}

}  // namespace detail

/// Lets kernels on the current device launch `kernel` with `bytes` of dynamic shared memory.
/// Launches from the host need no such call. Throws if the device has less.
template <std::integral Bytes, class... P>
MUDA_LIKE_DETAIL_LOCAL void allow_shared_memory(void (*kernel)(P...), Bytes bytes,
                                                detail::Where where = {}) {
  detail::opt_into_shared_memory(
      detail::properties_of(kernel, detail::current_device(where), where),
      static_cast<std::int64_t>(bytes), where);
}

/// Sets how many device-side launches may be pending on the current device; CUDA starts at 2,048.
/// Waits for the device. A high limit takes memory and slows every device-side launch.
/// Throws if CUDA grants fewer than `n`.
void set_pending_launch_limit(std::integral auto n, detail::Where where = {}) {
  const auto wanted = static_cast<std::int64_t>(n);
  if (wanted < 1 || wanted > INT32_MAX) {
    detail::raise(
        where, detail::format("a pending-launch limit of %lld is outside 1 to 2147483647", wanted));
  }
  constexpr cudaLimit limit = cudaLimitDevRuntimePendingLaunchCount;
  auto granted = static_cast<std::size_t>(wanted);
  detail::check(detail::wait_for_device(), "waiting for the device", where);
  const auto set = [&] { return cudaDeviceSetLimit(limit, granted); };
  detail::check(detail::with_all_memory(set, where), "set_pending_launch_limit", where);
  detail::check(cudaDeviceGetLimit(&granted, limit), "set_pending_launch_limit", where);
  if (static_cast<std::int64_t>(granted) < wanted) {
    detail::raise(where, detail::format("CUDA granted %lld of the %lld pending launches asked for",
                                        static_cast<long long>(granted), wanted));
  }
}

}  // namespace muda_like
