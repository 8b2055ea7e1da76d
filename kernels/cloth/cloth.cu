#include "kernels/cloth/springs.cuh"
#include "kernels/machine.cuh"

namespace physics::cloth {
namespace {

std::int64_t iterations_of(const Progress& progress) {
  if (progress.failures == 0) return progress.iterations;
  throw std::runtime_error{"conjugate gradients did not converge in " +
                           std::to_string(progress.failures) + " of the cloth's steps"};
}

class Cloth final : public Simulation {
 public:
  Cloth(Device device, const Scene& scene, Engine engine)
      : machine_{device},
        memory_{device},
        solver_{scene.model,
                memory_.array<Vec>(Extent{scene.positions.size(), int{rows}}, "vectors"),
                memory_.value<Progress>("progress")},
        run_{machine_.runner(engine, Engine::fused, Cooperative{solver_.count(), solver_})} {
    machine_.run(Copy{scene.positions, solver_.vectors.subview(int{position}, 1)});
  }

  std::int64_t advance(std::int64_t steps) override {
    machine_.run(Fill{solver_.progress, Progress{}});
    run_(steps);
    return iterations_of(machine_.get(solver_.progress));
  }

  std::vector<Vec> positions() override {
    return machine_.read(solver_.vectors.subview(int{position}, 1));
  }

 private:
  Machine machine_;
  Memory memory_;
  Solver solver_;
  Runner run_;
};

}  // namespace

std::unique_ptr<Simulation> simulate(Device device, const Scene& scene, Engine engine) {
  return std::make_unique<Cloth>(device, scene, engine);
}

}  // namespace physics::cloth
