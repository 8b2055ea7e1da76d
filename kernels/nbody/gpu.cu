#include "kernels/nbody/all_pairs.cuh"
#include "kernels/nbody/tree/tree.cuh"
#include "kernels/runner.cuh"

namespace physics::nbody {
namespace {

template <class Real>
Runner time_loop(Motion<Real> motion, Settings settings) {
  const ParallelFor drift{motion.count(), [=] __device__(int i) { motion.drift(i); }};
  const ParallelFor kick{motion.count(), [=] __device__(int i) { motion.kick_by_all(i); }};
  const auto with = [&](auto owner) {
    const auto kick_all = [owner](StreamView stream) { (*owner)(stream); };
    return unfused_runner(settings.engine, Sequence{kick_all, drift});
  };
  if (settings.method == Method::tree) {
    return with(
        std::make_shared<TreeKick<Real>>(motion, static_cast<Real>(settings.opening_angle)));
  }
  // With few bodies the launches are the cost, and one thread a body is enough.
  if (motion.count() <= tile || settings.engine == Engine::fused) {
    return runner(settings.engine, Engine::fused, Sequence{kick, drift});
  }
  return with(std::make_shared<AllPairsKick<Real>>(motion));
}

template <class Real>
class OnGpu final : public Simulation<Real> {
 public:
  OnGpu(const System<Real>& system, Settings settings)
      : bodies_{system.bodies, "bodies"},
        velocities_{system.velocities, "velocities"},
        motion_{bodies_, velocities_, static_cast<Real>(settings.dt),
                squared_softening<Real>(settings)},
        run_{time_loop(motion_, settings)} {}

  void advance(std::int64_t steps) override {
    run_(stream_, steps);
    stream_.synchronize();
  }

  System<Real> state() override { return {bodies_.to_host(stream_), velocities_.to_host(stream_)}; }

  double energy() override {
    const Motion<Real> m = motion_;
    DeviceVar<double> kinetic;
    DeviceVar<double> potential;
    on(stream_).then(Sum{m.count(), [m] __device__(int i) { return m.kinetic(i); }, kinetic},
                     Sum{m.samples(), [m] __device__(int i) { return m.potential(i); }, potential});
    return kinetic.get(stream_) + potential.get(stream_);
  }

 private:
  Stream stream_;
  DeviceBuffer<Body<Real>> bodies_;
  DeviceBuffer<Vec3<Real>> velocities_;
  Motion<Real> motion_;
  Runner run_;
};

}  // namespace

template <class Real>
std::unique_ptr<Simulation<Real>> on_gpu(const System<Real>& system, Settings settings) {
  return std::make_unique<OnGpu<Real>>(system, settings);
}

template std::unique_ptr<Simulation<float>> on_gpu(const System<float>&, Settings);
template std::unique_ptr<Simulation<double>> on_gpu(const System<double>&, Settings);

}  // namespace physics::nbody
