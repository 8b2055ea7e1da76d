// A mass-spring cloth, advanced by backward Euler with one linearization a step.
#pragma once
#include <memory>
#include <vector>

#include "kernels/engine.hpp"
#include "kernels/vec3.hpp"

namespace physics::cloth {

using Vec = Vec3<double>;

/// A grid of equal masses, x fastest, in SI units with y up. Springs join neighbours along rows
/// and columns (stretch), diagonally (shear) and two apart (bend).
struct Model {
  int width, height;
  double spacing, mass;
  double stretch, shear = 0, bend = 0;  ///< Stiffnesses.
  double dt;
  double gravity = 9.81;
  double drag = 0;           ///< Per second.
  int pinned = 0;            ///< This many of the first masses never move.
  double sphere_radius = 0;  ///< Around the origin.
  double tolerance = 1e-6;   ///< Of the residual, relative to the right-hand side.
  int most_iterations = 1000;
};

struct Scene {
  Model model;
  std::vector<Vec> positions;
};

/// A square of 2 m and 1 kg, flat above a sphere.
Scene drape(int size);

class Simulation {
 public:
  virtual ~Simulation() = default;
  /// Gives the conjugate-gradient iterations that the steps took. Throws if one did not converge.
  virtual std::int64_t advance(std::int64_t steps) = 0;
  [[nodiscard]] virtual std::vector<Vec> positions() = 0;
};

std::unique_ptr<Simulation> simulate(Device device, const Scene& scene,
                                     Engine engine = Engine::fastest);

}  // namespace physics::cloth
