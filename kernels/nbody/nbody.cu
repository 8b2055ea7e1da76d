#include "kernels/nbody/all_pairs.cuh"
#include "kernels/nbody/tree.cuh"

namespace physics::nbody {
namespace {

template <class Real>
struct Drift {
  __host__ __device__ void operator()(int i) const { motion.drift(i); }
  Motion<Real> motion;
};

template <class Real>
Runner time_loop(const Machine& machine, Memory& memory, Motion<Real> motion, Settings settings) {
  const ParallelFor drift{motion.count(), Drift<Real>{motion}};
  if (settings.method == Method::tree) return tree_runner(machine, memory, motion, settings, drift);
  if (!machine.is_gpu() || motion.count() <= tile || settings.engine == Engine::fused) {
    const ParallelFor kick{motion.count(),
                           [=] __host__ __device__(int i) { motion.kick_by_all(i); }};
    return machine.runner(settings.engine, Engine::fused, Sequence{kick, drift});
  }
  // With many bodies on the GPU, tiles in shared memory save most of the loads.
  const auto tiled = [kick = std::make_shared<AllPairsKick<Real>>(motion)](StreamView s) {
    (*kick)(s);
  };
  return machine.gpu_runner(settings.engine, Sequence{tiled, drift});
}

template <class Real>
class Bodies final : public Simulation<Real> {
 public:
  Bodies(Device device, const System<Real>& system, Settings settings)
      : machine_{device},
        memory_{device},
        motion_{memory_.array(system.bodies, "bodies"),
                memory_.array(system.velocities, "velocities"), static_cast<Real>(settings.dt),
                squared_softening<Real>(settings)},
        energies_{memory_.array<double>(2, "energies")},
        run_{time_loop(machine_, memory_, motion_, settings)} {}

  void advance(std::int64_t steps) override { run_(steps); }

  System<Real> state() override {
    return {machine_.read(motion_.bodies), machine_.read(motion_.velocities)};
  }

  double energy() override {
    const Motion<Real> m = motion_;
    machine_.run(Sum{m.count(), [m] __host__ __device__(int i) { return m.kinetic(i); },
                     energies_.element(0)},
                 Sum{m.samples(), [m] __host__ __device__(int i) { return m.potential(i); },
                     energies_.element(1)});
    const std::vector<double> both = machine_.read(energies_);
    return both[0] + both[1];
  }

 private:
  Machine machine_;
  Memory memory_;
  Motion<Real> motion_;
  View<double> energies_;
  Runner run_;
};

}  // namespace

template <class Real>
std::unique_ptr<Simulation<Real>> simulate(Device device, const System<Real>& system,
                                           Settings settings) {
  return std::make_unique<Bodies<Real>>(device, system, settings);
}

template std::unique_ptr<Simulation<float>> simulate(Device, const System<float>&, Settings);
template std::unique_ptr<Simulation<double>> simulate(Device, const System<double>&, Settings);

}  // namespace physics::nbody
