// The kernels of `ParallelFor`, and the choice of their launch shape.
//
// A light body is bound by how many loads the GPU has in flight, and a small step by the latency of
// its first load. So there are three kernels, of which any one step compiles two:
//
// - `one_each` has no loop at all, and takes a count that does not fill the GPU twice over.
// - `strided_runs` gives each block a run of items, and takes large counts and those in device
//   memory.
// - `march` takes a box, and gives each thread one of its columns. It comes in 32 bits, and in 64
//   for a box so large that a thread may have to take several.
#pragma once
#include "muda_like/loop/columns.cuh"
#include "muda_like/loop/count.cuh"

namespace muda_like::detail {

/// When a kernel lets the next one start (see runtime/overlap.cuh).
enum class Trigger { never, at_start, at_end };  // NOLINT(performance-enum-size): a byte is slower.

/// The most blocks of a loop's kernel; beyond it the threads take more items each. Only the kernel
/// can refuse a count that is too large for its body, and a grid of this size ends within 50 ms.
inline constexpr std::int64_t most_loop_blocks = 1 << 24;

/// How a loop is launched.
struct LoopShape {
  std::int64_t blocks, threads;
  std::int64_t each;  ///< The most items that one thread takes.
  Trigger trigger;
};

/// Chooses the shape for `n` items and at most `most_each` of them for a thread. `threads` is the
/// user's block size or 0.
///
/// Starting a block takes about 2 ns, and twice that if it triggers the next kernel. A light body
/// therefore gets larger blocks as the count grows, and then several items for each thread. With
/// few blocks, a trigger at the start usually loses, because waiting kernels pile up and leave this
/// one's blocks unevenly spread.
__host__ __device__ inline LoopShape shape_loop(std::int64_t n, std::int64_t most_each,
                                                std::int64_t threads, const KernelProperties& gpu) {
  const bool light = gpu.registers <= 32;
  const std::int64_t waves = ceil_div(n, gpu.resident_threads);
  const std::int64_t each = gpu.registers <= 64 && waves > 2 ? min_of(waves, most_each) : 1;
  if (threads == 0) {
    const bool is_middling = light && each == 1 && n > 384 * gpu.sms;
    threads = is_middling ? 512 : gpu.registers > 64 || waves > 4 ? 128 : 256;
  }
  const std::int64_t blocks = ceil_div(n, threads * each);
  if (threads >= 512 && waves <= 2) return {blocks, threads, each, Trigger::at_start};
  return {blocks, threads, each, 2 * blocks <= 3 * gpu.sms ? Trigger::at_end : Trigger::never};
}

/// A kernel's one argument. The driver records and updates one argument faster than five.
template <class Range, class F>
struct Loop {
  Trigger trigger;
  Range range;
  F f;
  std::int64_t each;  ///< The items of each thread in `strided_runs`.
  Where where;
};

template <class Range, class F>
__global__ void MUDA_LIKE_DETAIL_ANY_BLOCK one_each(Loop<Range, F> loop) {
#ifdef __CUDA_ARCH__
  const auto n = static_cast<unsigned>(loop.range.load());
  if (largest<IndexOf<F>> < INT32_MAX) detail::items_for<F>(loop.range, loop.where);
  const unsigned i = blockIdx.x * blockDim.x + threadIdx.x;
  if (!wait_for_previous(loop.trigger == Trigger::at_start) || i >= n) return;
  note_step(loop.where);
  detail::call_body(loop.f, static_cast<IndexOf<F>>(static_cast<int>(i)));
  if (loop.trigger == Trigger::at_end) trigger_next();
#endif
}

template <class Range, class F>
__global__ void MUDA_LIKE_DETAIL_ANY_BLOCK strided_runs(Loop<Range, F> loop) {
#ifdef __CUDA_ARCH__
  // The arithmetic below can overlap the previous kernel, unless it has to read the count first.
  if (Range::on_device && !wait_for_previous(loop.trigger == Trigger::at_start)) return;
  using Counter = CounterFor<IndexOf<F>>;
  const auto n = static_cast<Counter>(detail::items_for<F>(loop.range, loop.where));
  const Counter each =
      Range::on_device ? n / (gridDim.x * blockDim.x) + 1 : static_cast<Counter>(loop.each);
  const Counter span = each * blockDim.x;
  const Counter first = blockIdx.x * span + threadIdx.x;
  const Counter last = min(n, (blockIdx.x + 1) * span);
  if (!Range::on_device && !wait_for_previous(loop.trigger == Trigger::at_start)) return;
  note_step(loop.where);
#pragma unroll 1
  for (Counter i = first; i < last; i += blockDim.x) {
    detail::call_body(loop.f, static_cast<IndexOf<F>>(i));
  }
#endif
}

template <bool small, int Rank, class F>
__global__ void MUDA_LIKE_DETAIL_ANY_BLOCK march(Loop<Columns<Rank>, F> loop) {
#ifdef __CUDA_ARCH__
  using Counter = std::conditional_t<small, std::uint32_t, std::uint64_t>;
  const Box<Rank>& box = loop.range.box;
  if (!box.template accepts<F, Rank, small>(0, loop.where)) exit_kernel();
  const auto columns = static_cast<Counter>(loop.range.count());
  Counter number = Counter{blockIdx.x} * blockDim.x + threadIdx.x;
  auto column = loop.range.column(number);
  if (!wait_for_previous(loop.trigger == Trigger::at_start) || number >= columns) return;
  note_step(loop.where);
#pragma unroll 1
  for (;; column = loop.range.column(number)) {
    Counter layer = column.first.along[Rank - 1];
#pragma unroll 1
    do {
      // If the compiler knew how the layer advances, it would keep a 64-bit address for each of the
      // body's accesses, run short of registers and issue the loads one by one.
      auto point = column.first;
      point.along[Rank - 1] = layer;
      if constexpr (small) asm volatile("" : "+r"(point.along[Rank - 1]));
      box.call(loop.f, point);
      layer += column.step;
    } while (layer < column.past);
    number += Counter{gridDim.x} * blockDim.x;
    if (small || number >= columns) break;
  }
  if (loop.trigger == Trigger::at_end) trigger_next();
#endif
}

/// Returns the properties of `kernel`. Device code cannot cheaply ask, so it assumes those with
/// which any kernel can be launched.
template <class Argument>
__host__ __device__ KernelProperties properties_for([[maybe_unused]] void (*kernel)(Argument),
                                                    [[maybe_unused]] const Config& config) {
#ifdef __CUDA_ARCH__
  KernelProperties assumed{};
  assumed.registers = 33;
  assumed.sms = 128;
  assumed.resident_threads = 1 << 18;
  return assumed;
#else
  return detail::properties_of(kernel, config.device, config.where);
#endif
}

/// Launches `f` over `n` items, of which there must be some. It fills in the shape of `config`.
template <class Range, class F>
__host__ __device__ void launch_loop(Config& config, const Range& range, const F& f, std::int64_t n,
                                     std::int64_t threads) {
  auto kernel = strided_runs<Range, F>;
  LoopShape shape{};
  const auto shape_for = [&] {
    const KernelProperties gpu = detail::properties_for(kernel, config);
    if (Range::on_device) return shape_loop(min_of(n, 2 * gpu.resident_threads), 1, threads, gpu);
    return shape_loop(n, gpu.registers <= 32 ? 4 : 1, threads, gpu);
  };
  if constexpr (!Range::on_device) {
    kernel = one_each<Range, F>;
    shape = shape_for();
  }
  if (Range::on_device || shape.each > 1 || n > INT32_MAX) {
    kernel = strided_runs<Range, F>;
    shape = shape_for();
    const std::int64_t more = ceil_div(shape.blocks, most_loop_blocks);
    shape.each *= more;
    shape.blocks = ceil_div(shape.blocks, more);
  }
  config.grid = shape.blocks;
  config.block = shape.threads;
  detail::launch(config, kernel, {shape.trigger, range, f, shape.each, config.where});
}

template <int Rank, class F>
__host__ __device__ void launch_loop(Config& config, const Box<Rank>& box, const F& f,
                                     std::int64_t n, std::int64_t threads) {
  const auto kernel = box.is_small() ? march<true, Rank, F> : march<false, Rank, F>;
  const LoopShape shape =
      shape_loop(n, Rank == 3 ? 8 : 4, threads, detail::properties_for(kernel, config));
  const Columns<Rank> columns{box, shape.each};
  const std::int64_t blocks = ceil_div(columns.count(), shape.threads);
  config.grid = box.is_small() ? blocks : min_of(blocks, most_loop_blocks);
  config.block = shape.threads;
  detail::launch(config, kernel, {shape.trigger, columns, f, 0, config.where});
}

}  // namespace muda_like::detail
