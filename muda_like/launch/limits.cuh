// What a kernel may use on a device, and the two public functions that raise CUDA's limits.
#pragma once
#include "muda_like/memory/extent.cuh"

namespace muda_like {
namespace detail {

/// What is fixed about a kernel on a device. None of it changes with a reset.
struct KernelProperties {
  const void* kernel;
  int device;
  int registers;
  int most_threads;      ///< The largest block that the kernel's registers allow.
  int static_bytes;      ///< Its statically allocated shared memory.
  int sms;               ///< The device's multiprocessors.
  int resident_threads;  ///< The threads that the whole device holds at full occupancy.
  int resident_blocks;   ///< The blocks of `most_threads` that the whole device holds.
  /// True if the kernel was compiled for sm_90 or later. Older PTX lacks the wait for the previous
  /// kernel and the cluster barrier, even when the driver compiles it for a newer GPU.
  bool has_sm90_ptx;
  bool has_fixed_cluster;  ///< It was declared with `__cluster_dims__`.
};

/// Returns true if the kernel is known to hold the instructions of sm_90. Link-time optimization
/// reports the architecture of the link, so one older unit of relocatable code rules out all.
inline bool has_sm90_code(const KernelProperties& properties) {
  return properties.has_sm90_ptx && !contexts[properties.device].has_older_relocatable_code;
}

MUDA_LIKE_DETAIL_LOCAL inline cudaFuncAttributes attributes_of(const void* kernel, Where where) {
  const RelaxedCapture relaxed;  // The first query loads the kernel.
  cudaFuncAttributes attributes{};
  check(cudaFuncGetAttributes(&attributes, kernel), "cudaFuncGetAttributes", where);
  return attributes;
}

MUDA_LIKE_DETAIL_LOCAL inline int blocks_per_sm(const void* kernel, std::int64_t block,
                                                std::int64_t bytes, Where where) {
  int blocks = 0;
  check(cudaOccupancyMaxActiveBlocksPerMultiprocessor(&blocks, kernel, static_cast<int>(block),
                                                      static_cast<std::size_t>(bytes)),
        "cudaOccupancyMaxActiveBlocksPerMultiprocessor", where);
  return blocks;
}

/// Returns the properties of `kernel` on `device`, which must be current. Each thread has a small
/// set-associative cache of them, so that a launch needs neither a lock nor the heap.
MUDA_LIKE_DETAIL_LOCAL inline KernelProperties properties_of(const void* kernel, int device,
                                                             Where where) {
  constexpr int ways = 4;
  static thread_local KernelProperties cache[64][ways];
  KernelProperties* const set =
      cache[reinterpret_cast<std::uintptr_t>(kernel) * 0x9E3779B97F4A7C15U >> 58];
  for (int way = 0; way < ways; ++way) {
    if (set[way].kernel == kernel && set[way].device == device) return set[way];
  }
  const cudaFuncAttributes attributes = attributes_of(kernel, where);
  const int sms = device_attribute(cudaDevAttrMultiProcessorCount, device, where);
  const int threads = device_attribute(cudaDevAttrMaxThreadsPerMultiProcessor, device, where);
  const int blocks = blocks_per_sm(kernel, attributes.maxThreadsPerBlock, 0, where);
  for (int way = ways - 1; way > 0; --way) set[way] = set[way - 1];
  return set[0] = {.kernel = kernel,
                   .device = device,
                   .registers = attributes.numRegs,
                   .most_threads = attributes.maxThreadsPerBlock,
                   .static_bytes = static_cast<int>(attributes.sharedSizeBytes),
                   .sms = sms,
                   .resident_threads = sms * threads,
                   .resident_blocks = sms * blocks,
                   .has_sm90_ptx = attributes.ptxVersion >= 90,
                   .has_fixed_cluster = attributes.requiredClusterWidth != 0};
}

template <class... P>
MUDA_LIKE_DETAIL_LOCAL KernelProperties properties_of(void (*kernel)(P...), int device,
                                                      Where where) {
  return properties_of(reinterpret_cast<const void*>(kernel), device, where);
}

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
  detail::check(cudaDeviceSetLimit(limit, granted), "set_pending_launch_limit", where);
  detail::check(cudaDeviceGetLimit(&granted, limit), "set_pending_launch_limit", where);
  if (static_cast<std::int64_t>(granted) < wanted) {
    detail::raise(where, detail::format("CUDA granted %lld of the %lld pending launches asked for",
                                        static_cast<long long>(granted), wanted));
  }
}

}  // namespace muda_like
