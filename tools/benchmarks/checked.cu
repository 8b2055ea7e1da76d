// The loops of stencils.cuh and hydro.cuh, with every index checked.
#define MUDA_LIKE_CHECKS 1
#include "tools/benchmarks/hydro.cuh"
#include "tools/benchmarks/stencils.cuh"

namespace bench {

AnyStep checked_stencil(View<float, 3> out, View<const float, 3> in) {
  return loop_over<SevenPoint, true>(out, in);
}

AnyStep checked_stencil(View<float, 2> out, View<const float, 2> in) {
  return loop_over<FivePoint, true>(out, in);
}

AnyStep checked_triad(View<const float> a, View<const float> b, View<float> c) {
  return ParallelFor{c.size(), Built<Triad, true>{{a, b, c}}};
}

Ways checked_hydro(const Fields<StridedView<double, 2>>& fields, Region<2> cells,
                   DeviceVar<double>& speed) {
  return hydro_steps<true>(fields, cells, speed);
}

}  // namespace bench
