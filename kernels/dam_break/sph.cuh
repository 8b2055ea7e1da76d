// The maths of one particle, for the CPU and the GPU. The density at rest is 1.
#pragma once
#include <cmath>
#include <muda_like/particles.cuh>

#include "kernels/dam_break/dam_break.hpp"

namespace physics::dam_break {

using muda_like::View;

constexpr float gravity = 0.5F;  // Makes time equal to T.
constexpr float sound = 14;      // Ten times the speed of a fall from the top.
constexpr float viscosity = 0.1F;
constexpr float diffusion = 0.1F;
constexpr float smoothing =
    1.3F;  // The smoothing length, in spacings. The kernel reaches twice as far.

struct Clock {
  double now;
  float dt;
  std::int64_t steps;
};

/// A time step goes from `state` to `kicked`, and back to `state` in the order of the cells. So
/// particles that are near each other stay near in memory.
struct Fluid {
  __host__ __device__ void place(int i, int across) const {
    const int row = i / across;
    state(i) = {(static_cast<float>(i % across) + 0.5F) * spacing,
                (static_cast<float>(row) + 0.5F) * spacing, 0, 0};
    density(i) = 1;
  }

  /// The longest stable step for a particle, or 0 if it has gone wrong.
  [[nodiscard]] __host__ __device__ float stable_step(int i) const {
    const float speed = hypotf(state(i).vx, state(i).vy);
    return speed < sound && fabsf(density(i) - 1) < 0.5F ? courant * h / (sound + speed) : 0;
  }

  [[nodiscard]] __host__ __device__ bool goes_on() const { return clock->now < *end && *limit > 0; }

  __host__ __device__ void tick() const {
    const double next = fmin(clock->now + *limit, *end);
    *clock = {next, static_cast<float>(next - clock->now), clock->steps + 1};
  }

  /// A neighbour as particle `i` sees it. `slope` times `x`, `y` is its volume at rest times the
  /// gradient of the Wendland kernel.
  struct Pair {
    float x, y, distance2, approach, density, slope;
  };

  /// The walls act through the mirror images of the neighbours.
  template <class Visit>
  __host__ __device__ void each_neighbour(View<const Particle> all, View<const float> densities,
                                          int i, Visit visit) const {
    const Particle p = all(i);
    const float reach = 2 * h;
    const float inverse_reach = 1 / reach;
    const float scale = -35 / (4 * static_cast<float>(M_PI) * smoothing * smoothing * h * h);
    // `flip` holds -1 for each axis along which the neighbours are mirrored.
    const auto meet_all = [&](float2 from, float2 flip) {
      cells.for_each_near(from, [&](int j, float2 d) {
        const Particle o = all(j);
        const float x = -d.x * flip.x;
        const float y = -d.y * flip.y;
        const float distance2 = x * x + y * y;
        const float rest = 1 - sqrtf(distance2) * inverse_reach;
        visit(Pair{x, y, distance2, (p.vx - o.vx * flip.x) * x + (p.vy - o.vy * flip.y) * y,
                   densities(j) + (flip.y < 0 ? 2 * o.y * (gravity / (sound * sound)) : 0),
                   scale * rest * rest * rest});
      });
    };
    meet_all({p.x, p.y}, {1, 1});
    const bool by_floor = p.y < reach;
    const bool by_wall = p.x < reach || p.x > tank_width - reach;
    const float wall = p.x < reach ? 0 : tank_width;
    // The images that are near a particle are those of the particles that are near its own image.
    for (int image = by_floor ? 1 : 2; image < (by_wall ? 4 : 2); image += by_floor ? 1 : 2) {
      const float2 flip{image >= 2 ? -1.F : 1.F, image % 2 != 0 ? -1.F : 1.F};
      meet_all({image >= 2 ? 2 * wall - p.x : p.x, p.y * flip.y}, flip);
    }
  }

  /// Pressure, artificial viscosity and gravity change the velocity.
  __host__ __device__ void kick(int k) const {
    const int i = cells.order()(k);
    const auto pressure = [](float rho) { return sound * sound * fmaxf(rho - 1, 0); };
    const float own = old_density(i) = density(i);
    float ax = 0;
    float ay = 0;
    each_neighbour(state, density, i, [&](Pair n) {
      const float damping = viscosity * sound * h * n.approach / (n.distance2 + 0.01F * h * h);
      const float push = (damping - pressure(own) - pressure(n.density)) * n.slope / n.density;
      ax += push * n.x;
      ay += push * n.y;
    });
    const Particle p = state(i);
    kicked(i) = {p.x, p.y, p.vx + ax / own * clock->dt, p.vy + (ay / own - gravity) * clock->dt};
  }

  /// The new velocities change the density, which also diffuses a little, and the position.
  __host__ __device__ void drift(int k) const {
    const int i = cells.order()(k);
    const float own = old_density(i);
    float rate = 0;
    each_neighbour(kicked, old_density, i, [&](Pair n) {
      rate += (n.approach + 2 * diffusion * sound * h * (own - n.density)) * n.slope;
    });
    Particle p = kicked(i);
    p.x += p.vx * clock->dt;
    p.y += p.vy * clock->dt;
    if (p.x < 0 || p.x > tank_width) p = {p.x < 0 ? -p.x : 2 * tank_width - p.x, p.y, -p.vx, p.vy};
    if (p.y < 0) p = {p.x, -p.y, p.vx, -p.vy};
    state(k) = p;
    // Water bears no tension: it parts instead.
    const float rho = own + rate * clock->dt;
    density(k) = rho < 1 ? 1 : rho;
  }

  float spacing, h, courant;
  muda_like::CellList<float, 2> cells;
  View<Particle> state, kicked;
  View<float> density, old_density;
  View<float, 0> limit;  ///< The least `stable_step`.
  View<double, 0> end;
  View<Clock, 0> clock;
};

}  // namespace physics::dam_break
