// The fused kernels and their launch.
#pragma once
#include "muda_like/engine/fuse/shape.cuh"
#include "muda_like/engine/part.cuh"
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
  run_in_block(program);
#endif
}

/// False for a long program with checks. Its steps are too slow to gain from the kernel for one
/// block, which would be a third of its time to compile.
template <class Program>
concept WorthSecondKernel = MUDA_LIKE_CHECKS == 0 || sizeof(Program) <= 2048;

/// Launches a program as wide as its widest part, or as `asked` if that is not 0.
template <class Program>
void launch_fused(const Program& program, StreamView stream, const char* name, Where where,
                  std::int64_t asked = 0) {
  const EnqueueScope scope{stream, name, where};
  Config config{1, 1, stream, where, name};
  config.device = scope.device();
  const std::int64_t needed = clamp(program.width(), 1, INT64_MAX);
  const std::int64_t width = asked != 0 ? asked : needed;
  bool is_packed = true;
  if constexpr (WorthSecondKernel<Program>) {
    const KernelProperties in_block = properties_of(fused_in_block<Program>, config.device, where);
    // A user's part may count on one block for up to 1,024 items.
    is_packed = asked != 0 || !MayBeNarrow<Program> || waits_mostly(in_block);
    if (needed <= width && width <= min_of(in_block.most_threads, block_limit(is_packed))) {
      config.block = 32 * ceil_div(width, 32);
      return void(detail::launch(config, fused_in_block<Program>, program));
    }
  }
  prepare(config.device, where);
  const KernelProperties properties = properties_of(fused<Program>, config.device, where);
  if (width <= min_of(properties.most_threads, block_limit(is_packed))) {
    config.block = 32 * ceil_div(width, 32);
    return void(detail::launch(config, fused<Program>, program, BarrierKind::block, nullptr));
  }
  const BarrierKind kind = shape_team(config, width, is_packed, properties);
  const Scratch state{GridBarrierState::bytes(config.grid.x), stream, where};
  detail::launch(config, fused<Program>, program, kind, state.get<GridBarrierState>());
}

}  // namespace muda_like::detail
