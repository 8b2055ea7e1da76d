// An elastic body of tetrahedra, which touches the ground and a sphere without friction. Each step
// of backward Euler finds the positions that minimize an energy, by Newton's method. Units are SI,
// and y is up.
#pragma once
#include <memory>
#include <vector>

#include "kernels/engine.hpp"
#include "kernels/matrix3.hpp"

namespace physics::soft_body {

using Vec = Vec3<double>;
using Mat3 = Matrix3<double>;

struct Tetrahedron {
  int node[4];
};

struct Triangle {
  int node[3];
};

struct Mesh {
  std::vector<Vec> positions;
  std::vector<Tetrahedron> tetrahedra;
  std::vector<Triangle> surface;
};

/// No node of a `block` shares a tetrahedron with more others than this.
inline constexpr int most_neighbours = 14;

/// Returns a block of cubes, each cut into six tetrahedra. Its nodes are numbered with z fastest
/// and x slowest.
Mesh block(int nx, int ny, int nz, double cell, Vec corner);

struct Model {
  double young = 1e5, poisson = 0.3, density = 1000;
  double dt = 0.01;
  double gravity = 9.81;
  int pinned = 0;  ///< This many of the first nodes never move.

  double ground = 0;      ///< Its height.
  Vec centre{};           ///< Of the sphere.
  double radius = 0;      ///< There is no sphere if it is 0.
  double reach = 2e-3;    ///< The distance at which the barrier begins.
  double barrier = 3000;  ///< Its stiffness at each contact.

  double tolerance = 1e-2;  ///< Newton's method ends when no velocity changes by more.
  int most_iterations = 200;
  double linear_tolerance = 1e-3;  ///< Of the residual, relative to the right-hand side.
  int most_passes = 20'000;
  bool exact_hessian = false;  ///< Otherwise each element's is made positive semidefinite.
};

struct Scene {
  Mesh mesh;
  Model model;
  int first_contacts = 64;  ///< The list of contacts starts with this much room, and grows.
};

/// Returns a soft slab, a metre and `size` cubes across, that falls onto a sphere on the ground.
Scene slab(int size);

/// The parts of a time step, as they are timed.
enum Stage : std::uint8_t { contacts, derivatives, assembly, solve, line_search, stages };

struct Statistics {
  std::int64_t iterations, passes;  ///< Of Newton's method, and of conjugate gradients.
  int regrowths;                    ///< The steps that were done again with a longer list.
  double milliseconds[stages];
};

/// The energy of the next time step at some positions, and its first two derivatives.
struct Linearization {
  struct Block {
    int row, column;
    Mat3 value;
  };

  double energy;
  std::vector<Vec> gradient;
  std::vector<Block> hessian;
};

class Simulation {
 public:
  virtual ~Simulation() = default;
  /// Throws if a solve does not converge or an element stays inside out. The body is then as it was
  /// before that step.
  virtual void advance(std::int64_t steps) = 0;
  [[nodiscard]] virtual std::vector<Vec> positions() = 0;
  /// Returns the force with which the obstacles push on the body.
  [[nodiscard]] virtual Vec support() = 0;
  [[nodiscard]] virtual Linearization linearize(const std::vector<Vec>& at) = 0;
  /// Returns the totals since the start.
  [[nodiscard]] virtual Statistics statistics() = 0;
};

/// Throws if the body starts inside an obstacle.
std::unique_ptr<Simulation> simulate(Device device, const Scene& scene);

}  // namespace physics::soft_body
