// A melt of Lennard-Jones atoms with a Verlet list, written once for any kind of array. Its
// parameters are those of the benchmark of LAMMPS, with the potential shifted.
#pragma once
#include "tools/benchmarks/plain.cuh"

namespace bench::molecules {

constexpr float cutoff = 2.5F;
constexpr float skin = 0.3F;
constexpr float time_step = 0.005F;
constexpr int most_neighbours = 128;

__device__ inline float4 operator+(float4 a, float4 b) {
  return {a.x + b.x, a.y + b.y, a.z + b.z, a.w + b.w};
}
__device__ inline float4 operator*(float s, float4 a) {
  return {s * a.x, s * a.y, s * a.z, s * a.w};
}
__device__ inline float squared(float4 a) { return a.x * a.x + a.y * a.y + a.z * a.z; }

/// A periodic cube, which is cut into `cells` along each axis.
struct Cube {
  [[nodiscard]] __device__ float4 between(float4 a, float4 b) const {
    const auto nearest = [this](float d) { return d - side * rintf(d * inverse); };
    return {nearest(a.x - b.x), nearest(a.y - b.y), nearest(a.z - b.z), 0};
  }
  [[nodiscard]] __device__ float4 wrapped(float4 a) const {
    const auto inside = [this](float x) { return x - side * floorf(x * inverse); };
    return {inside(a.x), inside(a.y), inside(a.z), 0};
  }
  /// Returns one of the 27 cells round a point. Number 13 is its own.
  [[nodiscard]] __device__ int cell_near(float4 a, int near) const {
    const auto along = [this](float x, int shift) {
      const int cell =
          max(0, min(cells - 1, static_cast<int>(x * inverse * static_cast<float>(cells)))) +
          shift - 1;
      return cell < 0 ? cell + cells : cell >= cells ? cell - cells : cell;
    };
    return along(a.x, near % 3) + cells * (along(a.y, near / 3 % 3) + cells * along(a.z, near / 9));
  }
  /// Returns the force of `b` on `a`, and in `w` half their energy.
  [[nodiscard]] __device__ float4 force(float4 a, float4 b) const {
    const float4 d = between(a, b);
    const float r2 = squared(d);
    if (r2 >= cutoff * cutoff) return {0, 0, 0, 0};
    const float i2 = 1 / r2;
    const float i6 = i2 * i2 * i2;
    const float f = 48 * i2 * i6 * (i6 - 0.5F);
    return {f * d.x, f * d.y, f * d.z, 2 * i6 * (i6 - 1) + 0.0081584456F};
  }

  float side, inverse;
  int cells;
};

/// `Vectors` and `Numbers` are arrays of one axis, and `Table` has two.
template <class Vectors, class Numbers, class Table>
struct Atoms {
  /// Moves an atom, and returns true if the lists may now miss a neighbour.
  [[nodiscard]] __device__ bool drift(int i) const {
    const float4 velocity = v(i) + time_step / 2 * f(i);
    const float4 position = x(i) + time_step * velocity;
    const float4 listed_at = old_x(i);
    v(i) = velocity;
    x(i) = position;
    return squared(cube.between(position, listed_at)) > skin * skin / 4;
  }

  __device__ void make_key(int i) const {
    const float4 position = old_x(i) = cube.wrapped(x(i));
    old_v(i) = v(i);
    key(i) = cube.cell_near(position, 13);
    number(i) = i;
  }

  /// Puts an atom in its sorted place, and notes the cells that start there.
  __device__ void gather(int i) const {
    x(i) = old_x(order(i));
    v(i) = old_v(order(i));
    for (int cell = i > 0 ? sorted(i - 1) + 1 : 0; cell <= sorted(i); ++cell) first(cell) = i;
    if (i != n - 1) return;
    for (int cell = sorted(i) + 1; cell <= cube.cells * cube.cells * cube.cells; ++cell)
      first(cell) = n;
  }

  /// `positions` are those of `x`, which a kernel may know to be constant. So is `table` below.
  __device__ void list_neighbours(int i, const auto& positions) const {
    const float4 position = old_x(i) = positions(i);
    int found = 0;
    for (int near = 0; near < 27; ++near) {
      const int cell = cube.cell_near(position, near);
      for (int j = first(cell), past = first(cell + 1); j < past; ++j) {
        if (j == i ||
            squared(cube.between(position, positions(j))) >= (cutoff + skin) * (cutoff + skin))
          continue;
        if constexpr (detail::is_view<Table>) {
          MUDA_LIKE_ASSERT(found < most_neighbours);
        } else if (found >= most_neighbours) {
          __trap();
        }
        neighbours(i, found++) = j;
      }
    }
    count(i) = found;
  }

  __device__ void kick(int i, const auto& positions, const auto& table) const {
    const float4 position = positions(i);
    float4 total{};
    for (int k = 0, all = count(i); k < all; ++k)
      total = total + cube.force(position, positions(table(i, k)));
    f(i) = total;
    v(i) = v(i) + time_step / 2 * total;
  }

  int n;
  Cube cube;
  Vectors x, v, f, old_x, old_v;
  Numbers key, sorted, number, order, count, first;
  Table neighbours;
};

}  // namespace bench::molecules
