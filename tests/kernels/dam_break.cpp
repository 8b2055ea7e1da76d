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

/// Just after the release, a wave of pressure rises from the floor at the speed of sound. Below its
/// front the water has stopped gaining speed, and is compressed by the weight of what is between.
void check_sound(Device device) {
  constexpr double time = 0.04;
  constexpr double sound = 14;
  constexpr double gravity = 0.5;
  const auto dam = simulate(device, {40});
  dam->advance_to(time);
  const auto particles = dam->particles();
  const auto densities = dam->densities();
  double speed[2] = {};
  double compression[2] = {};
  for (std::size_t i = 0; i < particles.size(); ++i) {
    const Particle p = particles[i];
    if (p.x > 0.25 || p.y > 0.4) continue;  // The free side has not yet been felt here.
    speed[0] -= p.vy;
    speed[1] += gravity * p.y / sound;
    compression[0] += densities[i] - 1;
    compression[1] += gravity * (sound * time - p.y) / (sound * sound);
  }
  MESSAGE("over acoustics: speed ", speed[0] / speed[1], ", compression ",
          compression[0] / compression[1]);
  CHECK(std::abs(speed[0] / speed[1] - 1) < 0.04);
  CHECK(std::abs(compression[0] / compression[1] - 1) < 0.04);
}

/// Viscosity takes a little of the energy, and the diffusion of density keeps the pressure smooth.
void check_damping(Device device) {
  const auto dam = simulate(device, {20});
  dam->advance_to(2.5);
  const auto particles = dam->particles();
  const auto densities = dam->densities();
  double energy = 0;
  double roughness = 0;
  int pairs = 0;
  for (std::size_t i = 0; i < particles.size(); ++i) {
    const Particle p = particles[i];
    energy += (p.vx * p.vx + p.vy * p.vy) / 2 + 0.5 * p.y;
    for (std::size_t j = 0; j < i; ++j) {
      if (std::hypot(p.x - particles[j].x, p.y - particles[j].y) > 0.06) continue;
      roughness += std::abs(densities[i] - densities[j]);
      ++pairs;
    }
  }
  energy /= 0.5 * static_cast<double>(particles.size());
  roughness /= pairs * 0.5 * 0.05 / (14 * 14);  // That is the step in density down still water.
  MESSAGE("share of the energy left: ", energy, "; roughness of the density: ", roughness);
  CHECK(energy > 0.85);
  CHECK(energy < 0.97);
  CHECK(roughness < 2);
}

}  // namespace

CPU_CASE("pressure rises from the floor at the speed of sound") { check_sound(Device::cpu); }
CPU_CASE("the water loses a little energy and stays smooth") { check_damping(Device::cpu); }
GPU_CASE("sound and damping are right on the GPU") {
  check_sound(Device::gpu);
  check_damping(Device::gpu);
}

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
