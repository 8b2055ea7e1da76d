// The bodies of one time step of the moving-least-squares material point method, for the CPU and
// the GPU.
//
// Particles give their mass and momentum to the 27 nodes round them, the nodes feel gravity and the
// walls, and the particles take their new velocities back. Both materials are Hencky's, whose
// stress is linear in the logarithm of the stretch. Sand keeps that stress inside the cone of
// Drucker and Prager, and bears no tension. Masses are in units of a particle of density 1,000.
#pragma once
#include <cuda/std/array>
#include <muda_like/particles.cuh>

#include "kernels/matrix3.hpp"
#include "kernels/mpm/mpm.hpp"

namespace physics::mpm {

using namespace muda_like;
using Mat = Matrix3<float>;

struct Particle : Grain {
  Mat strain;  ///< The elastic deformation times its transpose.
  Mat affine;  ///< What its momentum gains for each metre from it, by its spin and its stress.
};

/// A material, as the time step needs it.
struct Law {
  /// Moves the logarithms of the stretches back to what the material can bear.
  [[nodiscard]] __host__ __device__ Vec yielded(Vec e) const {
    const float swell = e.x + e.y + e.z;
    if (cone == 0) return e;
    if (swell >= 0) return {};
    const Vec shear = e - Vec{1, 1, 1} * (swell / 3);
    const float size = sqrtf(shear.dot(shear));
    return size > -cone * swell ? e - shear * (1 + cone * swell / size) : e;
  }

  float mass, mu, lambda;
  float cone;  ///< The most shear strain for each unit of compression, or 0 if there is no limit.
};

/// The nodes round a point, with their quadratic B-spline weights.
struct Stencil {
  __host__ __device__ Stencil(Vec at, int cells) {
    for (int a = 0; a < 3; ++a) {
      const float position = at[a] * static_cast<float>(cells);
      first[a] = static_cast<int>(position - 0.5F);
      const float t = offset[a] = position - static_cast<float>(first[a]);
      weights[0][a] = (1.5F - t) * (1.5F - t) / 2;
      weights[1][a] = 0.75F - (t - 1) * (t - 1);
      weights[2][a] = (t - 0.5F) * (t - 0.5F) / 2;
    }
  }

  /// Calls `use(node, weight, way)` for each node of `grid`, where `way` leads to it in cells.
  template <class Node>
  __host__ __device__ __forceinline__ void for_each(View<Node, 3> grid, const auto& use) const {
    [&]<int... k>(std::integer_sequence<int, k...>) {
      (use(grid(first[0] + k % 3, first[1] + k / 3 % 3, first[2] + k / 9),
           weights[k % 3][0] * weights[k / 3 % 3][1] * weights[k / 9][2],
           // NOLINTNEXTLINE(bugprone-integer-division)
           Vec{k % 3 - offset[0], k / 3 % 3 - offset[1], k / 9 - offset[2]}),
       ...);
    }(std::make_integer_sequence<int, 27>{});
  }

  int first[3];
  float offset[3], weights[3][3];
};

/// A node's momentum and mass while they are being added, in floating or in fixed point.
template <class Number>
struct alignas(4 * sizeof(Number)) Sums {
  Number x, y, z, w;
};

template <class Number>
struct World {
  [[nodiscard]] __host__ __device__ Law law_of(const Grain& grain) const {
    return grain.material == 0 ? laws[0] : laws[1];
  }

