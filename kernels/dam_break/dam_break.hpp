// A column of water collapses in a tank: 2-D weakly compressible SPH with free-slip walls.
// Lengths are in column widths a. The column is 2a high, and time is T = t sqrt(2 g / a).
#pragma once
#include <memory>
#include <vector>

#include "kernels/engine.hpp"

namespace physics::dam_break {

constexpr float tank_width = 5.5F;

struct Settings {
  int across = 100;      ///< Particles across the column; there are twice as many rows.
  float courant = 0.4F;  ///< The time step, in smoothing lengths over the fastest signal's speed.
};

struct alignas(16) Particle {
  float x, y, vx, vy;
};

struct Frame {
  double front;        ///< From the back wall.
  std::int64_t steps;  ///< Since the start.
};

class Simulation {
 public:
  virtual ~Simulation() = default;
  /// Throws if the flow became unstable.
  virtual Frame advance_to(double time) = 0;
  [[nodiscard]] virtual std::vector<Particle> particles() = 0;
  /// Returns each particle's density, over that at rest.
  [[nodiscard]] virtual std::vector<float> densities() = 0;
};

std::unique_ptr<Simulation> simulate(Device device, Settings settings);

struct Measurement {
  double time, front;
};

/// J. C. Martin, W. J. Moyce (1952), Phil. Trans. R. Soc. Lond. A 244(882), 312-324, Table 2, for
/// a = 2.25 in; from public transcriptions. A column that is released instantly runs ahead of it.
constexpr Measurement martin_moyce[] = {{0.41, 1.11}, {0.84, 1.22}, {1.19, 1.44}, {1.43, 1.67},
                                        {1.63, 1.89}, {1.83, 2.11}, {1.98, 2.33}, {2.20, 2.56},
                                        {2.32, 2.78}, {2.51, 3.00}, {2.65, 3.22}, {2.83, 3.44},
                                        {2.98, 3.67}, {3.11, 3.89}, {3.33, 4.11}};

}  // namespace physics::dam_break
