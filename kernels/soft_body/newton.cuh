// The bodies that begin and end a time step, and search along each of Newton's steps. The search
// starts from the longest step that keeps clear of the obstacles, and halves it until the energy
// falls.
#pragma once
#include "kernels/soft_body/body.cuh"

namespace physics::soft_body {

/// The energy is the sum of this over the elements and then the primitives.
struct Energy : Body {
  __host__ __device__ double operator()(int item) const {
    const double length = progress->length;
    if (item < tetrahedra())
      return elements(item).volume * material.energy(deformation(elements(item), length));
    const int i = item - tetrahedra();
    const double barrier = Barrier{model, contact(i, length).distance}.energy;
    if (i >= nodes()) return barrier;
    const Vec off = deviation(i, length);
    return barrier + masses(i) * (off.dot(off) / (2 * model.dt * model.dt) + model.gravity * off.y);
  }
};

struct BeginStep : Body {
  __host__ __device__ void operator()(int i) const {
    trial(i) = positions(i);
    if (i == 0) *progress = {Outcome::iterating, false, 0, 0, progress->inverted_steps, 0, 0, 0};
  }
};

/// Returns a share of Newton's step along all of which a primitive keeps a tenth of its distance.
/// Both obstacles are convex, so it can advance for as long as its corners stay beyond their
/// tangent plane. It then takes the tangent plane anew, which lets it roll around the sphere.
struct SafeLength : Body {
  __host__ __device__ double operator()(int primitive) const {
    double length = 0;
    Contact c = contact(primitive);
    const double kept = 0.1 * c.distance;
    for (int round = 0; round < 32 && length < 1 && c.distance > 2 * kept; ++round) {
      Vec point{};
      for (int a = 0; a < 3; ++a) point += at(c.node[a], length) * c.weight[a];
      double more = 1;
      for (const int i : c.node) {
        const double room = fmax(c.normal.dot(at(i, length) - point), 0.0) + c.distance - kept;
        const double approach = -c.normal.dot(newton_step(i));
        if (approach * more > room) more = room / approach;
      }
      length += more;
      c = contact(primitive, length);
    }
    return fmin(length, 1.0);
  }
};

struct VelocityChange : Body {
  __host__ __device__ double operator()(int i) const {
    return sqrt(newton_step(i).dot(newton_step(i))) / model.dt;
  }
};

struct BeginSearch : Body {
  __host__ __device__ void operator()() const {
    Progress& p = *progress;
    if (p.iterations++ == 0) p.energy = *trial_energy;
    p.passes += system.solved->passes;
    p.length = *least;
    p.halvings = 0;
    if (!system.solved->converged) conclude(Outcome::linear_solve_failed);
    if (*greatest < model.tolerance) conclude(Outcome::converged);
    if (p.iterations >= model.most_iterations) conclude(Outcome::too_many_iterations);
    p.is_searching = p.outcome == Outcome::iterating;
  }
};

/// Takes the length that was tried if the energy did not rise, and else halves it.
struct JudgeLength : Body {
  __host__ __device__ void operator()() const {
    Progress& p = *progress;
    if (*trial_energy <= p.energy + rounding) {
      p.energy = *trial_energy;
      p.is_searching = false;
      return;
    }
    p.length /= 2;
    if (++p.halvings < 40) return;
    p.is_searching = false;
    conclude(Outcome::no_descent);
  }
};

struct Move : Body {
  __host__ __device__ void operator()(int i) const { trial(i) = at(i, progress->length); }
};

struct VolumeRatio : Body {
  __host__ __device__ double operator()(int element) const {
    return deformation(elements(element)).determinant();
  }
};

struct CheckInversion : Body {
  __host__ __device__ void operator()() const {
    Progress& p = *progress;
    if (p.outcome != Outcome::converged) return;
    p.inverted_steps = *least > 0 ? 0 : p.inverted_steps + 1;
    if (p.inverted_steps >= most_inverted_steps) p.outcome = Outcome::inverted;
  }
};

/// Only a step that has converged changes the state, so that any other can be done again.
struct EndStep : Body {
  __host__ __device__ void operator()(int i) const {
    if (progress->outcome != Outcome::converged) return;
    velocities(i) = (trial(i) - positions(i)) * (1 / model.dt);
    positions(i) = trial(i);
  }
};

struct IsIterating : Body {
  __host__ __device__ bool operator()() const { return progress->outcome == Outcome::iterating; }
};

struct IsSearching : Body {
  __host__ __device__ bool operator()() const { return progress->is_searching; }
};

struct Clearance : Body {
  __host__ __device__ double operator()(int primitive) const { return contact(primitive).distance; }
};

struct Push : Body {
  __host__ __device__ Vec operator()(int primitive) const {
    const Contact c = contact(primitive);
    return c.normal * -Barrier{model, c.distance}.slope;
  }
};

}  // namespace physics::soft_body
