#include "kernels/cloth/springs.cuh"
#include "kernels/engine.cuh"

namespace physics::cloth {
namespace {

std::int64_t iterations_of(const Progress& progress) {
  if (progress.failures == 0) return progress.iterations;
  throw std::runtime_error{"conjugate gradients did not converge in " +
                           std::to_string(progress.failures) + " of the cloth's steps"};
}

/// Returns a runner of the solver's time step with a step for each of its loops. A `Cooperative`
/// would have only one of the CPU's cores.
Runner on_cores(Arena& memory, const Solver& s) {
  const int n = s.count();
  const auto norms = memory.value<Norms>("norms");
  const auto sum = memory.value<double>("sum");
  const auto search = memory.value<Search>("search");
  const Sequence step{
      Sum{n, [=] __host__ __device__(int i) { return s.start(i); }, norms},
      Once{[=] __host__ __device__ { *search = s.search_from(*norms); }},
      While{
          [=] __host__ __device__ { return s.goes_on(*search); },
          ParallelFor{n, [=] __host__ __device__(int i) { s.turn(i, *search); }},
          Sum{n, [=] __host__ __device__(int i) { return s.multiply(i); }, sum},
          Sum{n, [=] __host__ __device__(int i) { return s.descend(i, search->left / *sum); }, sum},
          Once{[=] __host__ __device__ { search->reach(*sum); }}},
      ParallelFor{n, [=] __host__ __device__(int i) { s.move(i, *search); }}};
  return [=, exec = memory.executor()](std::int64_t steps) { on(exec).then(Repeat{steps, step}); };
}

class Cloth final : public Simulation {
 public:
  Cloth(Device device, const Scene& scene, Engine engine)
      : exec_{executor_of(device)},
        solver_{scene.model,
                memory_.array<Vec>(Extent{scene.positions.size(), int{rows}}, "vectors"),
                memory_.value<Progress>("progress")},
        run_{exec_.is_gpu()
                 ? runner(exec_, engine, Engine::fused, Cooperative{solver_.count(), solver_})
                 : on_cores(memory_, solver_)} {
    on(exec_).then(Copy{scene.positions, solver_.vectors.subview(int{position}, 1)});
  }

  std::int64_t advance(std::int64_t steps) override {
    on(exec_).then(Fill{solver_.progress, Progress{}});
    run_(steps);
    return iterations_of(exec_.read(solver_.progress));
  }

  std::vector<Vec> positions() override {
    return exec_.read(solver_.vectors.subview(int{position}, 1));
  }

 private:
  Executor exec_;
  Arena memory_{exec_};
  Solver solver_;
  Runner run_;
};

}  // namespace

std::unique_ptr<Simulation> simulate(Device device, const Scene& scene, Engine engine) {
  return std::make_unique<Cloth>(device, scene, engine);
}

}  // namespace physics::cloth
