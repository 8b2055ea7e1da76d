// The material point method in three dimensions, with an elastic solid and sand. It is in SI units
// with y up, inside a cube of one metre whose floor has friction.
#pragma once
#include <memory>
#include <vector>

#include "kernels/engine.hpp"
#include "kernels/vec3.hpp"

namespace physics::mpm {

using Vec = Vec3<float>;

/// The cells between the grid's edge and the walls.
inline constexpr int margin = 3;

struct Material {
  float density, young, poisson;
  float friction_angle = 0;  ///< In degrees. It is 0 for an elastic solid, which never yields.
};

struct Grain {
  Vec at, velocity;
  int material;  ///< It is 0 or 1.
  int paint;     ///< It is for pictures only.
};

struct Scene {
  /// Returns a time step in which sound crosses less than half a cell.
  [[nodiscard]] float time_step() const;

  int cells;  ///< Along an edge of the cube.
  float gravity;
  Material materials[2];
  std::vector<Grain> grains;
};

/// Returns an elastic ring that is thrown through a tower of sand.
Scene ring_and_tower(int cells);

/// A free elastic bar along x, which starts in its lowest mode.
struct Bar {
  explicit Bar(int cells);
  /// Returns the velocity of that mode.
  [[nodiscard]] double amplitude(const std::vector<Grain>& grains) const;

  Scene scene;
  double length, period;  ///< The period is that of the closed form.
};

/// Sums over all the material.
struct Balance {
  double mass, mass_on_grid;  ///< The second is that of the last time step.
  Vec3<double> momentum;
  Vec3<double> impulse;  ///< What gravity and the walls have given since the start.
};

class Simulation {
 public:
  virtual ~Simulation() = default;
  /// Takes some time steps and waits for them. Throws if the motion became unstable.
  virtual void advance(std::int64_t steps) = 0;
  [[nodiscard]] virtual std::vector<Grain> grains() = 0;
  [[nodiscard]] virtual Balance balance() = 0;
};

/// If it is `reproducible`, the grid adds in fixed point, and every run on one side gives the same
/// bits.
std::unique_ptr<Simulation> simulate(Device device, const Scene& scene, bool reproducible);

/// Returns the period of a bar, from the first and third times at which it is at rest.
double measured_period(Device device, const Bar& bar, bool reproducible);

}  // namespace physics::mpm
