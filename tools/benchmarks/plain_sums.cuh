// Sums and grid-stride loops for the hand-fused solvers.
#pragma once
#include <cooperative_groups.h>
#include <cooperative_groups/reduce.h>

#include "tools/benchmarks/plain.cuh"

namespace bench::plain {

namespace cg = cooperative_groups;

/// Atomic sums: the fastest simple way, but not reproducible bit for bit.
__device__ inline void add_block_sum(double v, double* total) {
  __shared__ double partial[32];
  const auto warp = cg::tiled_partition<32>(cg::this_thread_block());
  v = cg::reduce(warp, v, cg::plus<double>());
  if (warp.thread_rank() == 0) partial[warp.meta_group_rank()] = v;
  __syncthreads();
  if (threadIdx.x >= 32) return;
  v = cg::reduce(warp, threadIdx.x < blockDim.x / 32 ? partial[threadIdx.x] : 0.0,
                 cg::plus<double>());
  if (threadIdx.x == 0) atomicAdd(total, v);
}

template <class Body>
__device__ void each(int n, Body body) {
  const auto stride = static_cast<int>(gridDim.x * blockDim.x);
  for (auto i = static_cast<int>(blockIdx.x * blockDim.x + threadIdx.x); i < n; i += stride)
    body(i);
}

}  // namespace bench::plain
