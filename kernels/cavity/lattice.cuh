// The maths of one cell, for the CPU and the GPU.
#pragma once
#include <muda_like/muda_like.cuh>

#include "kernels/cavity/cavity.hpp"

namespace physics::cavity {

/// Direction q is (q % 3 - 1, q / 3 - 1), so its opposite is 8 - q. A population is stored less
/// its value at rest, which keeps the digits of a float for the flow.
using Populations = muda_like::View<float, 3>;

__host__ __device__ constexpr float weight(int q) {
  return q == 4 ? 4.F / 9 : q % 2 == 1 ? 1.F / 9 : 1.F / 36;
}

__host__ __device__ inline float2 momentum(const float (&f)[9]) {
  return {f[2] + f[5] + f[8] - f[0] - f[3] - f[6], f[6] + f[7] + f[8] - f[0] - f[1] - f[2]};
}

/// Pulls in a cell's populations, with walls halfway between cells, and relaxes them towards the
/// incompressible equilibrium: 36 bytes read and 36 written.
struct Update {
  __host__ __device__ void operator()(int x, int y) const {
    const auto n = static_cast<unsigned>(from.extent()[0]);
    float f[9];
    float density = 0;
    for (int q = 0; q < 9; ++q) {
      const int sx = x - (q % 3 - 1);
      const int sy = y - (q / 3 - 1);
      const bool inside = static_cast<unsigned>(sx) < n && static_cast<unsigned>(sy) < n;
      f[q] = *(inside ? &from(sx, sy, q) : &from(x, y, 8 - q));
    }
    if (y + 1U == n) {
      f[0] -= 6 * weight(0) * lid_speed;
      f[2] += 6 * weight(2) * lid_speed;
    }
    for (const float population : f) density += population;
    const float2 u = momentum(f);
    const float base = density - 1.5F * (u.x * u.x + u.y * u.y);
    for (int q = 0; q < 9; ++q) {
      const int cy = q / 3 - 1;
      const float along = static_cast<float>(q % 3 - 1) * u.x + static_cast<float>(cy) * u.y;
      to(x, y, q) = f[q] + rate * (weight(q) * (base + along * (3 + 4.5F * along)) - f[q]);
    }
  }

  Populations from, to;
  float rate;
};

inline float relaxation_rate(const Settings& settings) {
  return static_cast<float>(1 / (0.5 + 3.0 * lid_speed * settings.size / settings.reynolds));
}

__host__ __device__ inline float2 velocity(Populations cells, int x, int y) {
  float f[9];
  for (int q = 0; q < 9; ++q) f[q] = cells(x, y, q) / lid_speed;
  return momentum(f);
}

}  // namespace physics::cavity
