// The maths of one particle or cell, for the CPU and the GPU. The density at rest is 1.
#pragma once
#include <cmath>
#include <muda_like/muda_like.cuh>

#include "kernels/dam_break/dam_break.hpp"

namespace physics::dam_break {

using muda_like::View;

constexpr float gravity = 0.5F;  // Makes time equal to T.
constexpr float sound = 14;      // Ten times the speed of a fall from the top.
constexpr float viscosity = 0.1F;
constexpr float diffusion = 0.1F;
constexpr float grid_height = 3;  // Spray above it shares the top row of cells.

/// Square cells as wide as the kernel's support, two smoothing lengths.
struct Grid {
  explicit Grid(int across)
      : spacing{1.F / static_cast<float>(across)},
        h{1.3F * spacing},
        columns{static_cast<int>(tank_width / (2 * h)) + 1},
        rows{static_cast<int>(grid_height / (2 * h)) + 1},
        particles{2 * across * across} {}

  [[nodiscard]] __host__ __device__ int along(float position, int cells) const {
    return static_cast<int>(fminf(fmaxf(position / (2 * h), 0), static_cast<float>(cells - 1)));
  }
  [[nodiscard]] __host__ __device__ int cells() const { return columns * rows; }

  float spacing, h;
  int columns, rows, particles;
};

struct Clock {
  double now;
  float dt;
  std::int64_t steps;
};

/// A step goes from `state` to `sorted`, on to `kicked`, and back to `state`.
struct Fluid {
  __host__ __device__ void place(int i, int across) const {
    const int row = i / across;
    state(i) = {(static_cast<float>(i % across) + 0.5F) * grid.spacing,
                (static_cast<float>(row) + 0.5F) * grid.spacing, 0, 0};
    density(i) = 1;
  }

  /// The longest stable step for a particle, or 0 if it has gone wrong.
  [[nodiscard]] __host__ __device__ float stable_step(int i) const {
    const float speed = hypotf(state(i).vx, state(i).vy);
    return speed < sound && fabsf(density(i) - 1) < 0.5F ? courant * grid.h / (sound + speed) : 0;
  }

  [[nodiscard]] __host__ __device__ bool goes_on() const { return clock->now < *end && *limit > 0; }

  __host__ __device__ void tick() const {
    const double next = fmin(clock->now + *limit, *end);
    *clock = {next, static_cast<float>(next - clock->now), clock->steps + 1};
  }

  [[nodiscard]] __host__ __device__ unsigned cell_of(int i) const {
    return grid.along(state(i).y, grid.rows) * grid.columns + grid.along(state(i).x, grid.columns);
  }

  __host__ __device__ void gather(int i) const {
    sorted(i) = state(order(i));
    sorted_density(i) = density(order(i));
  }

  __host__ __device__ void find_start(int cell) const {
    int low = 0;
    for (int high = grid.particles; low < high;) {
      const int middle = low + (high - low) / 2;
      cells(middle) < static_cast<unsigned>(cell) ? low = middle + 1 : high = middle;
    }
    starts(cell) = low;
  }

  /// A neighbour as particle `i` sees it. `slope` times `x`, `y` is its volume at rest times the
  /// gradient of the Wendland kernel.
  struct Pair {
    float x, y, distance2, approach, density, slope;
  };

  /// The walls act through the mirror images of the neighbours.
  template <class Visit>
  __host__ __device__ void each_neighbour(View<const Particle> all, int i, Visit visit) const {
    const Particle p = all(i);
    const float reach = 2 * grid.h;
    const float inverse_reach = 1 / reach;
    const float scale = -35 / (4 * static_cast<float>(M_PI) * 1.3F * 1.3F * grid.h * grid.h);
    const auto meet = [&](Particle o, int j, float depth) {
      const float x = p.x - o.x;
      const float y = p.y - o.y;
      const float distance2 = x * x + y * y;
      if (distance2 >= reach * reach) return;
      const float rest = 1 - sqrtf(distance2) * inverse_reach;
      visit(Pair{x, y, distance2, (p.vx - o.vx) * x + (p.vy - o.vy) * y,
                 sorted_density(j) + depth * (gravity / (sound * sound)),
                 scale * rest * rest * rest});
    };
    const bool by_floor = p.y < reach;
    const bool by_wall = p.x < reach || p.x > tank_width - reach;
    const float wall = p.x < reach ? 0 : tank_width;
    const int column = grid.along(p.x, grid.columns);
    const int own_row = grid.along(p.y, grid.rows);
    for (int row = max(own_row - 1, 0); row <= min(own_row + 1, grid.rows - 1); ++row) {
      const int first = starts(row * grid.columns + max(column - 1, 0));
      const int last = starts(row * grid.columns + min(column + 2, grid.columns));
      for (int j = first; j < last; ++j) meet(all(j), j, 0);
      for (int j = first; (by_floor || by_wall) && j < last; ++j) {
        const Particle o = all(j);
        if (by_floor) meet({o.x, -o.y, o.vx, -o.vy}, j, 2 * o.y);
        if (by_wall) meet({2 * wall - o.x, o.y, -o.vx, o.vy}, j, 0);
        if (by_floor && by_wall) meet({2 * wall - o.x, -o.y, -o.vx, -o.vy}, j, 2 * o.y);
      }
    }
  }

  /// Pressure, artificial viscosity and gravity change the velocity.
  __host__ __device__ void kick(int i) const {
    const auto pressure = [](float rho) { return sound * sound * fmaxf(rho - 1, 0); };
    const float own = sorted_density(i);
    const float h = grid.h;
    float ax = 0;
    float ay = 0;
    each_neighbour(sorted, i, [&](Pair n) {
      const float damping = viscosity * sound * h * n.approach / (n.distance2 + 0.01F * h * h);
      const float push = (damping - pressure(own) - pressure(n.density)) * n.slope / n.density;
      ax += push * n.x;
      ay += push * n.y;
    });
    const Particle p = sorted(i);
    kicked(i) = {p.x, p.y, p.vx + ax / own * clock->dt, p.vy + (ay / own - gravity) * clock->dt};
  }

  /// The new velocities change the density, which also diffuses a little, and the position.
  __host__ __device__ void drift(int i) const {
    const float own = sorted_density(i);
    float rate = 0;
    each_neighbour(kicked, i, [&](Pair n) {
      rate += (n.approach + 2 * diffusion * sound * grid.h * (own - n.density)) * n.slope;
    });
    Particle p = kicked(i);
    p.x += p.vx * clock->dt;
    p.y += p.vy * clock->dt;
    if (p.x < 0 || p.x > tank_width) p = {p.x < 0 ? -p.x : 2 * tank_width - p.x, p.y, -p.vx, p.vy};
    if (p.y < 0) p = {p.x, -p.y, p.vx, -p.vy};
    state(i) = p;
    // Water bears no tension: it parts instead.
    const float rho = own + rate * clock->dt;
    density(i) = rho < 1 ? 1 : rho;
  }

  Grid grid;
  float courant;
  View<Particle> state, sorted, kicked;
  View<float> density, sorted_density;
  View<unsigned> cells;  ///< Ascending.
  View<int> order;       ///< Where each sorted particle is in `state`.
  View<int> starts;      ///< Each cell's first sorted particle, and then their number.
  View<float, 0> limit;  ///< The least `stable_step`.
  View<double, 0> end;
  View<Clock, 0> clock;
};

}  // namespace physics::dam_break
