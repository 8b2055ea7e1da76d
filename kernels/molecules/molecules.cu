#include <cuda/std/array>
#include <numbers>
#include <random>

#include "kernels/engine.cuh"
#include "kernels/molecules/atoms.cuh"

namespace physics::molecules {
namespace {

CellList<float, 3> cells_in_cube(Arena& memory, const Settings& settings, float radius) {
  const double side = settings.side();
  return {memory,
          settings.atoms(),
          {.radius = radius,
           .lo = {0, 0, 0},
           .hi = {side, side, side},
           .periodic = {true, true, true}}};
}

Atoms make_atoms(Arena& memory, const Settings& settings) {
  const int n = settings.atoms();
  const int most = settings.most_neighbours;
  if (std::int64_t{n} * most > INT32_MAX)
    throw std::length_error{"the lists would have over 2^31 entries"};
  const auto narrow = [](Vec3<double> p) {
    return Packed{{static_cast<float>(p.x), static_cast<float>(p.y), static_cast<float>(p.z)}, 0};
  };
  std::mt19937 random{1};
  std::normal_distribution<double> speed;
  std::vector<Packed> x;
  std::vector<Packed> v;
  // Atoms come in pairs with opposite velocities, so that the whole does not move.
  for (const Vec3<double> place : lattice(settings)) {
    const Vec3<double> own =
        Vec3<double>{speed(random), speed(random), speed(random)} * std::sqrt(settings.temperature);
    v.push_back(x.size() % 2 == 0 ? narrow(own) : Packed{v.back() * -1, 0});
    x.push_back(narrow(place));
  }
  std::ranges::shuffle(v, random);
  const bool takes_teams = memory.executor().is_gpu() && n < 64'000;
  const bool in_rows = takes_teams || !memory.executor().is_gpu();
  return {cells_in_cube(memory, settings, cutoff + skin),
          narrow(Vec3<double>{1, 1, 1} * (settings.side() / 2)),
          memory.array(x, "x"),
          memory.array(v, "v"),
          memory.array<Packed>(n, "f"),
          memory.array<Packed>(n, "listed at"),
          memory.array<Packed>(n, "sorted v"),
          memory.array<int>(n, "places"),
          memory.array<int>(n, "counts"),
          memory.array<int>(n * most, "neighbours"),
          most,
          in_rows ? most : 1,
          in_rows ? 1 : n,
          memory.value<Status>("status")};
}

AnyPortableStep rebuild(const Atoms& a) {
  const View<const Packed> x = a.x;
  return Sequence{a.cells.build(x.size(), [=] __host__ __device__(int i) { return x(i); }),
                  ParallelFor{x.size(), Gather{a}}, ParallelFor{x.size(), ListNeighbours{a}}};
}

AnyPortableStep kick(const Executor& exec, const Atoms& a) {
  if (exec.is_gpu() && a.entry_stride == 1) return ParallelFor{teams<8>(a.x.size()), KickAsTeam{a}};
  return ParallelFor{a.x.size(), Kick{a}};
}

AnyPortableStep one_time_step(const Executor& exec, const Atoms& a) {
  const View<const Status, 0> status = a.status;
  return Sequence{ParallelFor{a.x.size(), Drift{a}},
                  If{[=] __host__ __device__ { return status->is_stale != 0; }, rebuild(a)},
                  kick(exec, a)};
}

class Liquid final : public Simulation {
 public:
  Liquid(Device device, const Settings& settings)
      : settings_{settings}, exec_{executor_of(device)} {
    Atoms at_rest = atoms_;
    at_rest.kick_time = 0;  // The first forces are found before any time passes.
    on(exec_).then(rebuild(atoms_), kick(exec_, at_rest));
    require_room();
  }

  void advance(std::int64_t steps) override {
    if (steps != recorded_) replay_ = exec_.record(Repeat{steps, one_time_step(exec_, atoms_)});
    recorded_ = steps;
    on(exec_).then(replay_);
    require_room();
  }

  Means means() override {
    const Atoms a = atoms_;
    const auto share = [=] __host__ __device__(int i) {
      const Vec v = a.v(i);
      return cuda::std::array<double, 5>{v.dot(v) / 2, a.f(i).w, v.x, v.y, v.z};
    };
    on(exec_).then(Sum{a.x.size(), share, totals_});
    const auto [kinetic, potential, x, y, z] = exec_.read(totals_);
    const double n = settings_.atoms();
    return {kinetic / n, potential / n, {x / n, y / n, z / n}};
  }

  int rebuilds() override { return exec_.read(atoms_.status).rebuilds; }

  std::vector<double> radial_distribution(float reach, int bins) override {
    Arena passing{exec_};
    const CellList<float, 3> cells = cells_in_cube(passing, settings_, reach);
    const auto pairs = passing.array<std::int64_t>(bins + 1, "pairs");
    const View<const Packed> x = atoms_.x;
    const float width = reach / static_cast<float>(bins);
    const auto count = [=] __host__ __device__(int i) {
      cells.for_each_near(Vec{x(i)}, [&](int j, Vec d) {
        if (j > i) scatter_add(pairs(static_cast<int>(sqrtf(d.dot(d)) / width)), 2);
      });
    };
    on(exec_).then(cells.build(x.size(), [=] __host__ __device__(int i) { return x(i); }),
                   ParallelFor{x.size(), count});
    const auto in_ball = [&](double k) {
      return 4 * std::numbers::pi / 3 * std::pow(k * width, 3) * density * settings_.atoms();
    };
    std::vector<double> g;
    for (const std::int64_t found : exec_.read(pairs.subview(0, bins))) {
      const auto k = static_cast<double>(g.size());
      g.push_back(static_cast<double>(found) / (in_ball(k + 1) - in_ball(k)));
    }
    return g;
  }

 private:
  void require_room() const {
    const int longest = exec_.read(atoms_.status).longest;
    if (longest == 0) return;
    throw std::runtime_error{"an atom had " + std::to_string(longest) +
                             " neighbours, but its list has room for " +
                             std::to_string(atoms_.most)};
  }

  Settings settings_;
  Executor exec_;
  Arena memory_{exec_};
  Atoms atoms_ = make_atoms(memory_, settings_);
  View<cuda::std::array<double, 5>, 0> totals_ =
      memory_.value<cuda::std::array<double, 5>>("totals");
  AnyPortableStep replay_;
  std::int64_t recorded_ = 0;
};

}  // namespace

std::unique_ptr<Simulation> simulate(Device device, const Settings& settings) {
  return std::make_unique<Liquid>(device, settings);
}

}  // namespace physics::molecules
