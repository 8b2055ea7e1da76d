// Gravitating bodies with G = 1, advanced by symplectic Euler.
#pragma once
#include <memory>
#include <vector>

#include "kernels/engine.hpp"
#include "kernels/vec3.hpp"

namespace physics::nbody {

template <class Real>
struct alignas(4 * sizeof(Real)) Body {
  Vec3<Real> at;
  Real mass;
};

template <class Real>
struct System {
  std::vector<Body<Real>> bodies;
  std::vector<Vec3<Real>> velocities;
};

enum class Method : std::uint8_t { direct, tree };

struct Settings {
  double dt = 0.01;
  double softening = 0;
  Method method = Method::direct;
  double opening_angle = 0.5;  ///< At most 1, or a body could be pulled by its own cell.
  Engine engine = Engine::fastest;
};

template <class Real>
class Simulation {
 public:
  virtual ~Simulation() = default;
  /// Returns when the steps are done.
  virtual void advance(std::int64_t steps) = 0;
  [[nodiscard]] virtual System<Real> state() = 0;
  /// Exact up to 131,072 bodies; beyond, the potential is sampled at that many.
  [[nodiscard]] virtual double energy() = 0;
};

template <class Real>
std::unique_ptr<Simulation<Real>> simulate(Device device, const System<Real>& system,
                                           Settings settings);

}  // namespace physics::nbody
