// The kernels of `ParallelFor`, and the choice of their launch shape.
//
// A light body is bound by how many loads the GPU has in flight, and a small step by the latency of
// its first load. So there are three kernels, of which any one step compiles two:
//
// - `one_each` has no loop at all, and takes a count that does not fill the GPU twice over.
// - `strided_runs` gives each block a run of items, and takes large counts and those in device
//   memory.
// - `columns` takes a box. A thread finds its point once and then marches along the last axis,
// where
//   a stencil finds its last reads still in the cache. It comes in 32 bits and in 64.
#pragma once
#include "muda_like/step/count.cuh"

namespace muda_like::detail {

/// When a kernel lets the next one start (see runtime/overlap.cuh).
enum class Trigger {
  never,
  at_start,
  at_end
};  // NOLINT(performance-enum-size): a byte is slower to test.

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
/// therefore gets larger blocks as the count grows, and then several items for each thread.
__host__ __device__ inline LoopShape shape_loop(std::int64_t n, std::int64_t most_each,
                                                std::int64_t threads, const KernelProperties& gpu) {
  const bool light = gpu.registers <= 32;
  const std::int64_t waves = ceil_div(n, gpu.resident_threads);
  const std::int64_t each = gpu.registers <= 64 && waves > 2 ? min_of(waves, most_each) : 1;
  if (threads == 0) {
    const bool is_middling = light && each == 1 && n > 512 * gpu.sms;
    threads = is_middling ? 512 : gpu.registers > 64 || waves > 4 ? 128 : 256;
  }
  const std::int64_t blocks = ceil_div(n, threads * each);
  const Trigger trigger = 2 * blocks <= 3 * gpu.sms      ? Trigger::at_end
                          : threads >= 512 && waves <= 2 ? Trigger::at_start
                                                         : Trigger::never;
  return {blocks, threads, each, trigger};
}

/// A kernel's one argument. The driver records and updates one argument faster than five.
template <class Range, class F>
struct Loop {
  Range range;
  F f;
  Trigger trigger;
  unsigned
      group_bits;     ///< For `columns`: 2 to this power is the distance between a thread's points.
  std::int64_t span;  ///< The items of each block, or for `columns` those of each thread.
  std::int64_t columns;
  Where where;
};

template <class Range, class F>
__global__ void one_each(Loop<Range, F> loop) {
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
__global__ void strided_runs(Loop<Range, F> loop) {
#ifdef __CUDA_ARCH__
  const bool early = loop.trigger == Trigger::at_start;
  // The arithmetic below can overlap the previous kernel, unless it has to read the count first.
  if (Range::on_device && !wait_for_previous(early)) return;
  using Counter = CounterFor<IndexOf<F>>;
  const auto n = static_cast<Counter>(detail::items_for<F>(loop.range, loop.where));
  const Counter span = Range::on_device ? (n / (gridDim.x * blockDim.x) + 1) * blockDim.x
                                        : static_cast<Counter>(loop.span);
  const Counter first = blockIdx.x * span + threadIdx.x;
  const Counter last = min(n, (blockIdx.x + 1) * span);
  if (!Range::on_device && !wait_for_previous(early)) return;
  note_step(loop.where);
#pragma unroll 1
  for (Counter i = first; i < last; i += blockDim.x) {
    detail::call_body(loop.f, static_cast<IndexOf<F>>(i));
  }
#endif
}

template <bool small, int Rank, class F>
__global__ void columns(Loop<Box<Rank>, F> loop) {
#ifdef __CUDA_ARCH__
  using Counter = std::conditional_t<small, std::uint32_t, std::uint64_t>;
  const Box<Rank>& box = loop.range;
  if (!box.template accepts<F, Rank, small>(0, loop.where)) exit_kernel();
  const Counter block = small ? blockIdx.x : Counter{blockIdx.y} * gridDim.x + blockIdx.x;
  const Counter column = block * blockDim.x + threadIdx.x;
  auto point = box.point(column);
  // Where layers are small, a group of threads takes neighbouring ones so that a warp stays dense.
  const Counter group = Counter{1} << loop.group_bits;
  const auto span = static_cast<Counter>(loop.span);
  Counter layer = point.along[Rank - 1];
  layer = (layer & ~(group - 1)) * span + (layer & (group - 1));
  const Counter last = min(static_cast<Counter>(box.size(Rank - 1)), layer + span * group);
  const bool has_points = column < static_cast<Counter>(loop.columns) && layer < last;
  if (!wait_for_previous(loop.trigger == Trigger::at_start) || !has_points) return;
  note_step(loop.where);
#pragma unroll 1
  do {
    point.along[Rank - 1] = layer;
    // If the compiler knew how the point advances, it would keep a 64-bit address for each of the
    // body's accesses, run short of registers and issue the loads one by one.
    box.call(loop.f, point, [](Counter index) {
      if constexpr (small) asm volatile("" : "+r"(index));
      return index;
    });
    layer += group;
  } while (layer < last);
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
  Loop<Range, F> loop{range, f, Trigger::never, 0, 0, 0, config.where};
  void (*kernel)(Loop<Range, F>) = nullptr;
  LoopShape shape{};
  std::int64_t rows = 1;
  if constexpr (Range::is_box) {
    kernel = range.is_small() ? columns<true, Range::rank, F> : columns<false, Range::rank, F>;
    shape =
        shape_loop(n, Range::rank == 1 ? 4 : 8, threads, detail::properties_for(kernel, config));
    const std::int64_t layers = range.size(Range::rank - 1);
    const std::int64_t layer = n / layers;
    while (shape.each > 1 && layer << loop.group_bits < 128 &&
           std::int64_t{64} << loop.group_bits <= layers) {
      ++loop.group_bits;
    }
    const std::int64_t groups = ceil_div(layers, std::int64_t{1} << loop.group_bits);
    const std::int64_t tiles = ceil_div(groups, shape.each);
    loop.span = ceil_div(groups, tiles);
    loop.columns = layer * tiles << loop.group_bits;
    shape.blocks = ceil_div(loop.columns, shape.threads);
    rows = ceil_div(shape.blocks, INT32_MAX);
    shape.blocks = ceil_div(shape.blocks, rows);
  } else if constexpr (Range::on_device) {
    kernel = strided_runs<Range, F>;
    const KernelProperties gpu = detail::properties_for(kernel, config);
    shape = shape_loop(min_of(n, 2 * gpu.resident_threads), 1, threads, gpu);
  } else {
    kernel = one_each<Range, F>;
    KernelProperties gpu = detail::properties_for(kernel, config);
    shape = shape_loop(n, gpu.registers <= 32 ? 4 : 1, threads, gpu);
    if (shape.each > 1 || n > INT32_MAX) {
      kernel = strided_runs<Range, F>;
      gpu = detail::properties_for(kernel, config);
      shape = shape_loop(n, gpu.registers <= 32 ? 4 : 1, threads, gpu);
      loop.span = shape.threads * shape.each * ceil_div(shape.blocks, INT32_MAX);
      shape.blocks = ceil_div(n, loop.span);
    }
  }
  loop.trigger = shape.trigger;
  config.grid = {shape.blocks, rows};
  config.block = shape.threads;
  detail::launch(config, kernel, loop);
}

}  // namespace muda_like::detail
