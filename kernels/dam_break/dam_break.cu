#include "kernels/dam_break/sph.cuh"
#include "kernels/engine.cuh"

namespace physics::dam_break {
namespace {

Fluid make_fluid(Arena& memory, Settings settings) {
  const int n = 2 * settings.across * settings.across;
  const float spacing = 1.F / static_cast<float>(settings.across);
  const float h = smoothing * spacing;
  return {.spacing = spacing,
          .h = h,
          .courant = settings.courant,
          // Spray that rises above the box is still found.
          .cells = {memory, n, {.radius = 2 * h, .lo = {0, 0}, .hi = {tank_width, 3}}},
          .state = memory.array<Particle>(n, "state"),
          .kicked = memory.array<Particle>(n, "kicked"),
          .density = memory.array<float>(n, "density"),
          .old_density = memory.array<float>(n, "old density"),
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
    const std::int64_t n = f.state.size();
    const Minimum limit{n, [f] __host__ __device__(int i) { return f.stable_step(i); }, f.limit};
    const auto place = [=] __host__ __device__(int i) { f.place(i, across); };
    on(exec_).then(ParallelFor{n, place}, limit);
    const While steps{[f] __host__ __device__ { return f.goes_on(); },
                      Once{[f] __host__ __device__ { f.tick(); }},
                      f.cells.build(n, [f] __host__ __device__(int i) { return f.state(i); }),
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
      return {exec_.read(farthest_) + fluid_.spacing / 2, clock.steps};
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
