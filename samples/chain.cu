// A chain of launches: each link runs after the one before.
#include <cstdio>
#include <muda_like/muda_like.cuh>

using namespace muda_like;

__global__ void fill(float* x, int n) {
  const int i = static_cast<int>(blockIdx.x * blockDim.x + threadIdx.x);
  if (i < n) x[i] = static_cast<float>(i % 10);
}

__global__ void saxpy(float a, View<const float> x, View<float> y) {
  const unsigned i = blockIdx.x * blockDim.x + threadIdx.x;
  if (i < y.size()) y(i) += a * x(i);
}

int main() try {
  constexpr int n = 1'000'000;
  constexpr int block = 256;
  constexpr int grid = (n + block - 1) / block;
  const Stream stream;
  DeviceBuffer<float> x(n, "x");
  DeviceBuffer<float> y(n, "y");
  DeviceVar<double> total;

  Kernel{grid, block, stream, fill}(x.data(), n)
      .kernel(grid, block, saxpy)(2.F, x, y)  // Buffers convert to the View parameters.
      .then(ParallelFor{n, [v = y.view()] __device__(int i) { v(i) += 1; }})
      .then(Sum{n, [v = y.view()] __device__(int i) { return v(i); }, total})
      .synchronize();  // Throws if anything failed, on either side.

  const double mean = total.get(stream) / n;
  std::printf("the mean of 2x + 1 is %g\n", mean);
  return mean == 10 ? 0 : 1;
} catch (const Error& error) {
  std::fprintf(stderr, "%s\n", error.what());
  return 1;
}
