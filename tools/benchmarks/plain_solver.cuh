// Conjugate gradients on a 2-D Poisson problem, by hand.
#pragma once
#include "tools/benchmarks/plain_sums.cuh"

namespace bench::plain {

constexpr int iterations = 100;

struct Poisson {
  __device__ double multiply(int i) const {
    const int column = i % side;
    const double v = 4 * p[i] - (column != 0 ? p[i - 1] : 0) - (column + 1 < side ? p[i + 1] : 0) -
                     (i >= side ? p[i - side] : 0) - (i + side < n ? p[i + side] : 0);
    ap[i] = v;
    return v * p[i];
  }
  __device__ double advance(int i, double alpha) const {
    x[i] += alpha * p[i];
    const double left = r[i] -= alpha * ap[i];
    return left * left;
  }
  __device__ void redirect(int i, double beta) const { p[i] = r[i] + beta * p[i]; }
  __device__ void reset(int i) const { x[i] = 0, r[i] = p[i] = 1; }

  int side, n;
  double *x, *r, *p, *ap;
  double* sums;  // For iteration k, [2k] is r.r and [2k + 1] is p.Ap.
};

template <int stage>
__device__ void run(const Poisson& q, int k) {
  double* const sums = q.sums + std::ptrdiff_t{2} * k;
  double dot = 0;
  if constexpr (stage == 0) {
    each(q.n, [&](int i) { dot += q.multiply(i); });
    add_block_sum(dot, sums + 1);
  } else if constexpr (stage == 1) {
    each(q.n, [&, alpha = sums[0] / sums[1]](int i) { dot += q.advance(i, alpha); });
    add_block_sum(dot, sums + 2);
  } else {
    each(q.n, [&, beta = sums[2] / sums[0]](int i) { q.redirect(i, beta); });
  }
}

template <int stage>
__global__ void run_stage(Poisson q, int k) {
  plain_wait(true);
  run<stage>(q, k);
}

static __global__ void reset(Poisson q) {
  each(q.n, [&](int i) { q.reset(i); });
  each(2 * iterations + 2, [&](int i) { q.sums[i] = i != 0 ? 0 : q.n; });
}

static __global__ void __launch_bounds__(1024) whole_loop(Poisson q) {
  const auto grid = cg::this_grid();
  for (int k = 0; k < iterations && q.sums[std::ptrdiff_t{2} * k] > 1e-200; ++k) {
    run<0>(q, k);
    grid.sync();
    run<1>(q, k);
    grid.sync();
    run<2>(q, k);
    grid.sync();
  }
}

inline double read(const Poisson& q, int index, cudaStream_t stream) {
  double value = 0;
  check(cudaMemcpyAsync(&value, q.sums + index, sizeof value, cudaMemcpyDeviceToHost, stream));
  check(cudaStreamSynchronize(stream));
  return value;
}

/// Reads the residual after every `passes`. With more than one, the kernels overlap too.
static void test_on_host(const Poisson& q, int blocks, cudaStream_t stream, int passes) {
  reset<<<blocks, 512, 0, stream>>>(q);
  for (int k = 0; k < iterations; ++k) {
    for (const auto kernel : {run_stage<0>, run_stage<1>, run_stage<2>})
      launch(kernel, blocks, 512, stream, passes > 1, q, k);
    if ((k + 1) % passes == 0 && read(q, 2 * k + 2, stream) <= 1e-200) break;
  }
}

/// The whole loop in one cluster. Each block writes its share of a sum into the shared memory of
/// all.
static __global__ void __launch_bounds__(1024) in_cluster([[maybe_unused]] Poisson q) {
#if defined(__CUDA_ARCH__) && __CUDA_ARCH__ >= 900
  __shared__ double of_warps[32];
  __shared__ double of_blocks[2][16];
  const cg::cluster_group cluster = cg::this_cluster();
  const unsigned lane = threadIdx.x % 32;
  const auto over_lanes = [](double value, int lanes) {
    for (int distance = 1; distance < lanes; distance *= 2)
      value += __shfl_xor_sync(~0U, value, distance);
    return value;
  };
  const auto sum = [&](int set, const auto& term) {
    double value = 0;
    each(q.n, [&](int i) { value += term(i); });
    value = over_lanes(value, 32);
    if (lane == 0) of_warps[threadIdx.x / 32] = value;
    __syncthreads();
    if (threadIdx.x < 32) {
      value = over_lanes(lane < blockDim.x / 32 ? of_warps[lane] : 0, 32);
      if (lane < gridDim.x) *cluster.map_shared_rank(&of_blocks[set][blockIdx.x], lane) = value;
    }
    cluster.sync();
    return over_lanes(lane % 16 < gridDim.x ? of_blocks[set][lane % 16] : 0, 16);
  };
  each(q.n, [&](int i) { q.reset(i); });
  double left = q.n;
  double beta = 0;
  for (int k = 0; k < iterations && left > 1e-200; ++k) {
    each(q.n, [&](int i) { q.redirect(i, beta); });
    cluster.sync();
    const double alpha = left / sum(0, [&](int i) { return q.multiply(i); });
    const double next = sum(1, [&](int i) { return q.advance(i, alpha); });
    beta = next / left;
    left = next;
  }
  if (threadIdx.x + blockIdx.x == 0) q.sums[2 * iterations] = left;
#endif
}

/// Returns the solver as one kernel, with each number of blocks that might be the best.
static std::vector<std::function<void()>> fused(const Poisson& q, int blocks, cudaStream_t stream) {
  std::vector<std::function<void()>> ways;
  for (const dim3 shape : cooperative_shapes(q.n, 1024)) {
    ways.emplace_back([=] {
      reset<<<blocks, 512, 0, stream>>>(q);
      launch_together(whole_loop, shape.x, shape.y, stream, false, q);
    });
  }
  if (q.n > 1 << 16) return ways;
  for (const int size : {8, 16})
    ways.emplace_back(
        [=] { launch_together(in_cluster, size, std::min(1024, q.n / size), stream, true, q); });
  return ways;
}

}  // namespace bench::plain
