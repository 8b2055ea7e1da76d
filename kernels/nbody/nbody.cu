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
Runner time_loop(Arena& memory, Motion<Real> motion, Settings settings) {
  const Executor exec = memory.executor();
  const ParallelFor drift{motion.count(), Drift<Real>{motion}};
  if (settings.method == Method::tree) {
    if (exec.is_gpu() && settings.engine == Engine::fused)
      throw std::invalid_argument{"this method cannot be fused"};
    AnyPortableStep step = Sequence{tree_kick(memory, motion, settings), drift};
    if (settings.engine != Engine::stream) step = exec.record(step);
    return [=](std::int64_t n) { on(exec).then(Repeat{n, step}).synchronize(); };
  }
  if (!exec.is_gpu() || motion.count() <= tile || settings.engine == Engine::fused) {
    const ParallelFor kick{motion.count(),
                           [=] __host__ __device__(int i) { motion.kick_by_all(i); }};
    return runner(exec, settings.engine, Engine::fused, Sequence{kick, drift});
  }
  // With many bodies on the GPU, tiles in shared memory save most of the loads.
  const auto tiled = [kick = std::make_shared<AllPairsKick<Real>>(motion)](StreamView s) {
    (*kick)(s);
  };
  AnyStep step = Sequence{tiled, drift};
  if (settings.engine != Engine::stream)
    step = [graph = std::make_shared<Graph>(step)](StreamView s) { (*graph)(s); };
  return [=](std::int64_t n) { on(exec.stream()).then(Repeat{n, step}).synchronize(); };
}

template <class Real>
class Bodies final : public Simulation<Real> {
 public:
  Bodies(Device device, const System<Real>& system, Settings settings)
      : exec_{executor_of(device)},
        motion_{memory_.array(system.bodies, "bodies"),
                memory_.array(system.velocities, "velocities"), static_cast<Real>(settings.dt),
                squared_softening<Real>(settings)},
        energies_{memory_.array<double>(2, "energies")},
        run_{time_loop(memory_, motion_, settings)} {}

  void advance(std::int64_t steps) override { run_(steps); }

  System<Real> state() override {
    return {exec_.read(motion_.bodies), exec_.read(motion_.velocities)};
  }

  double energy() override {
    const Motion<Real> m = motion_;
    on(exec_).then(Sum{m.count(), [m] __host__ __device__(int i) { return m.kinetic(i); },
                       energies_.element(0)},
                   Sum{m.samples(), [m] __host__ __device__(int i) { return m.potential(i); },
                       energies_.element(1)});
    const std::vector<double> both = exec_.read(energies_);
    return both[0] + both[1];
  }

 private:
  Executor exec_;
  Arena memory_{exec_};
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
