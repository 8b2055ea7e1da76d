// The maths of one body, for the CPU and the GPU.
#pragma once
#include <cmath>
#include <muda_like/muda_like.cuh>

#include "kernels/nbody/nbody.hpp"

namespace physics::nbody {

using muda_like::View;

template <class Real>
__host__ __device__ Real inverse_root(Real x) {
#ifdef __CUDA_ARCH__
  if constexpr (std::same_as<Real, float>) {
    float root = 0;  // rsqrtf spends three more instructions on denormals, which cannot occur here.
    asm("rsqrt.approx.ftz.f32 %0, %1;" : "=f"(root) : "f"(x));
    return root;
  } else {
    return rsqrt(x);
  }
#else
  return 1 / std::sqrt(x);
#endif
}

/// Never quite zero, so that a body's pull on itself is 0 with no branch.
template <class Real>
Real squared_softening(const Settings& settings) {
  return static_cast<Real>(std::max(settings.softening * settings.softening, 1e-20));
}

template <class Real>
__host__ __device__ void add_pull(Vec3<Real>& sum, Vec3<Real> at, Body<Real> other,
                                  Real softening2) {
  const Vec3<Real> d = other.at - at;
  const Real inverse = inverse_root(d.z * d.z + (d.y * d.y + (d.x * d.x + softening2)));
  sum += d * (inverse * inverse * (inverse * other.mass));
}

template <class Real>
struct Motion {
  __host__ __device__ void kick(int i, Vec3<Real> pull) const { velocities(i) += pull * dt; }
  __host__ __device__ void drift(int i) const { bodies(i).at += velocities(i) * dt; }

  __host__ __device__ void kick_by_all(int i) const {
    Vec3<Real> pull{};
    for (int j = 0; j < count(); ++j) add_pull(pull, bodies(i).at, bodies(j), softening2);
    kick(i, pull);
  }

  [[nodiscard]] __host__ __device__ double kinetic(int i) const {
    return 0.5 * bodies(i).mass * velocities(i).dot(velocities(i));
  }

  /// The potential energy is the sum of this over `samples()`. The first half of the samples are
  /// the first bodies, where scenes put their heavy ones; the others each stand for an equal share.
  [[nodiscard]] __host__ __device__ double potential(int sample) const {
    const int half = samples() / 2;
    const double share =
        sample < half ? 1 : static_cast<double>(count() - half) / (samples() - half);
    const int i = half + static_cast<int>((sample - half) * share);
    double sum = 0;
    for (int j = 0; j < count(); ++j) {
      const Vec3<Real> d = bodies(j).at - bodies(i).at;
      if (j != i) sum += bodies(j).mass * inverse_root(d.dot(d) + softening2);
    }
    return -0.5 * bodies(i).mass * sum * share;
  }

  [[nodiscard]] __host__ __device__ int count() const { return static_cast<int>(bodies.size()); }
  [[nodiscard]] __host__ __device__ int samples() const {
    return count() < 131'072 ? count() : 131'072;
  }

  View<Body<Real>> bodies;
  View<Vec3<Real>> velocities;
  Real dt, softening2;
};

}  // namespace physics::nbody
