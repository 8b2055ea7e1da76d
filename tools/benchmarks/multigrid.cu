// The multigrid sample, against the same solver in plain_multigrid.cuh.
#define MUDA_LIKE_CHECKS 0
#include <numbers>

#include "kernels/multigrid/multigrid.hpp"
#include "tools/benchmarks/plain_multigrid.cuh"

namespace bench::multigrid {
namespace {

/// The solution is the product of three sines.
__device__ double exact(int x, int y, int z, int n) {
  return sinpi(1.0 * x / n) * sinpi(1.0 * y / n) * sinpi(1.0 * z / n);
}

}  // namespace

void measure(StreamView stream, int depth) {
  std::vector<DeviceBuffer<double>> owners;
  plain::Levels levels{};
  for (int k = 1; k <= depth; ++k) {
    const int n = 1 << k;
    const auto make = [&] { return owners.emplace_back((n + 1) * (n + 1) * (n + 1)).data(); };
    levels.of[k] = {make(), make(), make(), n, 1.0 / n / n};
  }
  const plain::Level top = levels.of[depth];
  const Region inside = Region{Extent{top.n + 1, top.n + 1, top.n + 1}}.grown(-1);
  on(stream).then(ParallelFor{inside, [=] __device__(int x, int y, int z) {
                                top.f[top.at(x, y, z)] =
                                    3 * std::numbers::pi * std::numbers::pi * exact(x, y, z, top.n);
                              }});
  DeviceVar<Progress> progress;
  DeviceVar<double> sum;
  DeviceVar<double> error;
  const Maximum largest_error{inside,
                              [=] __device__(int x, int y, int z) {
                                return fabs(top.u[top.at(x, y, z)] - exact(x, y, z, top.n));
                              },
                              error};
  const auto per_cycle = [&](double us, double off, int cycles) {
    verify(off < top.h2 && cycles < 12, "the multigrid");
    return us / cycles;
  };
  const auto by_hand = [&](const auto& plain) -> Sampler {
    return [&, run = replay(stream, plain.record(stream, progress.data(), sum.data()))] {
      const double us = wall(stream, run)();
      const int cycles = progress.get(on(stream).then(largest_error).stream()).cycles;
      return per_cycle(us, error.get(stream), cycles);
    };
  };
  const auto solver = physics::multigrid::make_solver(physics::Device::gpu, depth);
  const auto ours = [&] {
    const double us = time_us([&] { solver->solve(); });
    const physics::multigrid::Solution solution = solver->solution();
    verify(solution.has_converged(), "the multigrid sample");
    return per_cycle(us, solution.error, solution.cycles());
  };
  std::vector<Sampler> samplers{ours};
  for (const bool overlap : {false, true}) {
    for (const int in_block : {3, 4}) {
      samplers.insert(samplers.end(),
                      {by_hand(plain::Solver<1>{levels, depth, in_block, overlap}),
                       by_hand(plain::Solver<2>{levels, depth, in_block, overlap}),
                       by_hand(plain::Solver<4>{levels, depth, in_block, overlap}),
                       by_hand(plain::Solver<8>{levels, depth, in_block, overlap})});
    }
  }
  const std::vector<double> us = medians(7, samplers);
  const auto overlapping = us.begin() + 1 + std::ssize(us) / 2;
  const std::string name = "a multigrid cycle, " + std::to_string(top.n + 1) + "^3 / ordinary CUDA";
  report(name, "us", {us[0], *std::min_element(us.begin() + 1, overlapping)}, at_most(1, 0.9));
  report(name + " that overlaps", "us", {us[0], *std::min_element(overlapping, us.end())});
}

}  // namespace bench::multigrid
