#include "kernels/cloth/cloth.hpp"

#include <cmath>

#include "tests/kernels/physics.hpp"

using namespace physics::cloth;

namespace {

/// Masses that hang in a line from a pinned one.
Scene chain(int masses, double dt, double gravity) {
  Scene scene{{.width = 1,
               .height = masses + 1,
               .spacing = 1,
               .mass = 0.5,
               .stretch = 200,
               .dt = dt,
               .gravity = gravity,
               .pinned = 1,
               .tolerance = 1e-12},
              {}};
  for (int i = 0; i <= masses; ++i) scene.positions.push_back({0, -1.0 * i, 0});
  return scene;
}

void check_closed_forms(Device device, Engine engine) {
  constexpr int n = 20;
  const auto hanging = simulate(device, chain(n, 0.5, 9.81), engine);
  hanging->advance(150);
  const double extension = -hanging->positions().back().y - n;
  CHECK(std::abs(extension / (0.5 * 9.81 / 200 * n * (n + 1) / 2) - 1) < 1e-6);

  constexpr double turn = 20 * 0.01;  // The spring's frequency times the step.
  Scene plucked = chain(1, 0.01, 0);
  plucked.positions[1].y -= 0.25;
  const auto spring = simulate(device, plucked, engine);
  for (int steps = 10; steps <= 50; steps += 10) {
    spring->advance(10);
    const double exact =
        0.25 * std::pow(1 + turn * turn, -steps / 2.0) * std::cos(steps * std::atan(turn));
    CHECK(std::abs(-spring->positions()[1].y - 1 - exact) < 1e-9);
  }

  Scene hurried = drape(16);
  hurried.model.most_iterations = 1;
  CHECK_THROWS_AS(simulate(device, hurried, engine)->advance(60), std::runtime_error);
}

/// A hanging cloth comes to rest where its springs, listed here anew, bear each mass's weight.
void check_balance(Device device) {
  constexpr int width = 4;
  Scene scene{{.width = width,
               .height = 5,
               .spacing = 1,
               .mass = 0.5,
               .stretch = 200,
               .shear = 70,
               .bend = 40,
               .dt = 0.5,
               .pinned = width,
               .tolerance = 1e-12},
              {}};
  for (int y = 0; y < 5; ++y) {
    for (int x = 0; x < width; ++x) scene.positions.push_back({1.0 * x, -1.0 * y, 0});
  }
  const auto cloth = simulate(device, scene);
  cloth->advance(200);
  const std::vector<Vec> at = cloth->positions();
  for (std::size_t i = width; i < at.size(); ++i) {
    Vec force{0, -0.5 * 9.81, 0};
    for (std::size_t j = 0; j < at.size(); ++j) {
      const Vec rest = scene.positions[j] - scene.positions[i];
      const double squared = rest.dot(rest);
      const double stiffness = squared == 1 ? 200 : squared == 2 ? 70 : squared == 4 ? 40 : 0;
      const Vec d = at[j] - at[i];
      if (j != i) force += d * (stiffness * (1 - std::sqrt(squared / d.dot(d))));
    }
    CHECK(std::sqrt(force.dot(force)) < 1e-6);
  }
}

/// One mass falls at the speed that drag allows, and another sinks into the sphere by its weight.
void check_one_mass(Device device) {
  Scene scene = chain(0, 0.01, 9.81);
  scene.model.pinned = 0;
  scene.model.drag = 5;
  const auto falling = simulate(device, scene);
  falling->advance(500);
  const double before = falling->positions()[0].y;
  falling->advance(1);
  CHECK(std::abs((before - falling->positions()[0].y) / 0.01 - 9.81 / 5) < 1e-6);

  scene.model.sphere_radius = scene.positions[0].y = 0.5;
  const auto lying = simulate(device, scene);
  lying->advance(100);
  CHECK(std::abs(0.5 - lying->positions()[0].y - 9.81 / 2e4) < 1e-9);
}

}  // namespace

CPU_CASE("stretch and shear and bend springs bear a hanging cloth") { check_balance(Device::cpu); }
CPU_CASE("drag and the sphere act on one mass as they should") { check_one_mass(Device::cpu); }
GPU_CASE("the cloth's forces balance on the GPU") {
  check_balance(Device::gpu);
  check_one_mass(Device::gpu);
}

CPU_CASE("a chain and a spring match their closed forms") { check_closed_forms(Device::cpu, {}); }

CPU_CASE("the cloth comes to lie on the sphere") {
  const auto cloth = simulate(Device::cpu, drape(17));
  cloth->advance(400);
  const auto at = cloth->positions();
  CHECK(std::abs(at[at.size() / 2].y - 0.5) < 0.01);
  CHECK(at[0].y < -0.3);
  for (const Vec p : at) CHECK(p.dot(p) > 0.48 * 0.48);
}

GPU_CASE("each engine matches the closed forms and the CPU's cloth") {
  Scene scene = drape(testing::scaled(96, 33));
  scene.model.tolerance = 1e-10;
  const auto oracle = simulate(Device::cpu, scene);
  const std::int64_t iterations = oracle->advance(36);
  const auto expected = oracle->positions();
  for (const Engine engine : engines) {
    check_closed_forms(Device::gpu, engine);
    const auto cloth = simulate(Device::gpu, scene, engine);
    CHECK(std::abs(cloth->advance(36) - iterations) < iterations / 20);
    const auto got = cloth->positions();
    int wrong = 0;
    for (std::size_t i = 0; i < got.size(); ++i) {
      wrong += (got[i] - expected[i]).dot(got[i] - expected[i]) < 1e-14 ? 0 : 1;
    }
    CHECK(wrong == 0);
  }
}
