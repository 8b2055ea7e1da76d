#include "kernels/soft_body/soft_body.hpp"

#include <cstring>
#include <random>

#include "tests/kernels/physics.hpp"

using namespace physics::soft_body;

namespace {

double length(Vec v) { return std::sqrt(v.dot(v)); }

bool same_bits(const std::vector<Vec>& a, const std::vector<Vec>& b) {
  return std::memcmp(a.data(), b.data(), a.size() * sizeof(Vec)) == 0;
}

/// The relative errors of the gradient and of the Hessian along random directions.
std::pair<double, double> difference_errors(Device device, double radius) {
  const Scene scene{
      block(2, 2, 2, 0.1, {0, 0.04, 0}),
      {.centre = {0.33, 0.12, 0.07}, .radius = radius, .reach = 0.08, .exact_hessian = true},
      1};
  const auto body = simulate(device, scene);
  std::mt19937 random{1};  // NOLINT(bugprone-random-generator-seed)
  const auto noise = [&] {
    std::uniform_real_distribution<double> any{-1, 1};
    std::vector<Vec> all(scene.mesh.positions.size());
    for (Vec& v : all) v = {any(random), any(random), any(random)};
    return all;
  };
  const auto moved = [](std::vector<Vec> from, const std::vector<Vec>& by, double share) {
    for (std::size_t i = 0; i < from.size(); ++i) from[i] += by[i] * share;
    return from;
  };
  const auto at = moved(scene.mesh.positions, noise(), 0.02);
  const Linearization here = body->linearize(at);
  constexpr double h = 1e-7;
  std::pair worst{0.0, 0.0};
  for (int trial = 0; trial < 5; ++trial) {
    const auto way = noise();
    const Linearization ahead = body->linearize(moved(at, way, h));
    const Linearization behind = body->linearize(moved(at, way, -h));
    std::vector<Vec> product(at.size());
    for (const auto& entry : here.hessian) product[entry.row] += entry.value * way[entry.column];
    double slope = 0;
    for (std::size_t i = 0; i < at.size(); ++i) {
      slope += here.gradient[i].dot(way[i]);
      const Vec change = (ahead.gradient[i] - behind.gradient[i]) * (0.5 / h);
      worst.second += length(change - product[i]) / length(change) / 5 / 27;
    }
    worst.first += std::abs((ahead.energy - behind.energy) / (2 * h) / slope - 1) / 5;
  }
  return worst;
}

void check_derivatives(Device device) {
  const auto [gradient, hessian] = difference_errors(device, 0);
  const double with_sphere = difference_errors(device, 0.1).first;
  MESSAGE("against differences: gradient ", std::max(gradient, with_sphere), ", Hessian ", hessian);
  CHECK(gradient < 1e-6);
  CHECK(with_sphere < 1e-6);
  CHECK(hessian < 1e-6);
}

/// Returns the sag of a beam, ten times as long as thick, over that of Euler and Bernoulli's
/// theory.
double cantilever(Device device, int thick) {
  const Scene scene{
      block(10 * thick, thick, thick, 0.1 / thick, {0, 1, 0}),
      {.young = 2e9, .dt = 10, .pinned = (thick + 1) * (thick + 1), .tolerance = 1e-8}};
  const auto beam = simulate(device, scene);
  beam->advance(1);
  const std::size_t tip = scene.mesh.positions.size() - 1 - scene.model.pinned / 2;
  const double theory = 1000 * 9.81 * 12 / (8 * 2e9 * 0.1 * 0.1);
  return (scene.mesh.positions[tip].y - beam->positions()[tip].y) / theory;
}

void check_rest(Device device, int size) {
  const Scene scene{
      block(size, size / 2, size, 0.4 / size, {0, 0.05, 0}), {.dt = 0.1, .tolerance = 1e-6}, 1};
  const auto body = simulate(device, scene);
  body->advance(40);
  const double share = body->support().y / (1000 * 0.4 * 0.2 * 0.4 * 9.81);
  MESSAGE("the barrier's force over the weight, less 1: ", share - 1);
  CHECK(std::abs(share - 1) < 1e-6);
}

void check_reproducible(Device device, int size) {
  std::vector<std::vector<Vec>> ends;
  for (const int room : {1, 1, 100'000}) {
    Scene scene = slab(size);
    scene.first_contacts = room;
    const auto body = simulate(device, scene);
    body->advance(25);
    CHECK((body->statistics().regrowths > 0) == (room == 1));
    ends.push_back(body->positions());
  }
  CHECK(same_bits(ends[0], ends[1]));
  CHECK(same_bits(ends[0], ends[2]));
}

/// A coarse block hits a sphere so small that it would fit between the nodes.
void check_no_tunnelling(Device device) {
  const Scene scene{block(2, 1, 2, 0.2, {-0.13, 0.5, -0.26}),
                    {.young = 1e6,
                     .dt = 0.05,
                     .gravity = 100,
                     .centre = {0, 0.1, 0},
                     .radius = 0.03,
                     .barrier = 1e7}};
  const auto body = simulate(device, scene);
  double nearest = INFINITY;
  double lowest = INFINITY;
  for (int step = 0; step < 10; ++step) {
    body->advance(1);
    const auto at = body->positions();
    for (const Vec p : at) lowest = std::min(lowest, p.y);
    for (const auto& [node] : scene.mesh.surface) {
      for (int i = 0; i <= 60; ++i) {
        for (int j = 0; i + j <= 60; ++j) {
          const Vec p =
              (at[node[0]] * i + at[node[1]] * j + at[node[2]] * (60 - i - j)) * (1.0 / 60);
          nearest = std::min(nearest, length(p - scene.model.centre) - scene.model.radius);
        }
      }
    }
  }
  for (const double gap : {nearest, lowest}) {
    CHECK(gap > 0);
    CHECK(gap < 0.003);
  }
}

void check_errors(Device device) {
  const auto fails = [&](const char* cause, void (*change)(Model&)) {
    Scene scene = slab(3);
    change(scene.model);
    CHECK_THROWS_WITH(simulate(device, scene)->advance(100), doctest::Contains(cause));
  };
  fails("starts inside", [](Model& m) { m.radius = 0.4; });
  fails("conjugate gradients did not converge in 1 ", [](Model& m) { m.most_passes = 1; });
  fails("Newton's method did not converge in 2 ", [](Model& m) { m.most_iterations = 2; });
  fails("has been inverted", [](Model& m) { m.young = 300; });
}

void check_free_fall(Device device) {
  const Scene scene = slab(3);
  const auto body = simulate(device, scene);
  body->advance(10);
  CHECK(std::abs(body->positions()[0].y - (0.6 - 9.81 * 0.01 * 0.01 * 55)) < 1e-6);
}

}  // namespace

CPU_CASE("the soft body's derivatives match finite differences") { check_derivatives(Device::cpu); }
CPU_CASE("the soft body falls as backward Euler says") { check_free_fall(Device::cpu); }
CPU_CASE("at rest the barrier bears the weight") { check_rest(Device::cpu, 4); }
CPU_CASE("a list that overflows changes no bit") { check_reproducible(Device::cpu, 5); }
CPU_CASE("nothing passes through an obstacle") { check_no_tunnelling(Device::cpu); }
CPU_CASE("a soft body that fails says why") { check_errors(Device::cpu); }

CPU_CASE("the line search brings a limp beam to hang in one long step") {
  const Scene scene{
      block(20, 2, 2, 0.05, {0, 1000, 0}),
      {.young = 2e5, .dt = 10, .pinned = 9, .tolerance = 1e-5, .most_iterations = 60}};
  const auto beam = simulate(Device::cpu, scene);
  beam->advance(1);
  const Vec tip = beam->positions().back();
  CHECK(std::abs(tip.y - 999) < 0.2);
  CHECK(tip.x < 0.4);
}

CPU_CASE("a cantilever tends to beam theory") {
  // Linear elements are too stiff, by a share that falls with the square of their size.
  const double coarse = 1 / cantilever(Device::cpu, 2);
  const double fine = 1 / cantilever(Device::cpu, 4);
  MESSAGE("stiffness over theory: ", coarse, " and ", fine);
  CHECK(std::abs((4 * fine - coarse) / 3 - 1) < 0.05);
}

GPU_CASE("the soft body on the GPU has the right derivatives and contacts and errors") {
  check_derivatives(Device::gpu);
  check_free_fall(Device::gpu);
  check_no_tunnelling(Device::gpu);
  check_errors(Device::gpu);
}

LARGE_GPU_CASE("at rest the barrier bears the weight on the GPU") { check_rest(Device::gpu, 16); }
LARGE_GPU_CASE("three runs of the soft body give the same bits") {
  check_reproducible(Device::gpu, 30);
}

LARGE_GPU_CASE("a fine cantilever sags as beam theory says") {
  const double share = cantilever(Device::gpu, 20);
  MESSAGE("sag over theory: ", share);
  CHECK(share > 0.97);
  CHECK(share < 1.01);
}
