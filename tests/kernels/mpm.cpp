#include "kernels/mpm/mpm.hpp"

#include <cmath>
#include <cstring>

#include "tests/kernels/physics.hpp"

namespace {

using namespace physics::mpm;

void check_bar(Device device) {
  const Bar bar{24};
  for (const bool reproducible : {false, true})
    CHECK(std::abs(measured_period(device, bar, reproducible) / bar.period - 1) < 0.04);
}

void check_repeats(Device first, Device second) {
  const Scene scene = ring_and_tower(24);
  const auto grains = [&](Device device) {
    const auto simulation = simulate(device, scene, true);
    const Balance start = simulation->balance();
    simulation->advance(60);
    const Balance end = simulation->balance();
    const auto lost = end.momentum - start.momentum - end.impulse;
    CHECK(std::abs(end.mass_on_grid / end.mass - 1) < 1e-6);
    CHECK(lost.dot(lost) < 1e-9 * start.momentum.dot(start.momentum));
    return simulation->grains();
  };
  // NOLINTNEXTLINE(bugprone-suspicious-memory-comparison): the bits are what is tested.
  CHECK(std::memcmp(grains(first).data(), grains(second).data(),
                    scene.grains.size() * sizeof(Grain)) == 0);
}

}  // namespace

CPU_CASE("an elastic bar swings with the period of the closed form") { check_bar(Device::cpu); }
CPU_CASE("fixed point gives the same bits on any number of threads") {
  check_repeats({false, 1}, {false, 3});
}

CPU_CASE("a tower of sand collapses, and an elastic one stands") {
  const auto height = [](float friction_angle) {
    Scene scene = ring_and_tower(24);
    std::erase_if(scene.grains, [](const Grain& grain) { return grain.material == 0; });
    scene.materials[1].friction_angle = friction_angle;
    const auto simulation = simulate(Device::cpu, scene, false);
    simulation->advance(static_cast<int>(0.35F / scene.time_step()));
    return std::ranges::max(simulation->grains(), {}, [](const Grain& grain) { return grain.at.y; })
               .at.y -
           margin / 24.F;
  };
  CHECK(height(35) < 0.3);
  CHECK(height(0) > 0.5);
}

GPU_CASE("the bar has that period on the GPU too") { check_bar(Device::gpu); }
GPU_CASE("fixed point gives the same bits on every run") {
  check_repeats(Device::gpu, Device::gpu);
}
