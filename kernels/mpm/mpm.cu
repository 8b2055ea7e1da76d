#include <numbers>

#include "kernels/engine.cuh"
#include "kernels/mpm/transfers.cuh"

namespace physics::mpm {
namespace {

/// The particles are sorted after this many time steps, in which few move a cell.
constexpr int steps_between_sorts = 20;

using Four = cuda::std::array<double, 4>;

Law law_of(const Material& m) {
  const float mu = m.young / (2 + 2 * m.poisson);
  const float lambda = 2 * mu * m.poisson / (1 - 2 * m.poisson);
  const float sine = std::sin(m.friction_angle * std::numbers::pi_v<float> / 180);
  return {m.density / 1000, mu, lambda,
          (1.5F * lambda / mu + 1) * std::sqrt(2.F / 3) * 2 * sine / (3 - sine)};
}

template <class Number>
World<Number> make_world(Arena& memory, const Scene& scene) {
  std::vector<Particle> particles;
  particles.reserve(scene.grains.size());
  for (const Grain& grain : scene.grains)
    particles.push_back({grain, Mat::diagonal({1, 1, 1}), {}});
  const Extent nodes{scene.cells + 1, scene.cells + 1, scene.cells + 1};
  return {memory.array(particles, "particles"),
          memory.array<Sums<Number>>(nodes, "sums"),
          memory.array<float4>(nodes, "velocities"),
          memory.value<int>("is unstable"),
          {law_of(scene.materials[0]), law_of(scene.materials[1])},
          scene.cells,
          scene.time_step(),
          scene.gravity};
}

/// Returns a step that sorts the particles by their cells, so that neighbouring threads add to the
/// same nodes.
template <class Number>
AnyPortableStep sort_by_cells(Arena& memory, const World<Number>& w) {
  const View<Particle> all = w.particles;
  const int cells = w.cells;
  const auto order = memory.array<int>(all.size(), "order");
  const auto sorted = memory.array<Particle>(all.size(), "sorted particles");
  const auto cell_of = [=] __host__ __device__(int i) {
    const Stencil near{all(i).at, cells};
    return near.first[0] + cells * (near.first[1] + cells * near.first[2]);
  };
  return Sequence{
      BinBy{all.size(), cell_of, memory.array<int>(cells * cells * cells + 1, "starts"), order},
      ParallelFor{all.size(), [=] __host__ __device__(int k) { sorted(k) = all(order(k)); }},
      Copy{sorted, all}};
}

/// Returns one time step. `totals` gets the impulse since the start, and then the mass on the grid.
template <class Number>
AnyPortableStep time_step(Arena& memory, const World<Number>& w, View<Four, 0> totals) {
  const auto last = memory.value<Four>("last");
  const auto add_up = [=] __host__ __device__ {
    for (int k = 0; k < 4; ++k) (*totals)[k] = (*last)[k] + (k < 3 ? (*totals)[k] : 0);
  };
  return Sequence{ParallelFor{w.particles.size(), ToGrid<Number>{w}},
                  Sum{w.sums.extent(), UpdateNode<Number>{w}, last}, Once{add_up},
                  ParallelFor{w.particles.size(), FromGrid<Number>{w}}};
}

template <class Number>
class Continuum final : public Simulation {
 public:
  Continuum(Device device, const Scene& scene)
      : exec_{executor_of(device)}, world_{make_world<Number>(memory_, scene)} {}

  void advance(std::int64_t steps) override {
    for (const std::int64_t past = done_ + steps; done_ < past; ++done_) {
      if (done_ % steps_between_sorts == 0) on(exec_).then(sort_);
      on(exec_).then(step_);
    }
    if (exec_.read(world_.is_unstable) != 0) throw std::runtime_error{"the motion became unstable"};
  }

  std::vector<Grain> grains() override {
    const std::vector<Particle> particles = exec_.read(world_.particles);
    return {particles.begin(), particles.end()};
  }

  Balance balance() override {
    const Four totals = exec_.read(totals_);
    Balance sum{0, totals[3], {}, {totals[0], totals[1], totals[2]}};
    for (const Grain& grain : grains()) {
      const double mass = world_.law_of(grain).mass;
      sum.mass += mass;
      sum.momentum += Vec3<double>{grain.velocity.x, grain.velocity.y, grain.velocity.z} * mass;
    }
    return sum;
  }

 private:
  Executor exec_;
  Arena memory_{exec_};
  World<Number> world_;
  View<Four, 0> totals_ = memory_.value<Four>("totals");
  AnyPortableStep sort_ = exec_.record(sort_by_cells(memory_, world_));
  AnyPortableStep step_ = exec_.record(time_step(memory_, world_, totals_));
  std::int64_t done_ = 0;
};

}  // namespace

std::unique_ptr<Simulation> simulate(Device device, const Scene& scene, bool reproducible) {
  // A node's sums stay below a few thousand, and 2^22 is allowed.
  if (reproducible) return std::make_unique<Continuum<FixedPoint<40>>>(device, scene);
  return std::make_unique<Continuum<float>>(device, scene);
}

}  // namespace physics::mpm
