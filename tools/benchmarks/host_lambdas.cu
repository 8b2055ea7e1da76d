// The steps of the group `host` with lambdas. Each of the two compilers builds this file.
#define MUDA_LIKE_CHECKS 0
#include "tools/benchmarks/host_bodies.cuh"

namespace bench::cpu {

#ifdef __NVCC__
Three lambdas_of_nvcc(Stencil stencil, Triad triad, View<float, 0> dot) {
#else
Three lambdas_of_clang(Stencil stencil, Triad triad, View<float, 0> dot) {
#endif
  const Product product{triad.a, triad.b};
  return {ParallelFor{stencil.out.extent(),
                      [=] __host__ __device__(int x, int y, int z) { stencil(x, y, z); }},
          ParallelFor{triad.c.size(), [=] __host__ __device__(int i) { triad(i); }},
          Sum{triad.c.size(), [=] __host__ __device__(int i) { return product(i); }, dot}};
}

}  // namespace bench::cpu
