#include "kernels/cloth/springs.cuh"
#include "kernels/runner.cuh"
#include "kernels/serial_team.hpp"

namespace physics::cloth {
namespace {

std::int64_t iterations_of(const Progress& progress) {
  if (progress.failures == 0) return progress.iterations;
  throw std::runtime_error{"conjugate gradients did not converge in " +
                           std::to_string(progress.failures) + " of the cloth's steps"};
}

std::vector<Vec> first_vectors(const Scene& scene) {
  std::vector<Vec> vectors = scene.positions;
  vectors.resize(vectors.size() * rows);
  return vectors;
}

Runner time_loop(Solver solver, Engine engine) {
  return runner(engine, Engine::fused, Cooperative{solver.count(), [solver] __device__(auto& team) {
                                                     solver.step(team);
                                                   }});
}

class OnGpu final : public Simulation {
 public:
  OnGpu(const Scene& scene, Engine engine)
      : vectors_{first_vectors(scene), "vectors"},
        shape_{scene.positions.size(), int{rows}},
        run_{time_loop({scene.model, vectors_.view(shape_), progress_}, engine)} {}

  std::int64_t advance(std::int64_t steps) override {
    progress_.set({}, stream_);
    run_(stream_, steps);
    return iterations_of(progress_.get(stream_));
  }

  std::vector<Vec> positions() override {
    std::vector<Vec> values(shape_[0]);
    on(stream_).then(Copy{vectors_.view().subview(0, shape_[0]), values}).synchronize();
    return values;
  }

 private:
  Stream stream_;
  DeviceBuffer<Vec> vectors_;
  Extent<2> shape_;
  DeviceVar<Progress> progress_;
  Runner run_;
};

class OnCpu final : public Simulation {
 public:
  explicit OnCpu(const Scene& scene)
      : vectors_{first_vectors(scene)},
        solver_{scene.model,
                {vectors_.data(), Extent{scene.positions.size(), int{rows}}},
                View<Progress, 0>{&progress_}} {}

  std::int64_t advance(std::int64_t steps) override {
    SerialTeam team;
    progress_ = {};
    for (std::int64_t step = 0; step < steps; ++step) solver_.step(team);
    return iterations_of(progress_);
  }

  std::vector<Vec> positions() override {
    return {vectors_.begin(), vectors_.begin() + solver_.count()};
  }

 private:
  std::vector<Vec> vectors_;
  Progress progress_{};
  Solver solver_;
};

}  // namespace

std::unique_ptr<Simulation> simulate(Device device, const Scene& scene, Engine engine) {
  if (device == Device::gpu) return std::make_unique<OnGpu>(scene, engine);
  return std::make_unique<OnCpu>(scene);
}

}  // namespace physics::cloth
