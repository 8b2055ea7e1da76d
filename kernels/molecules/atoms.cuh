// The bodies of velocity Verlet with a Verlet list, for the CPU and the GPU.
//
// Each atom lists those within the cutoff and a skin. The lists hold until some atom has moved by
// half the skin, and the device itself then sorts the atoms by their cells and makes the lists
// again.
#pragma once
#include <muda_like/particles.cuh>

#include "kernels/molecules/molecules.hpp"

namespace physics::molecules {

using namespace muda_like;
using Vec = Vec3<float>;

inline constexpr float skin = 0.3F;

/// A vector and one more number, which one load fetches together.
struct alignas(16) Packed : Vec {
  __host__ __device__ Packed operator+(Packed other) const {
    return {Vec::operator+(other), w + other.w};
  }

  float w;
};

struct Status {
  int is_stale, rebuilds;
  int longest;  ///< The most neighbours that any atom has had, if that did not fit.
};

struct Atoms {
  /// Each atom's list is a row or a column of the table, whichever makes neighbouring threads read
  /// neighbouring entries.
  [[nodiscard]] __host__ __device__ int& neighbour(int i, int k) const {
    return table(i * atom_stride + k * entry_stride);
  }

  /// Returns the force on an atom at `here` from atom `j`, and in `w` half their energy.
  [[nodiscard]] __host__ __device__ Packed force(Vec here, int j) const {
    constexpr float at_cutoff = 1 / (cutoff * cutoff * cutoff * cutoff * cutoff * cutoff);
    const Packed there = x(j);
    const Vec d = cells.displacement<Vec>(there, here);
    if (d.dot(d) >= cutoff * cutoff) return {};
    const float i2 = 1 / d.dot(d);
    const float i6 = i2 * i2 * i2;
    return {d * (48 * i2 * i6 * (i6 - 0.5F)), 2 * i6 * (i6 - 1) - 2 * at_cutoff * (at_cutoff - 1)};
  }

  __host__ __device__ void kick(int i, Packed total) const {
    const Packed velocity = v(i);
    f(i) = total;
    v(i) = {Vec{velocity} + total * kick_time, 0};
  }

  CellList<float, 3> cells;
  Vec centre;
  View<Packed> x, v, f, listed_at, sorted_v;
  View<int> place_of, counts, table;
  int most, atom_stride, entry_stride;
  View<Status, 0> status;
  float kick_time = time_step / 2;
};

struct Drift : Atoms {
  __host__ __device__ void operator()(int i) const {
    const Packed old[] = {x(i), v(i), f(i), listed_at(i)};
    const Vec velocity = Vec{old[1]} + old[2] * kick_time;
    const Vec here = Vec{old[0]} + velocity * time_step;
    const Vec moved = here - old[3];
    v(i) = {velocity, 0};
    x(i) = {here, 0};
    if (!(moved.dot(moved) <= skin * skin / 4)) atomic_exchange(status->is_stale, 1);
  }
};

/// Copies the atoms in the order of their cells, and wraps them into the box.
struct Gather : Atoms {
  __host__ __device__ void operator()(int k) const {
    const int i = cells.order()(k);
    const Packed old[] = {x(i), v(i)};
    listed_at(k) = {centre + cells.displacement<Vec>(centre, old[0]), 0};
    sorted_v(k) = old[1];
    place_of(i) = k;
    if (k == 0) *status = {0, status->rebuilds + 1, status->longest};
  }
};

struct ListNeighbours : Atoms {
  __host__ __device__ void operator()(int i) const {
    const Packed here = x(i) = listed_at(i);
    const int own = cells.order()(i);
    v(i) = sorted_v(i);
    int count = 0;
    cells.for_each_near(Vec{here}, [&](int j, Vec /*d*/) {
      if (j != own && count++ < most) neighbour(i, count - 1) = place_of(j);
    });
    if (count > most) atomic_max(status->longest, count);
    counts(i) = count < most ? count : most;
  }
};

struct Kick : Atoms {
  __host__ __device__ void operator()(int i) const {
    const Packed here = x(i);
    Packed total{};
    for (int k = 0, count = counts(i); k < count; ++k) total = total + force(here, neighbour(i, k));
    kick(i, total);
  }
};

/// Too few atoms would not fill a GPU, so several threads share each.
struct KickAsTeam : Atoms {
  __host__ __device__ void operator()(auto& team, int i) const {
    const Packed here = x(i);
    const Packed total = team.sum(counts(i), [&](int k) { return force(here, neighbour(i, k)); });
    if (team.rank() == 0) kick(i, total);
  }
};

}  // namespace physics::molecules
