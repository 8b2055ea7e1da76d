#include "kernels/cavity/lattice.cuh"
#include "kernels/machine.cuh"

namespace physics::cavity {
namespace {

std::int64_t pairs_in(std::int64_t steps) {
  if (steps % 2 != 0) throw std::invalid_argument{"the number of steps must be even"};
  return steps / 2;
}

class Cavity final : public Simulation {
 public:
  Cavity(Device device, Settings settings) : device_{device}, machine_{device}, memory_{device} {
    const Extent shape{settings.size, settings.size, 9};
    const Extent plane{settings.size, settings.size};
    const Populations odd = memory_.array<float>(shape, "odd");
    even_ = memory_.array<float>(shape, "even");
    const float rate = relaxation_rate(settings);
    run_ = machine_.runner(settings.engine, Engine::graph,
                           Sequence{ParallelFor{plane, Update{even_, odd, rate}},
                                    ParallelFor{plane, Update{odd, even_, rate}}});
  }

  void advance(std::int64_t steps) override { run_(pairs_in(steps)); }

  Flow flow() override {
    const auto n = static_cast<int>(even_.extent()[0]);
    Memory passing{device_};
    const auto u = passing.array<float2>(Extent{n, n}, "velocities");
    const Populations f = even_;
    machine_.run(ParallelFor{
        u.extent(), [=] __host__ __device__(int x, int y) { u(x, y) = velocity(f, x, y); }});
    return {n, machine_.read(u)};
  }

 private:
  Device device_;
  Machine machine_;
  Memory memory_;
  Populations even_;
  Runner run_;
};

}  // namespace

std::unique_ptr<Simulation> simulate(Device device, Settings settings) {
  return std::make_unique<Cavity>(device, settings);
}

}  // namespace physics::cavity
