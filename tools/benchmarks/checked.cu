// The loops of stencils.cuh, with every index checked.
#define MUDA_LIKE_CHECKS 1
#include "tools/benchmarks/stencils.cuh"

namespace bench {

AnyStep checked_stencil(View<float, 3> out, View<const float, 3> in, bool with_origin) {
  return loop_over<SevenPoint, true>(out, in, with_origin);
}

AnyStep checked_stencil(View<double, 3> out, View<const double, 3> in, bool with_origin) {
  return loop_over<SevenPoint, true>(out, in, with_origin);
}

AnyStep checked_stencil(View<float, 2> out, View<const float, 2> in, bool with_origin) {
  return loop_over<FivePoint, true>(out, in, with_origin);
}

AnyStep checked_triad(View<const float> a, View<const float> b, View<float> c) {
  return ParallelFor{c.size(), Built<Triad, true>{{a, b, c}}};
}

}  // namespace bench
