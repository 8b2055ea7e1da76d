// The state of a body as views, and what follows from it. The bodies of the steps derive from
// `Body`, and are in assembly.cuh and newton.cuh.
#pragma once
#include "kernels/soft_body/contact.cuh"
#include "kernels/soft_body/linear_system.cuh"
#include "kernels/soft_body/neo_hookean.cuh"

namespace physics::soft_body {

struct Element {
  Tetrahedron corners;
  Mat3 rest_inverse;  ///< Its rows are the gradients of the last three shape functions.
  double volume;
};

enum class Outcome : std::uint8_t {
  iterating,
  converged,
  overflowed,
  linear_solve_failed,
  no_descent,
  too_many_iterations,
  inverted
};

/// An element that is inside out for this many steps in a row is taken to be past recovery.
inline constexpr int most_inverted_steps = 10;

struct Progress {
  Outcome outcome;
  bool is_searching;
  int iterations, halvings, inverted_steps;
  std::int64_t passes;
  double energy;  ///< At the positions that Newton's method has reached.
  double length;  ///< The share of Newton's step that the line search is trying.
};

/// What the number of contacts decides the size of.
struct Triplets {
  muda_like::AppendView<unsigned> found;  ///< The primitives that are within the barrier's reach.
  View<unsigned> contacts;                ///< The same in ascending order.
  View<Entry> entries;
  View<std::uint64_t> keys, sorted_keys;
  View<int> ids, order, starts;
};

/// A primitive is a node, numbered as it is, or else a triangle of the surface.
struct Body {
  [[nodiscard]] __host__ __device__ int nodes() const { return static_cast<int>(masses.size()); }
  [[nodiscard]] __host__ __device__ int tetrahedra() const {
    return static_cast<int>(elements.size());
  }
  [[nodiscard]] __host__ __device__ int primitives() const {
    return nodes() + (model.radius > 0 ? static_cast<int>(surface.size()) : 0);
  }
  /// Returns the number of triplets that come before those of the contacts.
  [[nodiscard]] __host__ __device__ int fixed_triplets() const {
    return 16 * tetrahedra() + nodes();
  }

  [[nodiscard]] __host__ __device__ Vec newton_step(int i) const {
    return LinearSystem::at(system.solution, i);
  }

  /// Returns a node's position, after `length` of Newton's step.
  [[nodiscard]] __host__ __device__ Vec at(int i, double length = 0) const {
    return length == 0 ? trial(i) : trial(i) + newton_step(i) * length;
  }

  [[nodiscard]] __host__ __device__ Mat3 deformation(const Element& e, double length = 0) const {
    const auto edge = [&](int a) {
      return at(e.corners.node[a], length) - at(e.corners.node[0], length);
    };
    return Mat3::of_rows(edge(1), edge(2), edge(3)).transposed() * e.rest_inverse;
  }

  [[nodiscard]] __host__ __device__ Contact contact(int primitive, double length = 0) const {
    if (primitive < nodes()) return ground_contact(model, primitive, at(primitive, length));
    const Triangle triangle = surface(primitive - nodes());
    const auto corner = [&](int a) { return at(triangle.node[a], length) - model.centre; };
    return sphere_contact(model, triangle, {corner(0), corner(1), corner(2)});
  }

  /// Returns how far a node is from where it would drift to with no force on it.
  [[nodiscard]] __host__ __device__ Vec deviation(int i, double length = 0) const {
    return at(i, length) - positions(i) - velocities(i) * model.dt;
  }

  __host__ __device__ void put(int triplet, int row, int column, const Entry& entry) const {
    triplets.keys(triplet) = static_cast<std::uint64_t>(row) * nodes() + column;
    triplets.entries(triplet) = entry;
  }

  /// Ends Newton's method, unless something else has.
  __host__ __device__ void conclude(Outcome outcome) const {
    if (progress->outcome == Outcome::iterating) progress->outcome = outcome;
  }

  Model model;
  Material material;
  double rounding;  ///< A change of the energy that rounding alone can cause.
  View<const Element> elements;
  View<const Triangle> surface;
  View<const double> masses;
  View<Vec> positions, velocities;  ///< At the start of the time step.
  View<Vec> trial;                  ///< The positions that Newton's method has reached.
  Triplets triplets;
  LinearSystem system;
  View<int, 0> triplet_count, block_count;
  View<double, 0> trial_energy, least, greatest;
  View<Vec, 0> force;
  View<Progress, 0> progress;
};

}  // namespace physics::soft_body
