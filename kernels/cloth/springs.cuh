// The maths of one mass, for the CPU and the GPU.
//
// The new velocities solve A v' = m v + dt f, where A = m (1 + dt drag) + dt^2 H and H is the
// springs' stiffness matrix less its negative part. A is never stored.
#pragma once
#include <cmath>
#include <muda_like/muda_like.cuh>

#include "kernels/cloth/cloth.hpp"

namespace physics::cloth {

using muda_like::View;

/// Squared norms under the preconditioner.
struct Norms {
  __host__ __device__ Norms operator+(Norms o) const {
    return {residual + o.residual, right + o.right};
  }

  double residual, right;
};

/// The scalars of conjugate gradients.
struct Search {
  /// Ends an iteration that has left this squared norm.
  __host__ __device__ void reach(double next) { *this = {goal, next, next / left, iterations + 1}; }

  double goal, left;
  double kept;  ///< The share of the old direction in the next.
  int iterations;
};

struct Progress {
  std::int64_t iterations, failures;
};

/// The vectors of the solver, as the rows of one view.
enum Row : std::uint8_t {
  position,
  velocity,
  residual,
  direction,
  product,
  inverse_diagonal,
  rows
};

/// A spring along `axis`, or the sphere's contact: `along` stiff that way and `across` otherwise.
struct Spring {
  [[nodiscard]] __host__ __device__ Vec times(Vec v) const {
    return v * across + axis * ((along - across) * axis.dot(v));
  }
  [[nodiscard]] __host__ __device__ Vec diagonal() const {
    return Vec{across, across, across} + axis * axis * (along - across);
  }

  Vec axis;
  double tension, along, across;
};

struct Solver {
  [[nodiscard]] __host__ __device__ int count() const { return model.width * model.height; }

  /// Calls `visit(spring, j)` for each spring of mass `i`; `j` is negative for the sphere.
  template <class Visit>
  __host__ __device__ void each_spring(int i, Visit visit) const {
    const int column = i % model.width;
    const int row = i / model.width;
    const Vec here = v(i, position);
    const auto join = [&](int dx, int dy, double length, double stiffness) {
      if (stiffness == 0 || column + dx < 0 || column + dx >= model.width || row + dy < 0 ||
          row + dy >= model.height) {
        return;
      }
      const int j = i + dx + dy * model.width;
      const Vec d = v(j, position) - here;
      const double inverse = rsqrt(d.dot(d));
      const double strain = 1 - length * model.spacing * inverse;
      visit(Spring{d * inverse, stiffness * strain * d.dot(d) * inverse, stiffness,
                   stiffness * fmax(strain, 0.0)},
            j);
    };
    for (int turn = 0, dx = 1, dy = 0; turn < 4; ++turn) {
      join(dx, dy, 1, model.stretch);
      join(dx - dy, dx + dy, M_SQRT2, model.shear);
      join(2 * dx, 2 * dy, 2, model.bend);
      const int old = dx;
      dx = -dy;
      dy = old;
    }
    // A stiff penalty pushes out of the sphere; its stiffness across acts as friction.
    if (here.dot(here) >= model.sphere_radius * model.sphere_radius) return;
    const double distance = sqrt(here.dot(here));
    const double stiffness = 2e4 * model.mass;
    visit(Spring{here * (1 / distance), stiffness * (model.sphere_radius - distance), stiffness,
                 stiffness},
          -1);
  }

  [[nodiscard]] __host__ __device__ double inertia() const {
    return model.mass * (1 + model.dt * model.drag);
  }

  /// Row `i` of A times a vector.
  [[nodiscard]] __host__ __device__ Vec apply(int i, Row vector) const {
    Vec sum{};
    const Vec own = v(i, vector);
    each_spring(i,
                [&](const Spring& s, int j) { sum += s.times(j < 0 ? own : own - v(j, vector)); });
    return own * inertia() + sum * (model.dt * model.dt);
  }

  /// Starts from the old velocities. A pinned mass gets a preconditioner of zero.
  [[nodiscard]] __host__ __device__ Norms start(int i) const {
    Vec force{0, -model.gravity * model.mass, 0};
    Vec diagonal{};
    each_spring(i, [&](const Spring& s, int /*j*/) {
      force += s.axis * s.tension;
      diagonal += s.diagonal();
    });
    diagonal = Vec{1, 1, 1} * inertia() + diagonal * (model.dt * model.dt);
    const Vec scale =
        i < model.pinned ? Vec{} : Vec{1 / diagonal.x, 1 / diagonal.y, 1 / diagonal.z};
    const Vec right = v(i, velocity) * model.mass + force * model.dt;
    const Vec left = right - apply(i, velocity);
    v(i, inverse_diagonal) = scale;
    v(i, residual) = left;
    return {left.dot(left * scale), right.dot(right * scale)};
  }

  [[nodiscard]] __host__ __device__ double multiply(int i) const {
    return (v(i, product) = apply(i, direction)).dot(v(i, direction));
  }

  [[nodiscard]] __host__ __device__ double descend(int i, double length) const {
    const Vec left = v(i, residual) - v(i, product) * length;
    const double norm = left.dot(left * v(i, inverse_diagonal));
    v(i, velocity) += v(i, direction) * length;
    v(i, residual) = left;
    return norm;
  }

  [[nodiscard]] __host__ __device__ Search search_from(Norms norms) const {
    return {fmax(norms.right, norms.residual) * model.tolerance * model.tolerance, norms.residual,
            0, 0};
  }
  [[nodiscard]] __host__ __device__ bool goes_on(const Search& search) const {
    return search.left > search.goal && search.iterations < model.most_iterations;
  }

  __host__ __device__ void turn(int i, const Search& search) const {
    v(i, direction) = v(i, residual) * v(i, inverse_diagonal) + v(i, direction) * search.kept;
  }

  __host__ __device__ void move(int i, const Search& search) const {
    v(i, position) += v(i, velocity) * model.dt;
    if (i != 0) return;
    progress->iterations += search.iterations;
    progress->failures += search.left <= search.goal ? 0 : 1;
  }

  /// Takes one time step, whose new velocities it finds by preconditioned conjugate gradients.
  __host__ __device__ void operator()(auto& team) const {
    const int n = count();
    Search search = search_from(team.sum(n, [&](int i) { return start(i); }));
    while (goes_on(search)) {
      team.for_each(n, [&](int i) { turn(i, search); });
      const double length = search.left / team.sum(n, [&](int i) { return multiply(i); });
      search.reach(team.sum(n, [&](int i) { return descend(i, length); }));
    }
    team.for_each(n, [&](int i) { move(i, search); });
  }

  __host__ __device__ Vec& v(int i, Row row) const { return vectors(i, int{row}); }

  Model model;
  View<Vec, 2> vectors;
  View<Progress, 0> progress;
};

}  // namespace physics::cloth
