// Particles give four floats to each of 27 nodes, and the expert's kernel for that one job.
#pragma once
#include "tools/benchmarks/plain.cuh"

namespace bench::scatter {

constexpr int side = 68;

__host__ __device__ inline int3 cell_of(float4 p) {
  return {static_cast<int>(p.x - 0.5F), static_cast<int>(p.y - 0.5F), static_cast<int>(p.z - 0.5F)};
}

/// Calls `use(x, y, z, mass)` for the nodes from a particle's cell on, with quadratic B-spline
/// weights.
template <class Use>
__device__ __forceinline__ void for_each_node(float4 p, const Use& use) {
  const int3 c = cell_of(p);
  const float at[] = {p.x - static_cast<float>(c.x), p.y - static_cast<float>(c.y),
                      p.z - static_cast<float>(c.z)};
  float w[3][3];
  for (int a = 0; a < 3; ++a) {
    w[a][0] = (1.5F - at[a]) * (1.5F - at[a]) / 2;
    w[a][1] = 0.75F - (at[a] - 1) * (at[a] - 1);
    w[a][2] = (at[a] - 0.5F) * (at[a] - 0.5F) / 2;
  }
#pragma unroll
  for (int k = 0; k < 27; ++k)
    use(k % 3, k / 3 % 3, k / 9, p.w * w[0][k % 3] * w[1][k / 3 % 3] * w[2][k / 9]);
}

/// Calls `add(node, value)` for what a particle of velocity `v` gives. Its mass is `p.w`.
template <class Add>
__device__ __forceinline__ void give(float4 p, float4 v, const Add& add) {
  const int3 c = cell_of(p);
  for_each_node(p, [&](int x, int y, int z, float m) {
    add(c.x + x + side * (c.y + y + side * (c.z + z)), float4{m * v.x, m * v.y, m * v.z, m});
  });
}

__device__ inline void add_four(float4* to, float4 value) {
#if defined(__CUDA_ARCH__) && __CUDA_ARCH__ >= 900
  atomicAdd(to, value);
#else
  atomicAdd(&to->x, value.x), atomicAdd(&to->y, value.y), atomicAdd(&to->z, value.z),
      atomicAdd(&to->w, value.w);
#endif
}

/// A block's box of 8 by 4 by 4 cells. Its tile of nodes also covers particles that have strayed by
/// a cell.
struct Tile {
  static constexpr int across = (side + 7) / 8, along = side / 4, boxes = across * along * along;
  static constexpr int cells = 128, row = 12, plane = 8 * row, nodes = 8 * plane;
  static constexpr int each = 10, batch = each * cells;

  /// Returns the number by which particles are sorted.
  static int key(int3 c) {
    return (c.x / 8 + across * (c.y / 4 + along * (c.z / 4))) * cells + c.x % 8 +
           8 * (c.y % 4 + 4 * (c.z % 4));
  }
  __device__ static int3 corner() {
    const auto b = static_cast<int>(blockIdx.x);
    return {b % across * 8 - 1, b / across % along * 4 - 1, b / across / along * 4 - 1};
  }
  /// Returns the tile's index of a particle's first node, or -1.
  __device__ static int slot(float4 p) {
    const unsigned x = cell_of(p).x - corner().x;
    const unsigned y = cell_of(p).y - corner().y;
    const unsigned z = cell_of(p).z - corner().z;
    return x < 10 && y < 6 && z < 6 ? static_cast<int>(x + row * y + plane * z) : -1;
  }
  __device__ static int inner_slot(int c) {
    return c % 8 + 1 + row * (c / 8 % 4 + 1) + plane * (c / 32 + 1);
  }
  __device__ static bool is_inner(unsigned t) {
    return t % row - 1 < 8 && t % plane / row - 1 < 4 && t / plane - 1 < 4;
  }
};

/// Has a thread sum the nodes of one cell's list of particles in registers, and add them to the
/// tile. All threads add the same node of their cells at once, so no two meet.
__device__ __forceinline__ void add_cell(int slot, const int* heads, const short* next,
                                         const float4* stage, float4* tile) {
  float4 sums[27] = {};
  for (int k = slot < 0 ? -1 : heads[slot]; k >= 0; k = next[k]) {
    const float4 v = stage[Tile::batch + k];
    for_each_node(stage[k], [&](int x, int y, int z, float m) {
      float4& sum = sums[x + 3 * y + 9 * z];
      sum = {sum.x + m * v.x, sum.y + m * v.y, sum.z + m * v.z, sum.w + m};
    });
  }
#pragma unroll
  for (int k = 0; k < 27; ++k) {
    if (slot >= 0) {
      float4& node = tile[slot + k % 3 + Tile::row * (k / 3 % 3) + Tile::plane * (k / 9)];
      node = detail::add_elements(float4{node}, sums[k]);
    }
    __syncthreads();
  }
}

/// A block takes the particles of one box in batches, and links them into a list for each cell that
/// they are in now.
static __global__ void __launch_bounds__(Tile::cells, 3)
    by_an_expert(const float4* positions, const float4* velocities, const int* starts,
                 float4* grid) {
  extern __shared__ float4 stage[];
  __shared__ float4 tile[Tile::nodes];
  __shared__ int heads[Tile::nodes];
  __shared__ int stray_count;
  __shared__ short next[Tile::batch];
  __shared__ short strays[Tile::nodes];
  const auto own = static_cast<int>(threadIdx.x);
  for (int t = own; t < Tile::nodes; t += Tile::cells) tile[t] = {};
  plain_wait(false);
  const int end = starts[blockIdx.x + 1];
  for (int first = starts[blockIdx.x]; first < end; first += Tile::batch) {
    for (int t = own; t < Tile::nodes; t += Tile::cells) heads[t] = -1;
    if (own == 0) stray_count = 0;
    float4 at[Tile::each];
#pragma unroll
    for (int e = 0; e < Tile::each; ++e) {
      const int k = e * Tile::cells + own;
      stage[k] = at[e] = __ldg(positions + min(first + k, end - 1));
      stage[Tile::batch + k] = __ldg(velocities + min(first + k, end - 1));
    }
    __syncthreads();
#pragma unroll
    for (int e = 0; e < Tile::each; ++e) {
      const int k = e * Tile::cells + own;
      const int slot = Tile::slot(at[e]);
      if (first + k >= end) break;
      if (slot < 0) {
        give(at[e], stage[Tile::batch + k],
             [&](int node, float4 value) { add_four(grid + node, value); });
        continue;
      }
      next[k] = static_cast<short>(atomicExch(heads + slot, k));
      if (next[k] < 0 && !Tile::is_inner(slot))
        strays[atomicAdd(&stray_count, 1)] = static_cast<short>(slot);
    }
    __syncthreads();
    for (int job = own - Tile::cells, rest = stray_count; job - own < rest; job += Tile::cells)
      add_cell(job < 0      ? Tile::inner_slot(own)
               : job < rest ? strays[job]
                            : -1,
               heads, next, stage, tile);
  }
  const int3 o = Tile::corner();
  for (int t = own; t < Tile::nodes; t += Tile::cells) {
    if (tile[t].w == 0) continue;
    add_four(grid + (o.x + t % Tile::row +
                     side * (o.y + t % Tile::plane / Tile::row + side * (o.z + t / Tile::plane))),
             tile[t]);
  }
}

}  // namespace bench::scatter
