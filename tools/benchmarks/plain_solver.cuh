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

static void fused(Poisson q, int blocks, cudaStream_t stream) {
  reset<<<blocks, 512, 0, stream>>>(q);
  void* arguments[] = {&q};
  check(cudaLaunchCooperativeKernel(whole_loop, std::min((q.n + 1023) / 1024, sms()), 1024,
                                    arguments, 0, stream));
}

}  // namespace bench::plain
