// The bodies of the group `host`. Both nvcc and clang make lambdas of them, in host_lambdas.cu.
#pragma once
#include <array>

#include "muda_like/portable.cuh"

namespace bench::cpu {

using namespace muda_like;

struct Stencil {
  __host__ __device__ void operator()(int x, int y, int z) const {
    out(x, y, z) = in(x - 1, y, z) + in(x + 1, y, z) + in(x, y - 1, z) + in(x, y + 1, z) +
                   in(x, y, z - 1) + in(x, y, z + 1) - 6 * in(x, y, z);
  }
  View<float, 3> out;
  FieldView<const float, 3> in;
};

struct Triad {
  __host__ __device__ void operator()(int i) const { c(i) = a(i) + 3 * b(i); }
  View<const float> a, b;
  View<float> c;
};

struct Product {
  __host__ __device__ float operator()(int i) const { return a(i) * b(i); }
  View<const float> a, b;
};

/// The stencil, the triad and the dot product, in that order.
using Three = std::array<AnyPortableStep, 3>;

Three lambdas_of_nvcc(Stencil stencil, Triad triad, View<float, 0> dot);
Three lambdas_of_clang(Stencil stencil, Triad triad, View<float, 0> dot);

}  // namespace bench::cpu
