#include "kernels/cavity/cavity.hpp"

#include <cmath>

#include "tests/kernels/physics.hpp"

using namespace physics::cavity;

namespace {

void check_tables(Device device, Settings settings, std::size_t tables) {
  const auto cavity = simulate(device, settings);
  cavity->advance(settings.steps_to_settle());
  const auto found = deviations(cavity->flow(), settings.reynolds);
  REQUIRE(found.size() == tables);
  for (const Deviation& table : found) {
    MESSAGE("Re ", settings.reynolds, " against ", std::string{table.source}, ": ", table.error);
    CHECK(table.error < table.tolerance);
  }
}

}  // namespace

CPU_CASE("the cavity matches Ghia at Re 100") { check_tables(Device::cpu, {64, 100}, 1); }

CPU_CASE("a lid that has just started drags Stokes's layer") {
  constexpr int size = 200;
  constexpr int steps = 100;
  const auto cavity = simulate(Device::cpu, {size, 100});
  cavity->advance(steps);
  const Flow flow = cavity->flow();
  const double spread = 2 * std::sqrt(lid_speed * size / 100 * steps);
  for (const double depth : {0.5, 2.5, 5.5, 9.5})
    CHECK(std::abs(flow.at(0.5, 1 - depth / size).x - std::erfc(depth / spread)) < 0.005);
}

LARGE_GPU_CASE("the cavity matches the tables at Re 100 and 1000") {
  check_tables(Device::gpu, {128, 100}, 1);
  check_tables(Device::gpu, {256, 1000}, 2);
}

GPU_CASE("each engine's cavity matches the CPU") {
  const auto flow = [](Device device, Engine engine) {
    const auto cavity = simulate(device, {101, 100, engine});
    cavity->advance(1200);
    return cavity->flow().cells;
  };
  const auto expected = flow(Device::cpu, {});
  for (const Engine engine : engines) {
    const auto got = flow(Device::gpu, engine);
    int wrong = 0;
    for (std::size_t i = 0; i < got.size(); ++i) {
      wrong += std::hypot(got[i].x - expected[i].x, got[i].y - expected[i].y) < 1e-4 ? 0 : 1;
    }
    CHECK(wrong == 0);
  }
}
