// The solver of plain_multigrid.cuh as a user would write it, with no hints.
#define MUDA_LIKE_CHECKS 0
#include <numbers>

#include "muda_like/fuse.cuh"
#include "tools/benchmarks/plain_multigrid.cuh"

namespace bench::multigrid {
namespace {

struct Level {
  [[nodiscard]] Region<3> inside() const { return u.region().grown(-1); }
  [[nodiscard]] Region<3> one_colour() const { return {{0, n / 2}, {1, n}, {1, n}}; }
  [[nodiscard]] __device__ double around(int x, int y, int z) const {
    return u(x - 1, y, z) + u(x + 1, y, z) + u(x, y - 1, z) + u(x, y + 1, z) + u(x, y, z - 1) +
           u(x, y, z + 1);
  }
  [[nodiscard]] __device__ double residual(int x, int y, int z) const {
    return f(x, y, z) - (6 * u(x, y, z) - around(x, y, z)) * (1.0 * n * n);
  }

  View<double, 3> u, f, r;
  int n;
  double h2;
};

struct Relax {
  __device__ void operator()(int i, int y, int z) const {
    const int x = 2 * i + 1 + ((y + z + colour) & 1);
    if (x < l.n) l.u(x, y, z) = (l.around(x, y, z) + l.h2 * l.f(x, y, z)) * (1. / 6);
  }
  Level l;
  int colour;
};

struct Residual {
  __device__ void operator()(int x, int y, int z) const { l.r(x, y, z) = l.residual(x, y, z); }
  Level l;
};

struct Coarsen {
  __device__ void operator()(int x, int y, int z) const {
    double sum = 0;
#pragma unroll
    for (int near = 0; near < 27; ++near) {
      const int i = near % 3 - 1;
      const int j = near / 3 % 3 - 1;
      const int k = near / 9 - 1;
      sum += (2 - i * i) * (2 - j * j) * (2 - k * k) * fine.r(2 * x + i, 2 * y + j, 2 * z + k);
    }
    coarse.f(x, y, z) = sum / 64;
    coarse.u(x, y, z) = 0;
  }
  Level fine, coarse;
};

struct Prolong {
  __device__ void operator()(int x, int y, int z) const {
    double sum = 0;
#pragma unroll
    for (int near = 0; near < 8; ++near)
      sum += coarse.u((x + near % 2) >> 1, (y + near / 2 % 2) >> 1, (z + near / 4) >> 1);
    fine.u(x, y, z) += sum / 8;
  }
  Level fine, coarse;
};

/// Returns a cycle on the level `l`, given the cycle on the one before it.
auto around_cycle(const Level* l, const Step auto& coarser) {
  const Repeat smooth{2, ParallelFor{l->one_colour(), Relax{*l, 0}},
                      ParallelFor{l->one_colour(), Relax{*l, 1}}};
  return Sequence{smooth,
                  ParallelFor{l->inside(), Residual{*l}},
                  ParallelFor{l[-1].inside(), Coarsen{*l, l[-1]}},
                  coarser,
                  ParallelFor{l->inside(), Prolong{*l, l[-1]}},
                  smooth};
}

template <int level>
auto fusable_cycle(const Level* levels) {
  if constexpr (level == 1) {
    return ParallelFor{levels[1].one_colour(), Relax{levels[1], 0}};
  } else {
    return around_cycle(levels + level, fusable_cycle<level - 1>(levels));
  }
}

template <int fused>
AnyStep cycle(const Level* levels, int level) {
  if (level == fused) return Fuse{fusable_cycle<fused>(levels)};
  return around_cycle(levels + level, cycle<fused>(levels, level - 1));
}

Graph solve(const Level& top, const AnyStep& one_cycle, View<Progress, 0> progress) {
  const Sum measure{top.inside(),
                    [top] __device__(int x, int y, int z) {
                      const double r = top.residual(x, y, z);
                      return r * r;
                    },
                    View<double, 0>{&progress.data()->now}};
  return Graph{Fill{top.u, 0}, measure,
               Once{[=] __device__ { *progress = {progress->now, progress->now, 0}; }},
               While{[=] __device__ { return progress->goes_on(); }, one_cycle, measure,
                     Once{[=] __device__ { ++progress->cycles; }}}};
}

/// The solution is the product of three sines.
__device__ double exact(int x, int y, int z, int n) {
  return sinpi(1.0 * x / n) * sinpi(1.0 * y / n) * sinpi(1.0 * z / n);
}

}  // namespace

void measure(StreamView stream, int depth) {
  std::vector<DeviceBuffer<double>> owners;
  Level levels[9];
  plain::Levels raw{};
  for (int k = 1; k <= depth; ++k) {
    const int n = 1 << k;
    const Extent cube{n + 1, n + 1, n + 1};
    const auto make = [&] { return owners.emplace_back(cube.size()).view(cube); };
    const Level& l = levels[k] = {make(), make(), make(), n, 1.0 / n / n};
    raw.of[k] = {l.u.data(), l.f.data(), l.r.data(), n, l.h2};
  }
  const Level top = levels[depth];
  on(stream).then(ParallelFor{top.inside(), [=] __device__(int x, int y, int z) {
                                top.f(x, y, z) =
                                    3 * std::numbers::pi * std::numbers::pi * exact(x, y, z, top.n);
                              }});
  DeviceVar<Progress> progress;
  DeviceVar<double> sum;
  DeviceVar<double> error;
  const Maximum largest_error{
      top.inside(),
      [=] __device__(int x, int y, int z) { return fabs(top.u(x, y, z) - exact(x, y, z, top.n)); },
      error};
  const auto sample = [&](const std::function<void()>& enqueue) {
    return [&, enqueue] {
      on(stream).then(Fill{top.u, 0}).synchronize();
      const double us = wall(stream, enqueue)();
      const int cycles = progress.get(on(stream).then(largest_error).stream()).cycles;
      verify(error.get(stream) < top.h2 && cycles < 12, "the multigrid");
      return us / cycles;
    };
  };
  const Graph from_9 = solve(top, cycle<3>(levels, depth), progress);
  const Graph from_17 = solve(top, cycle<4>(levels, depth), progress);
  const auto by_hand = [&](int in_block, bool overlap) {
    return sample(replay(stream, plain::Solver{raw, depth, in_block, overlap}.record(
                                     stream, progress.data(), sum.data())));
  };
  const auto us = medians(7, sample([&] { from_9(stream); }), sample([&] { from_17(stream); }),
                          by_hand(3, false), by_hand(4, false), by_hand(3, true), by_hand(4, true));
  const double ours = std::min(us[0], us[1]);
  const std::string name = "a multigrid cycle, " + std::to_string(top.n + 1) + "^3 / ordinary CUDA";
  report(name, "us", {ours, std::min(us[2], us[3])}, at_most(1, 0.9));
  report(name + " that overlaps", "us", {ours, std::min(us[4], us[5])});
}

}  // namespace bench::multigrid
