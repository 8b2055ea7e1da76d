// The kernels of hydro.cuh on views, against ordinary kernels on pointers.
#define MUDA_LIKE_CHECKS 0
#include "tools/benchmarks/hydro.cuh"
#include "tools/benchmarks/plain_folds.cuh"

namespace bench {
namespace {

constexpr int arrays = 14;

template <class Make>
auto fields_of(const Make& make) {
  return [&]<int... k>(std::integer_sequence<int, k...>) {
    return Fields<decltype(make(0))>{make(k)...};
  }(std::make_integer_sequence<int, arrays>{});
}

}  // namespace

void hydro(StreamView stream) {
  std::map<std::string, Pair> figures[3];
  for (const int n : {960, 3840}) {
    const int side = n + 5;
    const int size = side * side;
    DeviceBuffer<double> all = noise<double>(stream, std::int64_t{arrays} * size);
    const auto some = [&](int k, int count) { return all.view().subview(k * size, count * size); };
    const auto view = [&](int k) {
      return View{some(k, 1).data(), Extent{side, side}}.with_origin(-2, -2);
    };
    const auto strided = fields_of([&](int k) { return StridedView<double, 2>{view(k)}; });
    const auto raw =
        fields_of([&](int k) { return Pointer<double>{view(k).element(0, 0).data(), side}; });
    const Region cells{Extent{n, n}};
    DeviceVar<double> speed;
    const Ways ours[] = {hydro_steps<false>(fields_of(view), cells, speed),
                         hydro_steps<false>(strided, cells, speed),
                         checked_hydro(strided, cells, speed)};
    const Shape shape{static_cast<unsigned>(n), 1, static_cast<unsigned>(n)};
    const Ways theirs[] = {
        ordinary_shapes<2>(shape, Accelerate<Pointer<double>>{raw}),
        ordinary_shapes<2>(shape, Compress<Pointer<double>>{raw}),
        tiled_folds<2, TakesLarger>(shape, Speed<Pointer<double>>{raw}, speed.data())};
    const Job jobs[] = {writing(stream, "accelerate", some(10, 2), 0),
                        writing(stream, "compress", some(12, 2), 0),
                        giving(stream, "time step", speed)};
    for (int k = 0; k < 3; ++k) {
      const auto us = race(stream, jobs[k], {ours[0][k], ours[1][k], ours[2][k]}, theirs[k]);
      for (int kind = 0; kind < 3; ++kind)
        figures[kind][jobs[k].name + ", " + std::to_string(n) + "^2"] = us[kind];
    }
  }
  report_spread("hydro / plain kernels", figures[0], {}, at_most(1.03));
  report_spread("hydro on StridedView / the same", figures[1], {}, at_most(1.15));
  report_spread("hydro on StridedView, checked / the same", figures[2], {}, at_most(1.5));
}

}  // namespace bench
