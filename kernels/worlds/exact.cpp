#include <algorithm>
#include <cmath>
#include <numbers>

#include "kernels/worlds/worlds.hpp"

namespace physics::worlds {

std::vector<World> assortment(int count) {
  std::vector<World> all;
  all.reserve(static_cast<std::size_t>(count));
  for (int w = 0; w < count; ++w) {
    const double stiffness = 0.3 * std::pow(1000.0, 1.0 * w / count);
    all.push_back({static_cast<float>(stiffness), 2 + w % 12, 2 + w / 7 % 12});
  }
  return all;
}

// The products of two sines are the eigenvectors of L, so in them the system is diagonal.
double error_of(const World& world, const float* deflections) {
  double mode[side][side];
  double eigenvalue[side];
  for (int a = 0; a < side; ++a) {
    const double angle = std::numbers::pi * (a + 1) / (side + 1);
    eigenvalue[a] = 2 - 2 * std::cos(angle);
    for (int i = 0; i < side; ++i)
      mode[a][i] = std::sqrt(2.0 / (side + 1)) * std::sin(angle * (i + 1));
  }
  double exact[points] = {};
  for (int ab = 0; ab < points; ++ab) {
    const int a = ab % side;
    const int b = ab / side;
    const double weight = mode[a][world.load_x] * mode[b][world.load_y] /
                          (1 + world.stiffness * (eigenvalue[a] + eigenvalue[b]));
    for (int j = 0; j < points; ++j) exact[j] += weight * mode[a][j % side] * mode[b][j / side];
  }
  double worst = 0;
  for (int j = 0; j < points; ++j) {
    const double error = std::abs(deflections[j] - exact[j]);
    if (std::isnan(error)) return INFINITY;
    worst = std::max(worst, error);
  }
  return worst / *std::ranges::max_element(exact);
}

}  // namespace physics::worlds
