// The launch shape of every loop and fold, from the properties of the device and of the kernel.
//
// A wave is as many threads of a kernel as the GPU holds at once. Within one wave a kernel is bound
// by latency, so each thread takes one item and the blocks are spread over all multiprocessors.
// Past that, a light body is bound by how fast blocks start and by what its neighbours have left in
// the L1 cache, so it gets large blocks and several items for each thread. A last wave that is
// nearly empty costs almost as much as a full one, so the items are shared out in whole waves.
#pragma once
#include "muda_like/launch/launch.cuh"

namespace muda_like::detail {

/// When a kernel lets the next one start (see runtime/overlap.cuh).
enum class Trigger { never, at_start, at_end };  // NOLINT(performance-enum-size): a byte is slower.

/// The numbers that the choice rests on. They are for an H100 or an H200, and the group `small` of
/// tools/bench compares the result with every other shape.
namespace tuning {
/// With no more registers than this, a kernel fills a multiprocessor.
inline constexpr int lean_registers = 32;
/// With more than this, a kernel has enough work in flight in each thread, and takes small blocks.
inline constexpr int heavy_registers = 64;
/// The block sizes for heavy bodies, for most others, and for many light items.
inline constexpr int small_block = 128, medium_block = 256, large_block = 512;
/// Large blocks pay once each multiprocessor has this many items.
inline constexpr int items_for_large_blocks = 384;
/// The most items of a thread in a loop, and in a fold, until the grid has reached its limit.
inline constexpr int loop_items = 8, fold_items = 16;
/// The terms that a thread of a fold asks for at once. That many loads in flight fill the bus.
inline constexpr int fold_batch = 4;
/// The most blocks of a loop. Only the kernel can refuse a count that is too large for its body,
/// and a grid of this size ends within 50 ms.
inline constexpr std::int64_t loop_blocks = 1 << 24;
/// The most blocks of a fold, whose partial results one block has to fold.
inline constexpr std::int64_t fold_blocks = 8192;
/// The neighbouring threads that take neighbouring points in one row of a tile.
inline constexpr int tile_width = 64;
}  // namespace tuning

struct LaunchShape {
  std::int64_t threads;
  std::int64_t each;  ///< The most items that one thread takes.
  Trigger trigger;
  int tile_width = tuning::tile_width;
};

/// Returns the fewest items for each thread, up to `most`, that take `n` of them in as few whole
/// waves as `most` would.
__host__ __device__ inline std::int64_t items_in_whole_waves(std::int64_t n, std::int64_t most,
                                                             std::int64_t wave) {
  return ceil_div(n, ceil_div(n, most * wave) * wave);
}

/// Returns true if the kernel would take fewer waves for `n` items with `tuning::lean_registers`,
/// and is near enough to that number that it might not spill.
__host__ __device__ inline bool might_be_lean(std::int64_t n, const KernelProperties& kernel) {
  return kernel.own_threads < kernel.resident_threads && n > kernel.own_threads &&
         2 * kernel.registers <= 3 * tuning::lean_registers;
}

/// Chooses the shape of a loop over `n` items on `rank` axes. `straight` is the kernel that gives
/// each thread one item, and `looping` the one that gives it several. `block` is the user's block
/// size or 0.
__host__ __device__ inline LaunchShape shape_loop(std::int64_t n, int rank, std::int64_t block,
                                                  const KernelProperties& straight,
                                                  const KernelProperties& looping) {
  const auto threads = [block](std::int64_t automatic) { return block != 0 ? block : automatic; };
  // A body that needs all the lean registers has none to spare for a loop, and would issue its
  // loads one by one. That pays only on a third axis, along which a tile shares nothing.
  const bool can_loop = looping.registers <= tuning::lean_registers &&
                        (straight.registers < tuning::lean_registers || rank > 2);
  if (can_loop && n > looping.own_threads) {
    return {threads(tuning::large_block),
            items_in_whole_waves(n, tuning::loop_items, looping.own_threads), Trigger::at_start};
  }
  const int usual =
      straight.registers > tuning::heavy_registers ? tuning::small_block : tuning::medium_block;
  // Blocks that trigger the next kernel take twice as long to start, which matters if there are
  // many.
  if (n > straight.own_threads) return {threads(usual), 1, Trigger::never};
  // With few blocks a trigger at the start loses, because waiting kernels pile up and leave this
  // one's blocks unevenly spread.
  const bool is_busy = n > std::int64_t{tuning::items_for_large_blocks} * straight.sms;
  return {threads(can_loop && is_busy ? tuning::large_block : usual), 1, Trigger::at_end};
}

/// Chooses the shape of a fold of `n` terms. Each block ends with a barrier and leaves a partial
/// result, so a thread takes a batch of terms before a multiprocessor takes a third large block.
inline LaunchShape shape_fold(std::int64_t n, const KernelProperties& kernel) {
  const bool is_heavy = kernel.registers > tuning::heavy_registers;
  const std::int64_t threads =
      min_of(is_heavy ? tuning::small_block : tuning::large_block, kernel.most_threads);
  const std::int64_t resident = clamp(kernel.own_threads / kernel.sms / threads, 1, INT64_MAX);
  const std::int64_t wave = resident * threads * kernel.sms;
  const std::int64_t enough = min_of(wave, 2 * tuning::large_block * kernel.sms);
  std::int64_t each = clamp(ceil_div(n, enough), 1, tuning::fold_batch);
  if (n > each * wave) each = items_in_whole_waves(n, tuning::fold_items, wave);
  return {threads, clamp(ceil_div(n, threads * tuning::fold_blocks), each, INT64_MAX),
          Trigger::at_start};
}

}  // namespace muda_like::detail
