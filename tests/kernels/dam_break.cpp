#include "kernels/dam_break/dam_break.hpp"

#include <cmath>

#include "tests/kernels/physics.hpp"

using namespace physics::dam_break;

namespace {

void check_front(Device device, int across) {
  const auto dam = simulate(device, {across});
  std::vector<double> fronts;
  for (const Measurement& measured : martin_moyce) {
    fronts.push_back(dam->advance_to(measured.time).front);
    CHECK(fronts.back() / measured.front > 0.95);
    CHECK(fronts.back() / measured.front < 1.25);
  }
  const double speed = (fronts.back() - fronts[5]) / (3.33 - 1.83);
  MESSAGE("mean speed of the front: ", speed);
  CHECK(std::abs(speed / 1.33 - 1) < 0.12);
  CHECK_THROWS_WITH(simulate(device, {across, 5})->advance_to(3), doctest::Contains("unstable"));
}

}  // namespace

CPU_CASE("the surge front follows Martin and Moyce") { check_front(Device::cpu, 20); }

LARGE_GPU_CASE("the surge front on the GPU follows Martin and Moyce") {
  check_front(Device::gpu, 200);
}

GPU_CASE("the dam break matches the CPU") {
  const auto cpu = simulate(Device::cpu, {30});
  const auto gpu = simulate(Device::gpu, {30});
  const Frame expected = cpu->advance_to(0.5);
  const Frame got = gpu->advance_to(0.5);
  CHECK(std::abs(got.steps - expected.steps) <= 1);
  CHECK(std::abs(got.front - expected.front) < 1e-3);
  const auto energy = [](const std::vector<Particle>& particles) {
    double sum = 0;
    for (const Particle& p : particles) sum += p.vx * p.vx + p.vy * p.vy;
    return sum;
  };
  CHECK(std::abs(energy(gpu->particles()) / energy(cpu->particles()) - 1) < 1e-3);
}
