#define MUDA_LIKE_CHECKS 1
#include "tools/benchmarks/memory_bound.cuh"

void bench::checked_triad(StreamView stream, View<const float> a, View<const float> b,
                          View<float> c) {
  triad(stream, a, b, c);
}

void bench::checked_stencil(StreamView stream, View<const float> a, View<float> c) {
  stencil(stream, a, c);
}
