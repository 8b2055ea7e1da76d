// How much of the GPU a fused kernel takes: one block, one cluster or a cooperative grid.
//
// Each is wider than the one before and has a slower barrier. But on an H200 a body that is bound
// by arithmetic runs half as long again in blocks of 544 threads as in blocks of 256, and the host
// cannot see how long a body runs. So a kernel is packed into full blocks only if it is likely to
// spend its time at barriers.
#pragma once
#include <cuda.h>

#include "muda_like/launch/launch.cuh"
#include "muda_like/team/grid_threads.cuh"

namespace muda_like::detail {

/// The most threads of a kernel that is not packed, on one multiprocessor.
inline constexpr std::int64_t roomy_threads = 384;
/// The most registers that the kernel of a few loads and stores takes.
inline constexpr int trivial_registers = 24;

/// Returns the most items of a kernel that is one block.
inline std::int64_t block_limit(bool is_packed) {
  return is_packed ? fused_threads : roomy_threads;
}

/// Returns true if a kernel of nothing but loops is likely to spend its time at barriers. Its
/// properties must be those of its form for one block, which has shared memory only for folds.
inline bool waits_mostly(const KernelProperties& in_block) {
  return in_block.static_bytes > 0 ||
         (in_block.registers <= trivial_registers && in_block.local_bytes == 0);
}

/// Returns true if a cluster of this shape can run on the stream of `config`, which may have only a
/// part of the GPU, as that of a green context does.
MUDA_LIKE_DETAIL_LOCAL inline bool cluster_fits(const Config& config, const void* kernel,
                                                unsigned blocks, std::int64_t threads) {
  cudaLaunchAttribute cluster{};
  cluster.id = cudaLaunchAttributeClusterDimension;
  cluster.val.clusterDim = {blocks, 1, 1};
  cudaLaunchConfig_t shape{
      dim3{blocks}, dim3{static_cast<unsigned>(threads)}, 0, config.stream, &cluster, 0};
  int count = 0;
  if (blocks > portable_cluster) {
    check(cudaFuncSetAttribute(kernel, cudaFuncAttributeNonPortableClusterSizeAllowed, 1),
          "cudaFuncSetAttribute", config.where);
    check(cudaOccupancyMaxPotentialClusterSize(&count, kernel, &shape),
          "cudaOccupancyMaxPotentialClusterSize", config.where);
    if (count < static_cast<int>(blocks)) return false;
  }
  shape.numAttrs = 1;
  check(cudaOccupancyMaxActiveClusters(&count, kernel, &shape), "cudaOccupancyMaxActiveClusters",
        config.where);
  return count > 0;
}

/// Returns the multiprocessors on which the kernels of `stream` run. That is all `sms` of the
/// device, unless the stream belongs to a green context.
inline std::int64_t multiprocessors_of(cudaStream_t stream, int sms, Where where) {
  static const auto context_of =
      driver_function<decltype(cuStreamGetGreenCtx)>("cuStreamGetGreenCtx", where);
  static const auto resource_of =
      driver_function<decltype(cuGreenCtxGetDevResource)>("cuGreenCtxGetDevResource", where);
  CUgreenCtx green = nullptr;
  // This fails for a default stream in a thread that has no context yet, and so no green one.
  if (context_of(stream, &green) != CUDA_SUCCESS || green == nullptr) return sms;
  CUdevResource share{};
  check(static_cast<cudaError_t>(resource_of(green, &share, CU_DEV_RESOURCE_TYPE_SM)),
        "cuGreenCtxGetDevResource", where);
  return share.sm.smCount;
}

/// A block size, and how many such blocks of a kernel one multiprocessor holds.
struct Occupancy {
  std::int64_t threads, blocks;
};

/// Returns the large block with which a multiprocessor holds the most threads of a kernel. One that
/// has room for 1,536 holds two blocks of 768, but only one of 1,024.
MUDA_LIKE_DETAIL_LOCAL inline Occupancy fullest_blocks(const KernelProperties& properties,
                                                       Where where) {
  const Occupancy largest{properties.most_threads, properties.resident_blocks / properties.sms};
  const std::int64_t room = properties.resident_threads / properties.sms;
  const std::int64_t even = room / ceil_div(room, largest.threads) / 32 * 32;
  if (even == largest.threads) return largest;
  const std::int64_t blocks = blocks_per_sm(properties.kernel, even, 0, where);
  return even * blocks > largest.threads * largest.blocks ? Occupancy{even, blocks} : largest;
}

/// Sets the launch shape for parts that can use `width` threads, and returns its kind of barrier.
/// It takes one cluster if that has a thread for each item, and else a cooperative grid.
MUDA_LIKE_DETAIL_LOCAL inline BarrierKind shape_team(Config& config, std::int64_t width,
                                                     bool is_packed,
                                                     const KernelProperties& properties) {
  const auto threads_for = [&](std::int64_t blocks, std::int64_t most) {
    return min_of(32 * ceil_div(min_of(width, blocks * most), 32 * blocks), most);
  };
  const std::int64_t roomy = min_of(roomy_threads, properties.most_threads);
  const std::int64_t full_block = min_of(block_limit(is_packed), properties.most_threads);
  // A kernel that needs all its registers has so much to do that a grid beats sixteen full blocks.
  const std::int64_t in_large_cluster = properties.registers < 65'536 / fused_threads
                                            ? full_block
                                            : min_of(full_block, fused_threads / 2);
  const auto takes_cluster = [&](int blocks, std::int64_t most) {
    config.grid = config.cluster = blocks;
    config.block = threads_for(blocks, most);
    return width <= blocks * most &&
           cluster_fits(config, properties.kernel, blocks, config.block.x);
  };
  config.clustered =
      has_sm90_code(properties) &&
      (takes_cluster(portable_cluster, roomy) || takes_cluster(largest_cluster, in_large_cluster) ||
       takes_cluster(portable_cluster, full_block));
  if (config.clustered) return BarrierKind::cluster;
  const std::int64_t sms = multiprocessors_of(config.stream, properties.sms, config.where);
  const Occupancy full = fullest_blocks(properties, config.where);
  // In a fold each thread reads one block's share, so there can be no more blocks than threads.
  const std::int64_t threads =
      clamp(threads_for(sms, full.threads), min_of(256, full.threads), full.threads);
  // A second block on each multiprocessor slows the barrier, and pays only if there is much work.
  const std::int64_t blocks = width <= 4 * threads * sms ? sms : sms * full.blocks;
  config.grid = min_of(ceil_div(width, threads), min_of(blocks, threads));
  config.block = threads;
  config.cooperative = true;
  return BarrierKind::grid;
}

}  // namespace muda_like::detail
