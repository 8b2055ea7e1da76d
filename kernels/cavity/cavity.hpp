// The lid-driven square cavity, by lattice Boltzmann (D2Q9).
#pragma once
#include <vector_types.h>

#include <memory>
#include <vector>

#include "kernels/engine.hpp"

namespace physics::cavity {

constexpr float lid_speed = 0.1F;  ///< In cells a step.

struct Settings {
  int size = 256;  ///< Cells along a wall.
  double reynolds = 1000;
  Engine engine = Engine::fastest;

  /// Steps in which the flow settles.
  [[nodiscard]] std::int64_t steps_to_settle() const {
    return static_cast<std::int64_t>((15 + reynolds / 10) * size / lid_speed) / 2 * 2;
  }
};

/// Velocities over the lid's, at cell centres, with x fastest. The lid is at y = 1.
struct Flow {
  /// Interpolated, for x and y in the unit square.
  [[nodiscard]] float2 at(double x, double y) const;

  int size;
  std::vector<float2> cells;
};

class Simulation {
 public:
  virtual ~Simulation() = default;
  /// Returns when an even number of steps is done.
  virtual void advance(std::int64_t steps) = 0;
  [[nodiscard]] virtual Flow flow() = 0;
};

std::unique_ptr<Simulation> simulate(Device device, Settings settings);

/// The largest difference on the two centrelines from a published table.
struct Deviation {
  const char* source;
  double error, tolerance;
};

/// There are tables for Reynolds numbers of 100 and 1,000.
std::vector<Deviation> deviations(const Flow& flow, double reynolds);

}  // namespace physics::cavity
