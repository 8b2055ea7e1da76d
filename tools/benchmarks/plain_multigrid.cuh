// A multigrid in ordinary CUDA: a graph with a while node, and the coarse levels in one block.
//
// It solves Poisson's equation on (2^L + 1)^3 vertices by V(2, 2) cycles of red-black Gauss-Seidel.
#pragma once
#include "tools/benchmarks/plain_folds.cuh"

namespace bench::multigrid {

/// The squares of the residual's norm now and at the start, and the cycles so far.
struct Progress {
  [[nodiscard]] __device__ bool goes_on() const { return now > 1e-16 * first && cycles < 30; }

  double now, first;
  int cycles;
};

namespace plain {

struct Level {
  [[nodiscard]] __device__ int at(int x, int y, int z) const {
    return x + (n + 1) * (y + (n + 1) * z);
  }
  [[nodiscard]] __device__ double around(int p) const {
    const int row = n + 1;
    return u[p - 1] + u[p + 1] + u[p - row] + u[p + row] + u[p - row * row] + u[p + row * row];
  }
  [[nodiscard]] __device__ double residual(int p) const {
    return f[p] - (6 * u[p] - around(p)) * (1.0 * n * n);
  }

  double *u, *f, *r;
  int n;
  double h2;
};

struct Levels {
  Level of[9];
};

enum Stage : std::uint8_t { red, black, residual, coarsen, prolong };

/// Does one stage for one point, whose indices count from the first inside the boundary.
template <Stage stage>
__device__ void at_point(const Level& fine, const Level& coarse, int x, int y, int z) {
  ++y, ++z;
  x = stage <= black ? 2 * x + 1 + ((y + z + stage) & 1) : x + 1;
  const int n = stage == coarsen ? coarse.n : fine.n;
  if (x >= n || y >= n || z >= n) return;
  const int p = fine.at(x, y, z);
  double sum = 0;
  if (stage <= black) fine.u[p] = (fine.around(p) + fine.h2 * fine.f[p]) * (1. / 6);
  if (stage == residual) fine.r[p] = fine.residual(p);
  if (stage == coarsen) {
#pragma unroll
    for (int near = 0; near < 27; ++near) {
      const int i = near % 3 - 1;
      const int j = near / 3 % 3 - 1;
      const int k = near / 9 - 1;
      sum += (2 - i * i) * (2 - j * j) * (2 - k * k) *
             fine.r[fine.at(2 * x + i, 2 * y + j, 2 * z + k)];
    }
    coarse.f[coarse.at(x, y, z)] = sum / 64;
    coarse.u[coarse.at(x, y, z)] = 0;
  }
  if (stage == prolong) {
#pragma unroll
    for (int near = 0; near < 8; ++near)
      sum += coarse.u[coarse.at((x + near % 2) >> 1, (y + near / 2 % 2) >> 1, (z + near / 4) >> 1)];
    fine.u[p] += sum / 8;
  }
}

/// Each thread takes a column of `height` points.
template <Stage stage, int height>
__global__ void sweep(Level fine, Level coarse) {
  plain_wait(false);
  for (int k = 0; k < height; ++k)
    at_point<stage>(fine, coarse, static_cast<int>(blockIdx.x * blockDim.x + threadIdx.x),
                    static_cast<int>(blockIdx.y * blockDim.y + threadIdx.y),
                    static_cast<int>(blockIdx.z) * height + k);
}

template <Stage stage, int level>
__device__ void sweep_in_block(const Levels& all) {
  constexpr int n = stage == coarsen ? 1 << (level - 1) : 1 << level;
  constexpr int nx = stage <= black ? n / 2 : n;
  for (unsigned t = threadIdx.x; t < nx * n * n; t += blockDim.x) {
    at_point<stage>(all.of[level], all.of[level - 1], static_cast<int>(t % nx),
                    static_cast<int>(t / nx % n), static_cast<int>(t / nx / n));
  }
  __syncthreads();
}

template <int level>
__device__ void cycle_in_block(const Levels& all) {
  if constexpr (level == 1) {
    sweep_in_block<red, 1>(all);
  } else {
    const auto smooth = [&] {
      for (int k = 0; k < 2; ++k)
        sweep_in_block<red, level>(all), sweep_in_block<black, level>(all);
    };
    smooth();
    sweep_in_block<residual, level>(all);
    sweep_in_block<coarsen, level>(all);
    cycle_in_block<level - 1>(all);
    sweep_in_block<prolong, level>(all);
    smooth();
  }
}

template <int level>
__global__ void __launch_bounds__(1024) coarse_levels(const __grid_constant__ Levels all) {
  plain_wait(false);
  cycle_in_block<level>(all);
}

struct Squared {
  __device__ double operator()(int x, int y, int z) const {
    const double r = top.residual(top.at(x, y, z));
    return r * r;
  }
  Level top;
};

static __global__ void test(Progress* progress, double* sum, cudaGraphConditionalHandle loop,
                            bool begins) {
  plain_wait(false);
  *progress = {*sum, begins ? *sum : progress->first, begins ? 0 : progress->cycles + 1};
  *sum = 0;
  cudaGraphSetConditional(loop, progress->goes_on() ? 1 : 0);
}

/// The levels that more than fill the GPU take columns of `height` points.
template <int height>
struct Solver {
  template <Stage stage>
  void run(StreamView stream, int level) const {
    const int n = all.of[stage == coarsen ? level - 1 : level].n;
    const int nx = stage <= black ? n / 2 : n;
    const int width = std::min(nx, 64);
    const int rows = std::min(n, 256 / width);
    const bool is_large = n >= 128;
    launch(is_large ? sweep<stage, height> : sweep<stage, 1>,
           dim3(nx / width, n / rows, is_large ? n / height : n - 1), dim3(width, rows), stream,
           overlap, all.of[level], all.of[level - 1]);
  }

