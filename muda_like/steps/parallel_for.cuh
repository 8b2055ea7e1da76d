#pragma once
#include "muda_like/step/count.cuh"

namespace muda_like {
namespace detail {

/// Returns the extent of `range`, or reports it and ends the kernel if the body's indices cannot
/// hold it.
template <class F, class Range>
__device__ Extent<Range::rank> indexable(const Range& range, const Where& where) {
  const Extent<Range::rank> extent = range.load();
  require_count<IndexOf<F, 0, Range::rank>>(extent[0], where);
  if constexpr (Range::rank > 1) require_count<IndexOf<F, 1, Range::rank>>(extent[1], where);
  if constexpr (Range::rank > 2) require_count<IndexOf<F, 2, Range::rank>>(extent[2], where);
  return extent;
}

/// Calls `f` with as many of the three indices as there are axes, each in the type that `f` takes.
template <class F, std::size_t... axis>
__device__ void invoke_at(const F& f, std::index_sequence<axis...> /*axes*/, std::uint64_t x,
                          std::uint64_t y, std::uint64_t z) {
  detail::call_body(f, static_cast<IndexOf<F, axis, sizeof...(axis)>>(axis == 0   ? x
                                                                      : axis == 1 ? y
                                                                                  : z)...);
}

/// The kernel's one argument. The driver records and updates one argument faster than five.
template <class Range, class F>
struct LoopArguments {
  Range range;
  F f;
  std::int64_t span;
  Where where;
  bool early;
};

/// Each block takes `span` consecutive values of x or, for a count in device memory, an equal share
/// of them. Along y and z it is a grid-stride loop.
template <class Range, class F>
__global__ void parallel_for(LoopArguments<Range, F> sweep) {
#ifdef __CUDA_ARCH__
  const Range& range = sweep.range;
  std::int64_t span = sweep.span;
  // The arithmetic below can overlap the previous kernel, unless it has to read the count first.
  if (Range::on_device && !wait_for_previous(sweep.early)) return;
  using Counter = CounterFor<IndexOf<F, 0, Range::rank>>;
  const auto extent = detail::indexable<F>(range, sweep.where);
  const auto n = static_cast<Counter>(extent[0]);
  if constexpr (Range::on_device) {
    span = (static_cast<std::int64_t>(n / (gridDim.x * blockDim.x)) + 1) * blockDim.x;
  }
  const Counter first = blockIdx.x * static_cast<Counter>(span) + threadIdx.x;
  const Counter last = min(n, (blockIdx.x + 1) * static_cast<Counter>(span));
  if (!Range::on_device && !wait_for_previous(sweep.early)) return;
  note_step(sweep.where);
  const auto row = [&](std::int64_t y, std::int64_t z) {
#pragma unroll 1
    for (Counter x = first; x < last; x += blockDim.x) {
      detail::invoke_at(sweep.f, std::make_index_sequence<Range::rank>{}, x, y, z);
    }
  };
  if constexpr (Range::rank == 1) {
    row(0, 0);
  } else {
#pragma unroll 1
    for (std::int64_t z = blockIdx.z; z < extent[2]; z += gridDim.z) {
#pragma unroll 1
      for (std::int64_t y = blockIdx.y * blockDim.y + threadIdx.y; y < extent[1];
           y += gridDim.y * blockDim.y) {
        row(y, z);
      }
    }
  }
#endif
}

/// The loop as a part of a fused kernel: a grid-stride loop over the flattened extent.
template <class Range, class F>
struct LoopPart {
  [[nodiscard]] std::int64_t width() const { return range.most(where); }
  __device__ __forceinline__ void run(auto& team) const {
    team.sync();
    note_step(where);
    const auto extent = detail::indexable<F>(range, where);
    if constexpr (Range::rank == 1) {
      loop<CounterFor<IndexOf<F>>>(extent);
    } else if (extent.size() <= INT32_MAX) {  // Division is far cheaper in 32 bits.
      loop<std::uint32_t>(extent);
    } else {
      loop<std::uint64_t>(extent);
    }
  }

  template <class Counter>
  __device__ __forceinline__ void loop(Extent<Range::rank> extent) const {
    const auto n = static_cast<Counter>(extent.size());
    const auto nx = static_cast<Counter>(extent[0]);
    const auto ny = static_cast<Counter>(extent[1]);
#pragma unroll 1
    for (Counter i = blockIdx.x * blockDim.x + threadIdx.x; i < n; i += gridDim.x * blockDim.x) {
      const Counter row = Range::rank > 1 ? i / nx : 0;
      const Counter layer = Range::rank > 2 ? row / ny : 0;
      detail::invoke_at(f, std::make_index_sequence<Range::rank>{}, i - row * nx, row - layer * ny,
                        layer);
    }
  }

