// Plain kernels for any body, in every launch shape that a patient programmer would try. All of
// them overlap the kernel before.
#pragma once
#include "tools/benchmarks/race.cuh"

namespace bench {

/// A loop over up to three axes. One of two axes has `ny` of 1, and a count has `nz` of 1 too.
struct Shape {
  unsigned nx, ny = 1, nz = 1;
  int first = 0;        ///< It is the first index on every axis.
  unsigned each = 1;    ///< A thread takes this many items, in a box along the last axis.
  unsigned across = 0;  ///< The threads along the grid's x that have any.
  Trigger trigger = Trigger::never;
  detail::Divisor by_nx{nx}, by_ny{ny};
};

template <int Rank, class F>
__device__ auto call_at(const F& f, int x, [[maybe_unused]] int y, int z) {
  if constexpr (Rank == 2) {
    return f(x, z);
  } else {
    return f(x, y, z);
  }
}

/// Calls `f` for this thread's items. A block of one row takes consecutive points of a box, and any
/// other takes a tile.
template <int Rank, bool loops, class F>
__device__ __forceinline__ void take_items(const Shape& s, const F& f) {
  const unsigned u = blockIdx.x * blockDim.x + threadIdx.x;
  if constexpr (Rank == 1) {
    unsigned i = loops ? blockIdx.x * blockDim.x * s.each + threadIdx.x : u;
    const unsigned past = min(s.nx, (blockIdx.x + 1) * blockDim.x * s.each);
    wait_and_trigger(s.trigger);
    if (i >= s.nx) return;
#pragma unroll 1
    do f(static_cast<int>(i));
    while (loops && (i += blockDim.x) < past);
  } else {
    const unsigned row = s.by_nx.into(u);
    const unsigned layer = s.by_ny.into(row);
    const unsigned v = blockIdx.y * blockDim.y + threadIdx.y;
    const unsigned y = Rank == 2 ? 0 : row - layer * s.ny + v;
    unsigned z = (layer + (Rank == 2 ? v : blockIdx.z)) * s.each;
    const unsigned past = min(s.nz, z + s.each);
    wait_and_trigger(s.trigger);
    if (u >= s.across || y >= s.ny || z >= s.nz) return;
#pragma unroll 1
    do
      call_at<Rank>(f, static_cast<int>(u - row * s.nx) + s.first, static_cast<int>(y) + s.first,
                    static_cast<int>(z) + s.first);
    while (loops && ++z < past);
  }
  trigger_at_end(s.trigger);
}

template <int Rank, bool loops, class F>
__global__ void shaped(Shape s, F f) {
  take_items<Rank, loops>(s, f);
}

/// This one has only the registers with which a multiprocessor is full.
template <int Rank, bool loops, class F>
__global__ void MUDA_LIKE_DETAIL_REGISTERS(32) shaped_lean(Shape s, F f) {
  take_items<Rank, loops>(s, f);
}

/// Adds a launch of `kernel` for each block shape and trigger, with `each` items for a thread.
template <int Rank, class F>
void add_shapes(Ways& ways, void (*kernel)(Shape, F), Shape s, unsigned each, const F& f) {
  const auto over = [](unsigned n, unsigned per) { return (n + per - 1) / per; };
  const auto most = static_cast<unsigned>(detail::properties_of(kernel, 0, {}).most_threads);
  const unsigned points = s.nx * s.ny * s.nz;
  const unsigned layers = over(s.nz, each);
  s.each = each;
  if (each > 1 && points / each < 30'000) return;
  for (const dim3 block : {dim3{64}, dim3{128}, dim3{256}, dim3{512}, dim3{1024}, dim3{32, 4},
                           dim3{32, 8}, dim3{64, 4}, dim3{128, 4}}) {
    const bool is_tile = block.y > 1;
    s.across = is_tile ? s.nx : Rank == 1 ? over(s.nx, each) : s.nx * s.ny * layers;
    dim3 grid{over(s.across, block.x)};
    if (is_tile)
      grid = Rank == 2 ? dim3{grid.x, over(layers, block.y)}
                       : dim3{grid.x, over(s.ny, block.y), layers};
    const bool wastes_threads = is_tile && (Rank == 1 || grid.x * block.x > 2 * s.nx);
    if (wastes_threads || block.x * block.y > most || std::max(grid.y, grid.z) > 65'535) continue;
    for (const Trigger trigger : every_trigger) {
      s.trigger = trigger;
      if (trigger != Trigger::after_wait || points < 2'000'000)
        ways.emplace_back(
            [=](StreamView stream) { launch(kernel, grid, block, stream, true, s, f); });
    }
  }
}

/// Returns the launches of `f` that give a thread one item, as most CUDA programs do.
template <int Rank, class F>
Ways ordinary_shapes(const Shape& s, const F& f) {
  Ways ways;
  add_shapes<Rank>(ways, shaped<Rank, false, F>, s, 1, f);
  return ways;
}

/// Returns those, and the ones that give a thread several. For a body that `may_be_lean`, it also
/// has them all with fewer registers.
template <int Rank, bool may_be_lean = true, class F>
Ways every_shape(const Shape& s, const F& f) {
  Ways ways = ordinary_shapes<Rank>(s, f);
  const auto add = [&](void (*kernel)(Shape, F)) {
    for (const unsigned each : {2, 4, 8, 16}) add_shapes<Rank>(ways, kernel, s, each, f);
  };
  add(shaped<Rank, true, F>);
  if constexpr (may_be_lean) {
    if (detail::properties_of(shaped<Rank, true, F>, 0, {}).registers <= 32) return ways;
    add_shapes<Rank>(ways, shaped_lean<Rank, false, F>, s, 1, f);
    add(shaped_lean<Rank, true, F>);
  }
  return ways;
}

/// An array of up to three axes, as a pointer and 32-bit strides.
template <class T>
struct Pointer {
  __device__ T& operator()(int x, int y, int z = 0) const { return data[x + nx * (y + ny * z)]; }
  T* data;
  int nx, ny = 1;
};

}  // namespace bench
