#include "kernels/cloth/springs.cuh"
#include "kernels/runner.cuh"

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

struct Sums {
  DeviceVar<Norms> norms;
  DeviceVar<double> curvature, next_residual;
};

/// The one description of a time step, for every engine.
Runner time_loop(Solver s, Sums& sums, Engine engine) {
  const int n = s.count();
  const While solve{[s] __device__ { return s.goes_on(); },
                    ParallelFor{n, [s] __device__(int i) { s.redirect(i); }},
                    Sum{n, [s] __device__(int i) { return s.multiply(i); }, sums.curvature},
                    Sum{n, [s] __device__(int i) { return s.descend(i); }, sums.next_residual},
                    Once{[s] __device__ { s.count_iteration(); }}};
  return runner(engine, Engine::fused,
                Sequence{Sum{n, [s] __device__(int i) { return s.start(i); }, sums.norms},
                         Once{[s] __device__ { s.begin(); }}, solve,
                         ParallelFor{n, [s] __device__(int i) { s.move(i); }}});
}

class OnGpu final : public Simulation {
 public:
  OnGpu(const Scene& scene, Engine engine)
      : vectors_{first_vectors(scene), "vectors"},
        shape_{scene.positions.size(), int{rows}},
        run_{time_loop({scene.model, vectors_.view(shape_), sums_.norms, sums_.curvature,
                        sums_.next_residual, progress_},
                       sums_, engine)} {}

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
  Sums sums_;
  DeviceVar<Progress> progress_;
  Runner run_;
};

class OnCpu final : public Simulation {
 public:
  explicit OnCpu(const Scene& scene)
      : vectors_{first_vectors(scene)},
        solver_{scene.model,
                {vectors_.data(), Extent{scene.positions.size(), int{rows}}},
                View<Norms, 0>{&norms_},
                View<double, 0>{&curvature_},
                View<double, 0>{&next_residual_},
                View<Progress, 0>{&progress_}} {}

  std::int64_t advance(std::int64_t steps) override {
    const Solver& s = solver_;
    const int n = s.count();
    progress_ = {};
    for (std::int64_t step = 0; step < steps; ++step) {
      norms_ = {};
      for (int i = 0; i < n; ++i) norms_ = norms_ + s.start(i);
      for (s.begin(); s.goes_on(); s.count_iteration()) {
        curvature_ = next_residual_ = 0;
        for (int i = 0; i < n; ++i) s.redirect(i);
        for (int i = 0; i < n; ++i) curvature_ += s.multiply(i);
        for (int i = 0; i < n; ++i) next_residual_ += s.descend(i);
      }
      for (int i = 0; i < n; ++i) s.move(i);
    }
    return iterations_of(progress_);
  }

  std::vector<Vec> positions() override {
    return {vectors_.begin(), vectors_.begin() + solver_.count()};
  }

 private:
  std::vector<Vec> vectors_;
  Norms norms_{};
  double curvature_ = 0, next_residual_ = 0;
  Progress progress_{};
  Solver solver_;
};

}  // namespace

std::unique_ptr<Simulation> simulate(Device device, const Scene& scene, Engine engine) {
  if (device == Device::gpu) return std::make_unique<OnGpu>(scene, engine);
  return std::make_unique<OnCpu>(scene);
}

}  // namespace physics::cloth
