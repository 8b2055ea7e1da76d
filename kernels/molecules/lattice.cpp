#include <cmath>

#include "kernels/molecules/molecules.hpp"

namespace physics::molecules {

double Settings::side() const { return cubes * std::cbrt(4 / density); }

std::vector<Vec3<double>> lattice(const Settings& settings) {
  constexpr Vec3<double> corners[] = {
      {0.25, 0.25, 0.25}, {0.75, 0.75, 0.25}, {0.75, 0.25, 0.75}, {0.25, 0.75, 0.75}};
  const int m = settings.cubes;
  std::vector<Vec3<double>> places;
  for (int cube = 0; cube < m * m * m; ++cube) {
    const auto [row, x] = std::div(cube, m);
    const auto [z, y] = std::div(row, m);
    for (const Vec3<double> corner : corners)
      places.push_back((Vec3<double>{1.0 * x, 1.0 * y, 1.0 * z} + corner) * (settings.side() / m));
  }
  return places;
}

double lattice_energy(const Settings& settings) {
  const auto potential = [](double r) { return 4 * (std::pow(r, -12) - std::pow(r, -6)); };
  const std::vector<Vec3<double>> places = lattice(settings);
  const double side = settings.side();
  double energy = 0;
  for (const Vec3<double> place : places) {
    const auto apart = [&](int axis) { return std::remainder((place - places[0])[axis], side); };
    const double r = std::hypot(apart(0), apart(1), apart(2));
    if (r > 0 && r < cutoff) energy += (potential(r) - potential(cutoff)) / 2;
  }
  return energy;
}

}  // namespace physics::molecules
