#include <bit>
#include <muda_like/algorithms.cuh>

#include "kernels/dam_break/sph.cuh"
#include "kernels/engine.cuh"

namespace physics::dam_break {
namespace {

Fluid make_fluid(Arena& memory, Settings settings) {
  const Grid grid{settings.across};
  const int n = grid.particles;
  return {.grid = grid,
          .courant = settings.courant,
          .state = memory.array<Particle>(n, "state"),
          .sorted = memory.array<Particle>(n, "sorted"),
          .kicked = memory.array<Particle>(n, "kicked"),
          .density = memory.array<float>(n, "density"),
          .sorted_density = memory.array<float>(n, "sorted density"),
          .cells = memory.array<unsigned>(n, "cells"),
          .order = memory.array<int>(n, "order"),
          .starts = memory.array<int>(grid.cells() + 1, "starts"),
          .limit = memory.value<float>("limit"),
          .end = memory.value<double>("end"),
          .clock = memory.value<Clock>("clock")};
}

class DamBreak final : public Simulation {
 public:
  DamBreak(Device device, Settings settings)
      : exec_{executor_of(device)},
        fluid_{make_fluid(memory_, settings)},
        farthest_{memory_.value<float>("farthest")},
        frame_{start(settings.across)} {}

  /// Fills the column, and returns the step of a frame: a loop whose length the host never
  /// learns.
  AnyPortableStep start(int across) {
    const Fluid f = fluid_;
    const int n = f.grid.particles;
    const View<unsigned> keys = memory_.array<unsigned>(n, "keys");
    const View<int> ids = memory_.array<int>(n, "ids");
    const Minimum limit{n, [f] __host__ __device__(int i) { return f.stable_step(i); }, f.limit};
    const auto place = [=] __host__ __device__(int i) { f.place(i, across), ids(i) = i; };
    on(exec_).then(ParallelFor{n, place}, limit);
    const While steps{
        [f] __host__ __device__ { return f.goes_on(); },
        Once{[f] __host__ __device__ { f.tick(); }},
        ParallelFor{n, [=] __host__ __device__(int i) { keys(i) = f.cell_of(i); }},
        SortPairs{keys, f.cells, ids, f.order}.bits(
            std::bit_width(static_cast<unsigned>(f.grid.cells()))),
        ParallelFor{n, [f] __host__ __device__(int i) { f.gather(i); }},
        ParallelFor{f.starts.size(), [f] __host__ __device__(int cell) { f.find_start(cell); }},
        ParallelFor{n, [f] __host__ __device__(int i) { f.kick(i); }},
        ParallelFor{n, [f] __host__ __device__(int i) { f.drift(i); }},
        limit};
    const Maximum front{n, [f] __host__ __device__(int i) { return f.state(i).x; }, farthest_};
    return exec_.record(steps, front);
  }

  Frame advance_to(double time) override {
    on(exec_).then(Fill{fluid_.end, time}, frame_);
    const Clock clock = exec_.read(fluid_.clock);
    if (exec_.read(fluid_.limit) > 0)
      return {exec_.read(farthest_) + fluid_.grid.spacing / 2, clock.steps};
    throw std::runtime_error{"the flow became unstable at T = " + std::to_string(clock.now) +
                             "; lower the Courant number"};
  }

  std::vector<Particle> particles() override { return exec_.read(fluid_.state); }
  std::vector<float> densities() override { return exec_.read(fluid_.density); }

 private:
  Executor exec_;
  Arena memory_{exec_};
  Fluid fluid_;
  View<float, 0> farthest_;
  AnyPortableStep frame_;
};

}  // namespace

std::unique_ptr<Simulation> simulate(Device device, Settings settings) {
  return std::make_unique<DamBreak>(device, settings);
}

}  // namespace physics::dam_break
