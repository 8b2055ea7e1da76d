// Thousands of small independent systems. Each world is a square membrane on an elastic bed, held
// at its edges and pressed at one point. Its deflection u solves (I + stiffness L) u = load, where
// L is the five-point Laplacian.
#pragma once
#include <vector>

#include "kernels/engine.hpp"

namespace physics::worlds {

inline constexpr int side = 16;
inline constexpr int points = side * side;

struct World {
  float stiffness;
  int load_x, load_y;
};

/// Returns worlds whose stiffness rises from 0.3 to 300, each with its load somewhere else.
std::vector<World> assortment(int count);

struct Solution {
  std::vector<float> deflections;  ///< Each world has `points` of them, with x fastest.
  std::vector<int> passes;         ///< The passes of conjugate gradients that each world took.
};

/// Throws if a world does not converge.
Solution solve(Device device, const std::vector<World>& worlds);

/// Returns the largest difference of one world's deflections from the exact sine series, as a share
/// of its largest deflection.
double error_of(const World& world, const float* deflections);

}  // namespace physics::worlds
