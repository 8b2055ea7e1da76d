// The launch shape of every loop and fold, from the properties of the device and of the kernel.
//
// A wave is as many threads of a kernel as the GPU holds at once. Within one wave a kernel is bound
// by latency, so each thread takes one item and the blocks are spread over all multiprocessors.
// Past that, a light body is bound by how fast blocks start and by what its neighbours have left in
// the L1 cache, so it gets large blocks and several items for each thread. A last wave that is
// nearly empty costs almost as much as a full one, so the items are shared out in whole waves.
#pragma once
#include <bit>

#include "muda_like/launch/launch.cuh"
#include "muda_like/runtime/overlap.cuh"

namespace muda_like::detail {

/// The numbers that the choice rests on. They were chosen on an H100 and an H200, and the group
/// `small` of tools/bench compares the result with every other shape.
namespace tuning {
/// With no more registers than this, a kernel fills a multiprocessor.
inline constexpr int lean_registers = 32;
/// A kernel that spills no more bytes than this to become lean still gains from it.
inline constexpr int harmless_spill = 16;
/// A body is light, and has room for a loop round it, if it takes no more registers than the first
/// number, or if for each axis of the loop it holds no more bytes than the second. Those are the
/// bytes of about six views.
inline constexpr int light_registers = 24, light_bytes = 256;
/// A body with no more registers than this has few loads, and is bound by their latency.
inline constexpr int waiting_registers = 28;
/// A body with more may take up to this many registers in a long loop over a box. The points of a
/// column share their index arithmetic, which saves more than the lower occupancy costs.
inline constexpr int column_registers = 40;
/// With more than this, a kernel has enough work in flight in each thread, and takes small blocks.
inline constexpr int heavy_registers = 64;
/// The block sizes for heavy bodies, for most others, and for a wave of light ones.
inline constexpr int small_block = 128, medium_block = 256, large_block = 512;
/// The most items of a thread in a loop of one wave, and in a longer one. With more, the layers
/// between one wave of a stencil and the next drop out of the L2 cache.
inline constexpr int items_in_one_wave = 16, loop_items = 4;
/// The terms of a thread in a fold before it fills the GPU, and the most until its grid is at its
/// limit.
inline constexpr int first_fold_items = 8, fold_items = 64;
/// The terms that a thread of a fold asks for at once. That many loads in flight fill the bus.
inline constexpr int fold_batch = 4;
/// The most blocks of a loop. Only the kernel can refuse a count that is too large for its body,
/// and a grid of this size ends within 50 ms.
inline constexpr std::int64_t loop_blocks = 1 << 24;
/// The most blocks of a fold, whose partial results one block has to fold.
inline constexpr std::int64_t fold_blocks = 8192;
/// The neighbouring threads that take neighbouring points in one row of a tile.
inline constexpr int tile_bits = 6, tile_width = 1 << tile_bits;
/// True if a `SegmentedSum` treats `T` as large: such a value takes many registers and shuffles.
template <class T>
inline constexpr bool is_large_sum = sizeof(T) > 32;
/// The block size of a `SegmentedSum` (see team/segments.cuh). Smaller blocks take longer to
/// launch, and larger ones crowd a long row into few multiprocessors. A large type takes so many
/// registers that only small blocks keep the occupancy up.
template <class T>
inline constexpr int segment_threads = is_large_sum<T> ? small_block : medium_block;
/// The registers of its walkers. With more, too few short rows are in flight. Left to itself ptxas
/// may take fewer, and then issues the loads of a chunk one by one.
template <class T>
inline constexpr int walker_registers = sizeof(T) <= 4 ? 40 : 48;
/// A walker takes any group of up to this many items, since the helpers take time of their own.
inline constexpr int walker_items = 2048;
/// A helper's stretch has at least two to this power of items.
inline constexpr int least_stretch_bits = 8;
/// The usual limit on the number of stretches, each of which has scratch memory to write and read.
/// Millions of rows get up to the second number, or else one warp would have too many items.
inline constexpr int enough_stretches = 16'384, most_stretches = 1 << 20;
}  // namespace tuning

struct LaunchShape {
  std::int64_t threads;
  Trigger trigger;
  std::int64_t each = 1;             ///< The most items that one thread takes.
  std::int64_t workers = INT64_MAX;  ///< With more threads than this, another wave would begin.
};

/// Returns the shape that takes `n` items in as few whole waves as `most` for each thread would.
__host__ __device__ inline LaunchShape in_whole_waves(std::int64_t n, std::int64_t threads,
                                                      std::int64_t most, std::int64_t wave) {
  const std::int64_t workers = ceil_div(n, most * wave) * wave;
  const std::int64_t each = ceil_div(n, workers);
  return {threads, each > 2 ? Trigger::at_end : Trigger::at_start, each, workers};
}

/// Returns the number of blocks of `threads` that make a wave of a kernel.
inline std::int64_t blocks_in_wave(const KernelProperties& kernel, std::int64_t threads) {
  return clamp(kernel.own_threads / kernel.sms / threads, 1, INT64_MAX) * kernel.sms;
}

/// True if a body of `rank` indices is too small to hold many arrays.
template <class F, int rank>
inline constexpr bool has_few_arrays = sizeof(F) <= std::size_t{tuning::light_bytes} * rank;

/// Returns true if a body has registers to spare for a loop round it. One with many arrays has not,
/// and would issue its loads one by one.
template <class F, int rank>
__host__ __device__ bool is_light(const KernelProperties& straight) {
  return !requires { F::has_own_loop; } &&
         (straight.registers <= tuning::light_registers || has_few_arrays<F, rank>);
}

/// Returns the most registers with which a looping kernel beats the straight one on `n` items.
__host__ __device__ inline int registers_for_loop(std::int64_t n, int rank,
                                                  const KernelProperties& straight) {
  const bool is_long = n > std::int64_t{tuning::items_in_one_wave} * straight.own_threads;
  return rank > 1 && is_long && straight.registers > tuning::waiting_registers
             ? tuning::column_registers
             : tuning::lean_registers;
}

/// Returns true if limiting the registers of a kernel has not made it spill too much.
__host__ __device__ inline bool spills_little(const KernelProperties& limited,
                                              const KernelProperties& free) {
  return limited.local_bytes <= free.local_bytes + tuning::harmless_spill;
}

/// Returns true if the kernel would take fewer waves for `n` items with `tuning::lean_registers`,
/// and is near enough to that number that it might not spill.
__host__ __device__ inline bool might_be_lean(std::int64_t n, const KernelProperties& kernel) {
  return kernel.own_threads < kernel.resident_threads && n > kernel.own_threads &&
         2 * kernel.registers <= 3 * tuning::lean_registers;
}

/// Chooses the shape of a loop that gives each of `n` threads one item on `rank` axes.
__host__ __device__ inline LaunchShape shape_straight(std::int64_t n, int rank,
                                                      const KernelProperties& kernel) {
  const auto fits = [&](std::int64_t threads) { return n <= threads * kernel.sms; };
  if (kernel.registers > tuning::lean_registers) {
    const bool is_heavy = kernel.registers > tuning::heavy_registers;
    return {is_heavy || fits(tuning::small_block) ? tuning::small_block : tuning::medium_block,
            Trigger::after_wait};
  }
  if (n > kernel.own_threads) return {tuning::medium_block, Trigger::after_wait};
  // Kernels that wait in numbers leave the blocks of the next ones unevenly spread. That cannot
  // happen if each takes over half of the GPU, and does not matter if it is small and short.
  const bool is_brief = fits(tuning::small_block) && kernel.registers < tuning::lean_registers;
  // A count may gather from near its own items, for which a large block shares more of its cache.
  return {fits(rank > 1 ? tuning::large_block : tuning::medium_block) ? tuning::medium_block
                                                                      : tuning::large_block,
          is_brief || 2 * n > kernel.own_threads ? Trigger::at_start : Trigger::after_wait};
}

/// Chooses the shape of a loop that gives each thread several of `n` items.
__host__ __device__ inline LaunchShape shape_looping(std::int64_t n,
                                                     const KernelProperties& kernel) {
  const std::int64_t wave = kernel.own_threads;
  if (n <= tuning::items_in_one_wave * wave)
    return in_whole_waves(n, tuning::large_block, tuning::items_in_one_wave, wave);
  return in_whole_waves(n, tuning::medium_block, tuning::loop_items, wave);
}

/// Chooses the shape of a fold of `n` terms. Each block ends with a barrier and leaves a partial
/// result, so a thread takes several light terms before a multiprocessor takes a third large block.
inline LaunchShape shape_fold(std::int64_t n, const KernelProperties& kernel) {
  const bool large_blocks_fill = kernel.registers <= tuning::heavy_registers &&
                                 kernel.own_threads / kernel.sms % tuning::large_block == 0;
  const std::int64_t threads =
      min_of(large_blocks_fill ? tuning::large_block : tuning::small_block, kernel.most_threads);
  const std::int64_t wave = blocks_in_wave(kernel, threads) * threads;
  const std::int64_t enough = kernel.registers <= tuning::lean_registers
                                  ? min_of(wave, 2 * tuning::large_block * kernel.sms)
                                  : wave;
  LaunchShape shape{threads, Trigger::at_end,
                    clamp(ceil_div(n, enough), 1, tuning::first_fold_items), wave};
  if (n > shape.each * wave) shape = in_whole_waves(n, threads, tuning::fold_items, wave);
  shape.each = clamp(ceil_div(n, threads * tuning::fold_blocks), shape.each, INT64_MAX);
  return shape;
}

/// The blocks of the two kernels of a `SegmentedSum`, and its number of stretches.
struct SegmentShape {
  int walkers, helpers, stretches;
};

/// Chooses that shape for some rows, from properties that were asked for blocks of `threads`. Each
/// kernel has one wave at most, because a walker that loops prefetches the bounds of its next rows,
/// while a new warp has to wait for them.
inline SegmentShape shape_segments(std::int64_t rows, int threads, const KernelProperties& walk,
                                   const KernelProperties& help) {
  const std::int64_t warps = threads / 32;
  const std::int64_t walkers = blocks_in_wave(walk, threads);
  const std::int64_t helpers = blocks_in_wave(help, threads);
  // The host cannot see the number of items, and guesses from that of the rows.
  const std::int64_t usual =
      min_of(clamp(rows / 32, warps * helpers, INT64_MAX), tuning::enough_stretches);
  const std::int64_t stretches = clamp(rows / 128, usual, tuning::most_stretches);
  return {static_cast<int>(min_of(walkers, ceil_div(rows, warps))), static_cast<int>(helpers),
          static_cast<int>(std::bit_floor(static_cast<unsigned>(stretches)))};
}

}  // namespace muda_like::detail
