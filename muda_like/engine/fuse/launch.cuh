// The fused kernels, and the choice between one block, one cluster and a cooperative grid.
#pragma once
#include <cuda.h>

#include "muda_like/memory/scratch.hpp"
#include "muda_like/team/grid_threads.cuh"

namespace muda_like::detail {

/// 1 for a program that is better off with all the registers of a multiprocessor than with a second
/// block on it, and 0 to leave that to the compiler.
template <class Program>
inline constexpr int least_blocks = 0;

/// The fused kernel. `program` holds the parts of all the steps.
template <class Program>
__global__ void MUDA_LIKE_DETAIL_LAUNCH_BOUNDS(fused_threads, least_blocks<Program>)
    fused(const __grid_constant__ Program program, BarrierKind kind, GridBarrierState* state) {
#ifdef __CUDA_ARCH__
  TeamState<GridThreads> threads{{kind, state}};
  Team team{threads};
  program.run(team);
#endif
}

/// The fused kernel for parts that one block is wide enough for. Its barriers are so cheap that a
/// few more instructions in each step would double the time.
template <class Program>
__global__ void MUDA_LIKE_DETAIL_LAUNCH_BOUNDS(fused_threads)
    fused_in_block(const __grid_constant__ Program program) {
#ifdef __CUDA_ARCH__
  TeamState<BlockThreads<>> threads{};
  threads.is_wide_enough = true;
  Team team{threads};
  program.run(team);
#endif
}

/// Returns how many clusters of this shape can be resident at once on the stream of `config`, which
/// may have only a part of the GPU, as that of a green context does.
MUDA_LIKE_DETAIL_LOCAL inline int resident_clusters(const Config& config, const void* kernel,
                                                    unsigned blocks, std::int64_t threads) {
  cudaLaunchAttribute cluster{};
  cluster.id = cudaLaunchAttributeClusterDimension;
  cluster.val.clusterDim = {blocks, 1, 1};
  const cudaLaunchConfig_t shape{
      dim3{blocks}, dim3{static_cast<unsigned>(threads)}, 0, config.stream, &cluster, 1};
  int count = 0;
  check(cudaOccupancyMaxActiveClusters(&count, kernel, &shape), "cudaOccupancyMaxActiveClusters",
        config.where);
  return count;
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
                                                     const KernelProperties& properties) {
  constexpr int cluster = 8;
  const auto threads_for = [&](std::int64_t blocks, std::int64_t most) {
    return min_of(32 * ceil_div(min_of(width, blocks * most), 32 * blocks), most);
  };
  if (width <= cluster * properties.most_threads && has_sm90_code(properties)) {
    config.block = threads_for(cluster, properties.most_threads);
    if (resident_clusters(config, properties.kernel, cluster, config.block.x) > 0) {
      config.grid = config.cluster = cluster;
      config.clustered = true;
      return BarrierKind::cluster;
    }
  }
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

template <class Program>
void launch_fused(const Program& program, StreamView stream, const char* name, Where where) {
  const EnqueueScope scope{stream, name, where};
  Config config{1, 1, stream, where, name};
  config.device = scope.device();
  const std::int64_t width = clamp(program.width(), 1, INT64_MAX);
  if (width <= fused_threads &&
      width <= properties_of(fused_in_block<Program>, config.device, where).most_threads) {
    config.block = 32 * ceil_div(width, 32);
    return void(detail::launch(config, fused_in_block<Program>, program));
  }
  prepare(config.device, where);
  const BarrierKind kind =
      shape_team(config, width, properties_of(fused<Program>, config.device, where));
  const Scratch state{GridBarrierState::bytes(config.grid.x), stream, where};
  detail::launch(config, fused<Program>, program, kind, state.get<GridBarrierState>());
}

}  // namespace muda_like::detail
