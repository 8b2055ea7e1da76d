#include "kernels/nbody/scenes.hpp"
#include "tests/kernels/physics.hpp"

using namespace physics::nbody;

namespace {

void check_solar_system(Device device, Engine engine) {
  const auto system = simulate(device, solar_system<double>(), {.engine = engine});
  CHECK(std::abs(system->energy() - -0.169075164) < 1e-9);
  system->advance(1000);
  CHECK(std::abs(system->energy() - -0.169087605) < 1e-9);
  system->advance(99'000);  // This position was computed, not published.
  const auto miss =
      system->state().bodies[0].at - physics::Vec3{4.647255236, -1.824644923, -0.093307557};
  CHECK(std::sqrt(miss.dot(miss)) < 1e-8);
}

/// Accelerations, as the velocities after a step of 1 from rest.
template <class Real>
auto pulls(Device device, System<Real> system, Method method, Engine engine = Engine::fastest) {
  std::ranges::fill(system.velocities, physics::Vec3<Real>{});
  const auto simulation = simulate(device, system, {.dt = 1, .method = method, .engine = engine});
  simulation->advance(1);
  return simulation->state().velocities;
}

/// The relative error that a share of the bodies stay under.
template <class Vectors>
double error_quantile(const Vectors& got, const Vectors& exact, double share) {
  std::vector<double> errors;
  for (std::size_t i = 0; i < got.size(); ++i) {
    const auto d = got[i] - exact[i];
    const double error = std::sqrt(d.dot(d) / (exact[i].dot(exact[i]) + 1e-30));
    errors.push_back(std::isnan(error) ? INFINITY : error);
  }
  std::ranges::sort(errors);
  return errors[static_cast<std::size_t>(share * static_cast<double>(errors.size() - 1))];
}

void check_tree(Device device, int n) {
  const auto sphere = plummer<float>(n);
  const double median = error_quantile(pulls(device, sphere, Method::tree),
                                       pulls(device, sphere, Method::direct), 0.5);
  MESSAGE("median error of the tree's forces: ", median);
  CHECK(median < 0.005);

  // Coincident bodies, and a line that halves its way down past the keys' 21 levels.
  System<double> awkward = plummer<double>(500);
  for (int i = 0; i < 100; ++i) add(awkward, {0.25, 0.5, -0.125}, {}, 1e-3);
  for (int i = 0; i < 300; ++i) add(awkward, {std::pow(0.5, i / 10.0), 0, 0}, {}, 1e-3);
  System<double> one_point;
  for (int i = 0; i < 100; ++i) add(one_point, {0.1, 0.2, 0.3}, {}, 1);
  for (const auto& system : {awkward, one_point, plummer<double>(1)}) {
    const auto tree = pulls(device, system, Method::tree);
    const auto exact = pulls(Device::cpu, system, Method::direct);
    CHECK(error_quantile(tree, exact, 0.9) < 0.02);
    CHECK(error_quantile(tree, exact, 1) < 1);
  }
}

void check_equilibrium(Device device, int n, Method method, Engine engine = Engine::fastest) {
  const auto sphere =
      simulate(device, plummer<float>(n), {.softening = 0.01, .method = method, .engine = engine});
  const double scatter = 0.9 / std::sqrt(n);
  const double energy = sphere->energy();
  CHECK(std::abs(energy - plummer_energy) < scatter);
  sphere->advance(200);
  CHECK(std::abs(sphere->energy() / energy - 1) < 0.01);
  CHECK(std::abs(half_mass_radius(sphere->state()) - plummer_half_mass_radius) < 3 * scatter);
}

}  // namespace

CPU_CASE("the solar system has its published energies") { check_solar_system(Device::cpu, {}); }
CPU_CASE("tree forces are near all-pairs forces") { check_tree(Device::cpu, 5000); }
CPU_CASE("two softened bodies have the closed form's pull and energy") {
  System<double> pair;
  add(pair, {0, 0, 0}, {}, 2);
  add(pair, {1, 2, 2}, {}, 7);
  for (const Method method : {Method::direct, Method::tree}) {
    const auto system = simulate(Device::cpu, pair, {.dt = 1, .softening = 4, .method = method});
    CHECK(system->energy() == doctest::Approx(-14.0 / 5));
    system->advance(1);
    CHECK(system->state().bodies[0].at.y == doctest::Approx(7 * 2.0 / 125));
    CHECK(system->state().bodies[1].at.x == doctest::Approx(1 - 2.0 / 125));
  }
}

CPU_CASE("a Plummer sphere stays in equilibrium") {
  check_equilibrium(Device::cpu, 1000, Method::direct);
}

LARGE_GPU_CASE("the solar system has its published energies under each engine") {
  for (const Engine engine : engines) check_solar_system(Device::gpu, engine);
}

GPU_CASE("all-pairs forces match the CPU") {
  for (const int n : {129, 1025, 3000}) {
    const auto narrow = plummer<float>(n);
    const auto wide = plummer<double>(n);
    for (const Engine engine : engines) {
      CHECK(error_quantile(pulls(Device::gpu, narrow, Method::direct, engine),
                           pulls(Device::cpu, narrow, Method::direct), 1) < 1e-3);
      CHECK(error_quantile(pulls(Device::gpu, wide, Method::direct, engine),
                           pulls(Device::cpu, wide, Method::direct), 1) < 1e-11);
    }
  }
}

GPU_CASE("tree forces on the GPU are near all-pairs forces") {
  check_tree(Device::gpu, testing::scaled(200'000, 5000));
}

LARGE_GPU_CASE("a sampled energy counts heavy bodies once") {
  const auto energy = [](int n) {
    return simulate(Device::gpu, galaxies<float>(n), {.softening = galaxy_softening})->energy();
  };
  CHECK(std::abs(energy(400'000) / energy(100'000) - 1) < 0.01);
}

LARGE_GPU_CASE("a Plummer sphere stays in equilibrium on the GPU") {
  check_equilibrium(Device::gpu, 50'000, Method::direct);
  check_equilibrium(Device::gpu, 50'000, Method::tree, Engine::stream);
  check_equilibrium(Device::gpu, 50'000, Method::tree, Engine::graph);
}
