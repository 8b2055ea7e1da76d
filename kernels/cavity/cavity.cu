#include "kernels/cavity/lattice.cuh"
#include "kernels/engine.cuh"

namespace physics::cavity {
namespace {

std::int64_t pairs_in(std::int64_t steps) {
  if (steps % 2 != 0) throw std::invalid_argument{"the number of steps must be even"};
  return steps / 2;
}

class Cavity final : public Simulation {
 public:
  Cavity(Device device, Settings settings) : exec_{executor_of(device)} {
    const Extent shape{settings.size, settings.size, 9};
    const Extent plane{settings.size, settings.size};
    const Populations odd = memory_.array<float>(shape, "odd");
    even_ = memory_.array<float>(shape, "even");
    const float rate = relaxation_rate(settings);
    run_ = runner(exec_, settings.engine, Engine::graph,
                  Sequence{ParallelFor{plane, Update{even_, odd, rate}},
                           ParallelFor{plane, Update{odd, even_, rate}}});
  }

  void advance(std::int64_t steps) override { run_(pairs_in(steps)); }

  Flow flow() override {
    const auto n = static_cast<int>(even_.extent()[0]);
    Arena passing{exec_};
    const auto u = passing.array<float2>(Extent{n, n}, "velocities");
    const Populations f = even_;
    on(exec_).then(ParallelFor{
        u.extent(), [=] __host__ __device__(int x, int y) { u(x, y) = velocity(f, x, y); }});
    return {n, exec_.read(u)};
  }

 private:
  Executor exec_;
  Arena memory_{exec_};
  Populations even_;
  Runner run_;
};

}  // namespace

std::unique_ptr<Simulation> simulate(Device device, Settings settings) {
  return std::make_unique<Cavity>(device, settings);
}

}  // namespace physics::cavity
