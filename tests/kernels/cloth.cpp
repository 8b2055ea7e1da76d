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

}  // namespace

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
