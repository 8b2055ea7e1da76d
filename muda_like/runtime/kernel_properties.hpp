#pragma once
#include "muda_like/runtime/idle_memory.hpp"

namespace muda_like::detail {

/// The block size at which a kernel's occupancy is taken, unless the caller knows the one that it
/// will launch. Small blocks divide a multiprocessor finely enough to stand for larger ones, unless
/// the kernel's static shared memory is what limits it.
inline constexpr int occupancy_block = 128;

/// What is fixed about a kernel on a device. None of it changes with a reset.
struct KernelProperties {
  const void* kernel;
  int device;
  int block;  ///< The block size that `own_threads` was asked for.
  int registers;
  int most_threads;      ///< The largest block that the kernel's registers allow.
  int static_bytes;      ///< Its statically allocated shared memory.
  int local_bytes;       ///< Each thread's stack, which holds its arrays and its spilled registers.
  int sms;               ///< The device's multiprocessors.
  int resident_threads;  ///< The threads that the whole device holds at full occupancy.
  int own_threads;       ///< The threads of this kernel that the whole device holds.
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
  const auto ask = [&] { return cudaFuncGetAttributes(&attributes, kernel); };
  check(with_all_memory(ask, where), "cudaFuncGetAttributes", where);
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
/// set-associative cache of them, so that a launch needs neither a lock nor the heap. The result is
/// valid until this thread asks about another kernel.
MUDA_LIKE_DETAIL_LOCAL inline const KernelProperties& cached_properties_of(
    const void* kernel, int device, const Where& where, int block = occupancy_block) {
  constexpr int ways = 4;
  static thread_local KernelProperties cache[64][ways];
  KernelProperties* const set =
      cache[reinterpret_cast<std::uintptr_t>(kernel) * 0x9E3779B97F4A7C15U >> 58];
  for (int way = 0; way < ways; ++way) {
    if (set[way].kernel == kernel && set[way].device == device && set[way].block == block)
      return set[way];
  }
  const cudaFuncAttributes attributes = attributes_of(kernel, where);
  const int sms = device_attribute(cudaDevAttrMultiProcessorCount, device, where);
  const int threads = device_attribute(cudaDevAttrMaxThreadsPerMultiProcessor, device, where);
  const int blocks = blocks_per_sm(kernel, attributes.maxThreadsPerBlock, 0, where);
  const int own_block = std::min(block, attributes.maxThreadsPerBlock);
  const int own_blocks = blocks_per_sm(kernel, own_block, 0, where);
  for (int way = ways - 1; way > 0; --way) set[way] = set[way - 1];
  return set[0] = {.kernel = kernel,
                   .device = device,
                   .block = block,
                   .registers = attributes.numRegs,
                   .most_threads = attributes.maxThreadsPerBlock,
                   .static_bytes = static_cast<int>(attributes.sharedSizeBytes),
                   .local_bytes = static_cast<int>(attributes.localSizeBytes),
                   .sms = sms,
                   .resident_threads = sms * threads,
                   .own_threads = sms * own_blocks * own_block,
                   .resident_blocks = sms * blocks,
                   .has_sm90_ptx = attributes.ptxVersion >= 90,
                   .has_fixed_cluster = attributes.requiredClusterWidth != 0};
}

template <class... P>
MUDA_LIKE_DETAIL_LOCAL KernelProperties properties_of(void (*kernel)(P...), int device,
                                                      const Where& where,
                                                      int block = occupancy_block) {
  return cached_properties_of(reinterpret_cast<const void*>(kernel), device, where, block);
}

}  // namespace muda_like::detail
