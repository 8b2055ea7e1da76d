#include "kernels/molecules/molecules.hpp"

#include <cmath>

#include "tests/kernels/physics.hpp"

namespace {

using namespace physics::molecules;

void check_melt(Device device, int cubes) {
  const Settings settings{cubes};
  const auto liquid = simulate(device, settings);
  const Means start = liquid->means();
  CHECK(std::abs(start.potential - lattice_energy(settings)) < 1e-4);
  liquid->advance(testing::scaled(400, 100));
  const Means end = liquid->means();
  CHECK(std::abs(end.kinetic + end.potential - start.kinetic - start.potential) < 1e-3);
  CHECK(end.momentum.dot(end.momentum) < 1e-11);
  CHECK(liquid->rebuilds() > 8);
  // The first shell of a liquid lies near the potential's minimum, and its density then settles.
  const std::vector<double> g = liquid->radial_distribution(4, 40);
  CHECK(g[7] == 0);
  CHECK(g[10] > 2);
  CHECK(std::abs(g[39] - 1) < 0.4);
}

}  // namespace

CPU_CASE("the lattice has its published energy") {
  // LAMMPS prints -6.7733681 for this lattice, and the shift adds 27 times 0.0163169.
  CHECK(std::abs(lattice_energy({5}) + 6.7733681 - 27 * 0.0163169) < 1e-5);
}

CPU_CASE("the melt keeps its energy and momentum") { check_melt(Device::cpu, 6); }

CPU_CASE("a list that overflows during a run is an error") {
  const auto liquid = simulate(Device::cpu, {5, 1.44, 79});
  CHECK_THROWS_WITH(liquid->advance(200), doctest::Contains("its list has room for 79"));
}

GPU_CASE("the melt keeps them with a team for each atom") { check_melt(Device::gpu, 6); }
LARGE_GPU_CASE("the melt keeps them with a thread for each atom") { check_melt(Device::gpu, 26); }
