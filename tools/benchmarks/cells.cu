// A build of a `CellList` and one search from every point, with about 55 neighbours for each.
#define MUDA_LIKE_CHECKS 0
#include <numbers>
#include <random>

#include "muda_like/particles.cuh"
#include "tools/benchmarks/plain_cells.cuh"
#include "tools/benchmarks/race.cuh"

namespace bench::cells {
namespace {

/// If they are clustered, half of the points lie in Gaussian clumps of 16,384 that are a radius
/// wide.
std::vector<float4> make_points(int n, float side, bool is_clustered) {
  std::mt19937 random{1};
  std::uniform_real_distribution<float> anywhere{0, side};
  std::normal_distribution<float> off;
  std::vector<float4> points(n);
  for (float4& p : points) p = {anywhere(random), anywhere(random), anywhere(random), 0};
  const auto near = [&](float x) { return std::fmod(x + off(random) + side, side); };
  for (int i = n / 2; is_clustered && i < n; ++i) {
    const float4 centre = points[i / 16'384];
    points[i] = {near(centre.x), near(centre.y), near(centre.z), 0};
  }
  std::ranges::shuffle(points, random);
  return points;
}

AnyStep by_hand(Arena& memory, View<const float4> x, float side, int slices, View<float> density) {
  const auto n = static_cast<int>(x.size());
  const auto ny = static_cast<int>(side);
  const auto nx = static_cast<int>(side * static_cast<float>(slices));
  const auto numbers = [&] { return memory.array<int>(n + 1).data(); };
  const List l{n,
               nx,
               ny,
               side,
               1 / side,
               static_cast<float>(nx) / side,
               static_cast<float>(ny) / side,
               side / static_cast<float>(ny),
               x.data(),
               memory.array<float4>(n + 4).data(),
               numbers(),
               numbers(),
               numbers(),
               numbers(),
               numbers(),
               numbers(),
               density.data()};
  const View<char> scratch = memory.array<char>(1 << 26);
  return [=](StreamView s) {
    const auto run = [&]<class F>(int items, const F& f) {
      launch(plain_loop<Trigger::at_end, 1, F>, (items + 127) / 128, 128, s, true, f, items);
    };
    std::size_t bytes = scratch.size();
    if (slices == 1) {
      run(n, MakeKey{l});
      check(cub::DeviceRadixSort::SortPairs(scratch.data(), bytes, l.keys, l.ranks, l.ids, l.order,
                                            n, 0, static_cast<int>(std::bit_width(1U * l.cells())),
                                            s));
      run(n + 1, FindStarts{l}), run(n, SearchCells{l});
    } else {
      run(n, Count{l});
      check(cub::DeviceScan::ExclusiveSum(scratch.data(), bytes, l.counts, l.starts, l.cells() + 1,
                                          s));
      run(n, Place{l}), run(n, OrderCell{l}), run(n, SearchRuns{l});
    }
  };
}

}  // namespace

void measure(StreamView stream, int n, bool is_clustered) {
  const auto side = static_cast<float>(std::cbrt(n * 4 * std::numbers::pi / 3 / 55));
  Arena memory{Executor::gpu(stream)};
  const View<const float4> x = memory.array(make_points(n, side, is_clustered));
  const auto density = memory.array<float>(n);
  const CellList<float, 3> list(
      memory, n,
      {.radius = 1, .lo = {0, 0, 0}, .hi = {side, side, side}, .periodic = {true, true, true}});
  const Sequence ours{list.build(n, [=] __device__(int i) { return x(i); }),
                      ParallelFor{n, [=] __device__(int k) {
                                    const int i = list.order()(k);
                                    float sum = 0;
                                    list.for_each_near(x(i), [&](int /*j*/, float4 d) {
                                      const float w = 1 - (d.x * d.x + d.y * d.y + d.z * d.z);
                                      sum += w * w * w;
                                    });
                                    density(i) = sum;
                                  }}};
  const std::string name =
      "CellList, " + std::to_string(n) + (is_clustered ? " clustered" : " uniform") + " points";
  const auto us =
      race(stream, writing(stream, name, density), {ours, by_hand(memory, x, side, 1, density)},
           {by_hand(memory, x, side, 8, density)});
  report_speedup(name + " / a radix sort and 27 cells", "us", {us[0].library, us[1].library},
                 at_least(1.5));
  report(name + " / a counting sort and thin cells", "us", us[0], at_most(1.15));
}

}  // namespace bench::cells