  View<Particle> particles;
  View<Sums<Number>, 3> sums;
  View<float4, 3> velocities;
  View<int, 0> is_unstable;
  Law laws[2];
  int cells;
  float dt, gravity;
};

template <class Number>
struct ToGrid : World<Number> {
  __host__ __device__ void operator()(int i) const {
    const Particle p = this->particles(i);
    const float mass = this->law_of(p).mass;
    const Mat per_cell_width = p.affine * (1.F / static_cast<float>(this->cells));
    Stencil{p.at, this->cells}.for_each(this->sums, [&](Sums<Number>& node, float weight, Vec way) {
      const Vec momentum = (p.velocity * mass + per_cell_width * way) * weight;
      scatter_add<Number>(node, {momentum.x, momentum.y, momentum.z, mass * weight});
    });
  }
};

/// Finds a node's velocity and clears its sums. It gives the node's mass and the impulse that it
/// got.
template <class Number>
struct UpdateNode : World<Number> {
  __host__ __device__ cuda::std::array<double, 4> operator()(int x, int y, int z) const {
    constexpr float friction = 0.7F;
    const Sums<Number> sum = this->sums(x, y, z);
    const auto mass = static_cast<float>(sum.w);
    if (mass == 0) return {};
    const Vec old =
        Vec{static_cast<float>(sum.x), static_cast<float>(sum.y), static_cast<float>(sum.z)} *
        (1 / mass);
    Vec v = old - Vec{0, this->gravity * this->dt, 0};
    if (y <= margin && v.y < 0)
      v = Vec{v.x, 0, v.z} * fmaxf(1 + friction * v.y / (hypotf(v.x, v.z) + 1e-9F), 0);
    const auto inside = [&](int node, float speed) {
      return (node <= margin && speed < 0) || (node >= this->cells - margin && speed > 0) ? 0
                                                                                          : speed;
    };
    v = {inside(x, v.x), inside(y, v.y), inside(z, v.z)};
    this->sums(x, y, z) = {};
    this->velocities(x, y, z) = {v.x, v.y, v.z, 0};
    const Vec impulse = (v - old) * mass;
    return {impulse.x, impulse.y, impulse.z, mass};
  }
};

template <class Number>
struct FromGrid : World<Number> {
  __host__ __device__ void operator()(int i) const {
    Particle p = this->particles(i);
    const auto per_metre = static_cast<float>(this->cells);
    const float lapse = this->dt;
    Vec v{};
    Mat gradient{};
    Stencil{p.at, this->cells}.for_each(this->velocities, [&](float4 node, float weight, Vec way) {
      const Vec share = Vec{node.x, node.y, node.z} * weight;
      v += share;
      gradient = gradient + Mat::outer(share, way);
    });
    gradient = gradient * (4 * per_metre);
    const Mat step = Mat::diagonal({1, 1, 1}) + gradient * lapse;
    Mat squares = step * p.strain * step.transposed();
    const Mat axes = diagonalize(squares);
    const Law law = this->law_of(p);
    const Vec e = law.yielded(
        Vec{logf(squares.at[0][0]), logf(squares.at[1][1]), logf(squares.at[2][2])} * 0.5F);
    const auto along_axes = [&](Vec values) {
      return axes * Mat::diagonal(values) * axes.transposed();
    };
    const Mat stress =
        along_axes(e * (2 * law.mu) + Vec{1, 1, 1} * (law.lambda * (e.x + e.y + e.z)));
    if (law.cone != 0) p.strain = along_axes({expf(2 * e.x), expf(2 * e.y), expf(2 * e.z)});
    if (law.cone == 0) p.strain = step * p.strain * step.transposed();
    p.affine = gradient * law.mass + stress * (-4 * lapse * per_metre * per_metre / 1000);
    p.velocity = v;
    const auto inside = [&](float x) { return fminf(fmaxf(x, 1 / per_metre), 1 - 2 / per_metre); };
    p.at = {inside(p.at.x + v.x * lapse), inside(p.at.y + v.y * lapse),
            inside(p.at.z + v.z * lapse)};
    // A particle that crosses a cell in one step, or is not a number, stays as it was.
    if (sqrtf(v.dot(v)) * lapse * per_metre < 1 && e.dot(e) < 100) {
      this->particles(i) = p;
    } else {
      atomic_exchange(*this->is_unstable, 1);
    }
  }
};

}  // namespace physics::mpm