  void cycle(StreamView stream, int level) const {
    if (level == in_block) {
      return launch(level == 3 ? coarse_levels<3> : coarse_levels<4>, 1, level == 3 ? 512 : 1024,
                    stream, overlap, all);
    }
    const auto smooth = [&] {
      for (int k = 0; k < 2; ++k) run<red>(stream, level), run<black>(stream, level);
    };
    smooth();
    run<residual>(stream, level);
    run<coarsen>(stream, level);
    cycle(stream, level - 1);
    run<prolong>(stream, level);
    smooth();
  }

  /// Returns the whole solve. `sum` must be zero.
  [[nodiscard]] Executable record(StreamView stream, Progress* progress, double* sum) const {
    const Level top = all.of[depth];
    const auto n = static_cast<unsigned>(top.n);
    const Stream inner = Stream::non_blocking();
    return capture(stream, [&] {
      const cudaGraphConditionalHandle loop = new_condition(stream);
      const auto measure = [&](StreamView s, bool begins) {
        launch(fold_tiles<3, Adds, Squared, double>, dim3{n / 32, n / 8, n / 8}, dim3{32, 8}, s,
               overlap && !begins, Shape{n - 1, n - 1, n - 1, 1, 8}, Squared{top}, sum);
        launch(test, 1, 1, s, overlap, progress, sum, loop, begins);
      };
      check(cudaMemsetAsync(top.u, 0, sizeof(double) * (n + 1) * (n + 1) * (n + 1), stream));
      measure(stream, true);
      add_conditional(stream, loop, cudaGraphCondTypeWhile, inner,
                      [&](StreamView s) { cycle(s, depth), measure(s, false); });
    });
  }

  Levels all;
  int depth;
  int in_block;  ///< This level, which is 3 or 4, and those below it run in one block.
  bool overlap;
};

}  // namespace plain
}  // namespace bench::multigrid
