// A Lennard-Jones liquid in a periodic cube, which melts from a face-centred lattice. It is in
// reduced units, with the parameters of the benchmark of LAMMPS and the potential shifted to zero
// at the cutoff.
#pragma once
#include <memory>
#include <vector>

#include "kernels/engine.hpp"
#include "kernels/vec3.hpp"

namespace physics::molecules {

inline constexpr double density = 0.8442;
inline constexpr float cutoff = 2.5F;
inline constexpr float time_step = 0.005F;

struct Settings {
  int cubes =
      20;  ///< The cubes of the lattice along a side, each of which has four atoms. At least 4.
  double temperature = 1.44;
  int most_neighbours = 128;  ///< The room in each atom's list.

  [[nodiscard]] int atoms() const { return 4 * cubes * cubes * cubes; }
  [[nodiscard]] double side() const;
};

/// Returns the places of the atoms at the start.
std::vector<Vec3<double>> lattice(const Settings& settings);
/// Returns the potential energy of one atom there, by a direct sum over all the others.
double lattice_energy(const Settings& settings);

/// Means over the atoms.
struct Means {
  double kinetic, potential;
  Vec3<double> momentum;
};

class Simulation {
 public:
  virtual ~Simulation() = default;
  /// Takes some time steps as one replay, and waits for them. Throws if an atom's list overflowed.
  virtual void advance(std::int64_t steps) = 0;
  [[nodiscard]] virtual Means means() = 0;
  /// Returns how often the lists have been made.
  [[nodiscard]] virtual int rebuilds() = 0;
  /// Returns the radial distribution function in `bins` steps up to `reach`, which must be at most
  /// half a side.
  [[nodiscard]] virtual std::vector<double> radial_distribution(float reach, int bins) = 0;
};

std::unique_ptr<Simulation> simulate(Device device, const Settings& settings);

}  // namespace physics::molecules
