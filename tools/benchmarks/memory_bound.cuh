// Two memory-bound loops, built once with checks and once without.
#pragma once
#include "tools/benchmarks/plain.cuh"

namespace bench {

constexpr int row_length = 4096;

void checked_triad(StreamView stream, View<const float> a, View<const float> b, View<float> c);
void checked_stencil(StreamView stream, View<const float> a, View<float> c);

static void triad(StreamView stream, View<const float> a, View<const float> b, View<float> c) {
  on(stream).then(ParallelFor{c.size(), [=] __device__(int i) { c(i) = a(i) + 3 * b(i); }});
}

static void stencil(StreamView stream, View<const float> a, View<float> c) {
  const auto n = static_cast<int>(c.size());
  on(stream).then(ParallelFor{n, [=] __device__(int i) {
                                if (i < row_length || i >= n - row_length) return;
                                c(i) = 4 * a(i) - a(i - 1) - a(i + 1) - a(i - row_length) -
                                       a(i + row_length);
                              }});
}

}  // namespace bench
