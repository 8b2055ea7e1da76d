#include "kernels/soft_body/time_step.cuh"
#include "kernels/soft_body/workspace.cuh"

namespace physics::soft_body {
namespace {

std::string describe(Outcome outcome, const Model& model) {
  switch (outcome) {
    case Outcome::linear_solve_failed:
      return "conjugate gradients did not converge in " + std::to_string(model.most_passes) +
             " passes";
    case Outcome::no_descent:
      return "the line search found no lower energy";
    case Outcome::too_many_iterations:
      return "Newton's method did not converge in " + std::to_string(model.most_iterations) +
             " iterations";
    default:
      return "an element has been inverted for " + std::to_string(most_inverted_steps) +
             " steps; the material is too soft for its load";
  }
}

class SoftBody final : public Simulation {
 public:
  SoftBody(Device device, const Scene& scene)
      : exec_{executor_of(device)}, workspace_{exec_, scene} {
    const Body& b = workspace_.body();
    on(exec_).then(Minimum{b.primitives(), Clearance{b}, b.least});
    if (!(exec_.read(b.least) > 0))
      throw std::invalid_argument{"the body starts inside an obstacle"};
    record();
  }

  void advance(std::int64_t steps) override {
    for (std::int64_t done = 0; done < steps;) {
      on(exec_).then(step_);
      const Progress progress = exec_.read(workspace_.body().progress);
      totals_.iterations += progress.iterations;
      totals_.passes += progress.passes;
      if (progress.outcome == Outcome::overflowed) {
        grow();
      } else if (progress.outcome == Outcome::converged) {
        ++done, ++steps_;
      } else {
        throw std::runtime_error{"in time step " + std::to_string(steps_ + 1) + ", " +
                                 describe(progress.outcome, workspace_.body().model)};
      }
    }
  }

  std::vector<Vec> positions() override { return exec_.read(workspace_.body().positions); }

  Vec support() override {
    const Body& b = workspace_.body();
    on(exec_).then(begin_step(b), Sum{b.primitives(), Push{b}, b.force});
    return exec_.read(b.force);
  }

  Linearization linearize(const std::vector<Vec>& at) override {
    const Body& b = workspace_.body();
    on(exec_).then(begin_step(b), Copy{at, b.trial}, measure_energy(b), find_contacts(b),
                   differentiate(b), assemble(b));
    if (exec_.read(b.progress).outcome == Outcome::overflowed) return grow(), linearize(at);
    Linearization result{exec_.read(b.trial_energy), exec_.read(b.system.gradient), {}};
    const auto starts = exec_.read(b.system.row_starts);
    const auto columns = exec_.read(b.system.columns);
    const auto entries = exec_.read(b.system.entries);
    for (int row = 0; row < b.nodes(); ++row) {
      for (int k = starts[row]; k < starts[row + 1]; ++k)
        result.hessian.push_back({row, columns[k], entries[k].block});
    }
    return result;
  }

  Statistics statistics() override {
    for (int stage = 0; stage < stages; ++stage)
      totals_.milliseconds[stage] = exec_.read(timers_[stage]).count();
    return totals_;
  }

 private:
  void record() { step_ = exec_.record(time_step(workspace_.body(), timers_)); }

  void grow() {
    workspace_.grow();
    ++totals_.regrowths;
    record();
  }

  Executor exec_;
  Workspace workspace_;
  Timer timers_[stages];
  AnyPortableStep step_;
  Statistics totals_{};
  std::int64_t steps_ = 0;
};

}  // namespace

std::unique_ptr<Simulation> simulate(Device device, const Scene& scene) {
  return std::make_unique<SoftBody>(device, scene);
}

}  // namespace physics::soft_body