  Range range;
  F f;
  Where where;
};

struct LaunchShape {
  Dims grid, block;
  std::int64_t span;
};

/// Chooses the launch shape for `n` items. `threads` is the user's block size or 0, and `resident`
/// is how many threads the GPU holds. Once the GPU is full, a body with few registers gets up to
/// four items for each thread, which keeps more loads in flight than the block size of highest
/// occupancy.
template <class Range>
__host__ __device__ LaunchShape shape_loop(const Range& range, std::int64_t n, std::int64_t threads,
                                           std::int64_t resident, int registers) {
  const bool light = registers <= 32;
  const std::int64_t items = light ? clamp(ceil_div(n, resident), 1, 4) : 1;
  if (threads == 0) threads = registers > 64 || n > 4 * resident ? 128 : 256;
  if constexpr (Range::on_device) {
    return {ceil_div(min_of(n, 2 * resident), threads), threads, 0};
  } else {
    const auto& extent = range.extent;
    std::int64_t width = threads;
    while (Range::rank > 1 && width % 2 == 0 && width / 2 >= extent[0]) width /= 2;
    const std::int64_t height = threads / width;
    const std::int64_t rounds = ceil_div(extent[0], width);
    const std::int64_t span = width * clamp(items, ceil_div(rounds, INT32_MAX), rounds);
    return {Extent{ceil_div(extent[0], span), min_of(ceil_div(extent[1], height), 65535),
                   min_of(extent[2], 65535)},
            Extent{width, height}, span};
  }
}

}  // namespace detail

/// A step that calls `f(i)` for each `i < n`, in no particular order. For an `Extent` it calls
/// `f(x, y)` or `f(x, y, z)`. `n` may also be a count in device memory, and a kernel can launch the
/// step too.
///
/// Running it throws if the host can see that the count is negative. If only the kernel can, or if
/// the body's index type cannot hold the count, nothing runs and the next `synchronize` throws.
template <class Range, detail::Body F>
class [[nodiscard]] ParallelFor : public detail::KernelStep<ParallelFor<Range, F>> {
 public:
#pragma nv_exec_check_disable
  template <detail::Count N>
  [[nodiscard]] __host__
  __device__ ParallelFor(N&& n, detail::BodyArgument<F> f, detail::Where where = {})
      : detail::KernelStep<ParallelFor>{"ParallelFor", where},
        range_{detail::count_of(detail::view_of(static_cast<N&&>(n)))},
        f_{detail::body_of(f)} {}

  /// Returns a copy that has this many threads in a block instead of the automatic choice. `Fuse`
  /// has one block size for all its steps, so there it is only a hint. Running or fusing the copy
  /// throws unless the number is 1 to 1,024.
#pragma nv_exec_check_disable
  [[nodiscard]] __host__ __device__ ParallelFor block(std::integral auto threads) const {
    ParallelFor step = *this;
    step.threads_ = static_cast<std::int64_t>(threads);
    step.automatic_ = false;
    return step;
  }

  __host__ __device__ void operator()(StreamView stream) const {
    const auto kernel = detail::parallel_for<Range, F>;
    const detail::Where where = this->where_.as_run();
    const std::int64_t n = range_.most(where);
    if (!automatic_ && !detail::has_work(this->config(1, threads_, stream))) return;
    if (n == 0) return;
#ifdef __CUDA_ARCH__
    // Device code cannot cheaply ask about the GPU or the kernel; any kernel runs in such blocks.
    const detail::LaunchShape shape = detail::shape_loop(range_, n, threads_, 1 << 18, 32);
    const bool early = false;
#else
    const detail::DeviceScope scope{detail::StreamAccess::device(stream), where};
    const detail::KernelProperties properties =
        detail::properties_of(kernel, scope.device(), where);
    const detail::LaunchShape shape =
        detail::shape_loop(range_, n, threads_, properties.resident_threads, properties.registers);
    const bool early = detail::releases_early(properties, n);
#endif
    detail::launch(this->config(shape.grid, shape.block, stream), kernel,
                   detail::LoopArguments<Range, F>{range_, f_, shape.span, where, early});
  }

  /// Returns the step's part for `Fuse`.
  [[nodiscard]] auto fused() const {
    if (!automatic_) detail::has_work(this->config(1, threads_, {}));
    return detail::Synchronized{detail::LoopPart<Range, F>{range_, f_, this->where_.as_run()}};
  }

 private:
  Range range_;
  F f_;
  std::int64_t threads_ = 0;
  bool automatic_ = true;
};

template <detail::Count N, detail::Body F>
ParallelFor(N&&, F, detail::Where = {}) -> ParallelFor<detail::CountOf<N>, F>;

template <class Range, class F>
inline constexpr bool detail::runs_from_kernels<ParallelFor<Range, F>> = true;

}  // namespace muda_like
