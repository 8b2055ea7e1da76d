// Loops over boxes, each written once for any kind of array. This file is built with checks and
// without.
#pragma once
#include "tools/benchmarks/plain.cuh"

namespace bench {

/// The input has one layer of ghost cells. `ghost` is the index of the first cell inside them.
template <class Out, class In, int ghost>
struct SevenPoint {
  __device__ void operator()(int i, int j, int k) const {
    const int x = i + ghost;
    const int y = j + ghost;
    const int z = k + ghost;
    out(i, j, k) = in(x - 1, y, z) + in(x + 1, y, z) + in(x, y - 1, z) + in(x, y + 1, z) +
                   in(x, y, z - 1) + in(x, y, z + 1) - 6 * in(x, y, z);
  }
  Out out;
  In in;
};

template <class Out, class In, int ghost>
struct TwentySevenPoint {
  __device__ void operator()(int i, int j, int k) const {
    std::remove_cvref_t<decltype(in(0, 0, 0))> sum = 0;
#pragma unroll
    for (int n = 0; n < 27; ++n)
      sum += in(i + ghost + n % 3 - 1, j + ghost + n / 3 % 3 - 1, k + ghost + n / 9 - 1);
    out(i, j, k) = sum;
  }
  Out out;
  In in;
};

template <class Out, class In, int ghost>
struct Scale {
  __device__ void operator()(int i, int j, int k) const {
    out(i, j, k) = 2 * in(i + ghost, j + ghost, k + ghost);
  }
  Out out;
  In in;
};

template <class Out, class In, int ghost>
struct FivePoint {
  __device__ void operator()(int i, int j) const {
    const int x = i + ghost;
    const int y = j + ghost;
    out(i, j) = in(x - 1, y) + in(x + 1, y) + in(x, y - 1) + in(x, y + 1) - 4 * in(x, y);
  }
  Out out;
  In in;
};

/// Makes the body's type differ between the units with and without checks, so that their kernels
/// do.
template <class Body, bool checked>
struct Built : Body {};

/// Returns a loop over dense views, or over an input whose origin is in its ghost cells.
template <template <class, class, int> class Body, bool checked, class T, int Rank>
AnyStep loop_over(View<T, Rank> out, View<const T, Rank> in, bool with_origin) {
  using Dense = Built<Body<View<T, Rank>, View<const T, Rank>, 1>, checked>;
  if (!with_origin) return ParallelFor{out.extent(), Dense{{out, in}}};
  const auto shifted = [&] {
    if constexpr (Rank == 2) {
      return in.with_origin(-1, -1);
    } else {
      return in.with_origin(-1, -1, -1);
    }
  }();
  return ParallelFor{out.region(),
                     Built<Body<View<T, Rank>, decltype(shifted), 0>, checked>{{out, shifted}}};
}

AnyStep checked_stencil(View<float, 3> out, View<const float, 3> in, bool with_origin);
AnyStep checked_stencil(View<double, 3> out, View<const double, 3> in, bool with_origin);
AnyStep checked_stencil(View<float, 2> out, View<const float, 2> in, bool with_origin);
AnyStep checked_triad(View<const float> a, View<const float> b, View<float> c);

struct Triad {
  __device__ void operator()(int i) const { c(i) = a(i) + 3 * b(i); }
  View<const float> a, b;
  View<float> c;
};

}  // namespace bench
