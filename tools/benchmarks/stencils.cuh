// Loops over boxes, each written once for any kind of array. This file is built with checks and
// without.
#pragma once
#include "tools/benchmarks/plain.cuh"

namespace bench {

/// The input of these has one layer of ghost cells, and its indices start at 0.
template <class Out, class In>
struct SevenPoint {
  __device__ void operator()(int i, int j, int k) const {
    const int x = i + 1;
    const int y = j + 1;
    const int z = k + 1;
    out(i, j, k) = in(x - 1, y, z) + in(x + 1, y, z) + in(x, y - 1, z) + in(x, y + 1, z) +
                   in(x, y, z - 1) + in(x, y, z + 1) - 6 * in(x, y, z);
  }
  Out out;
  In in;
};

template <class Out, class In>
struct TwentySevenPoint {
  __device__ void operator()(int i, int j, int k) const {
    std::remove_cvref_t<decltype(in(0, 0, 0))> sum = 0;
#pragma unroll
    for (int n = 0; n < 27; ++n) sum += in(i + n % 3, j + n / 3 % 3, k + n / 9);
    out(i, j, k) = sum;
  }
  Out out;
  In in;
};

template <class Out, class In>
struct FivePoint {
  __device__ void operator()(int i, int j) const {
    const int x = i + 1;
    const int y = j + 1;
    out(i, j) = in(x - 1, y) + in(x + 1, y) + in(x, y - 1) + in(x, y + 1) - 4 * in(x, y);
  }
  Out out;
  In in;
};

/// Makes the body's type differ between the units with and without checks, so that their kernels
/// do.
template <class Body, bool checked>
struct Built : Body {};

template <template <class, class> class Body, bool checked, class T, int Rank>
AnyStep loop_over(View<T, Rank> out, View<const T, Rank> in) {
  return ParallelFor{out.extent(),
                     Built<Body<View<T, Rank>, View<const T, Rank>>, checked>{{out, in}}};
}

AnyStep checked_stencil(View<float, 3> out, View<const float, 3> in);
AnyStep checked_stencil(View<float, 2> out, View<const float, 2> in);
AnyStep checked_triad(View<const float> a, View<const float> b, View<float> c);

struct Triad {
  __device__ void operator()(int i) const { c(i) = a(i) + 3 * b(i); }
  View<const float> a, b;
  View<float> c;
};

}  // namespace bench
