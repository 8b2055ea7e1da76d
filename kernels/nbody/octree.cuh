// The maths of one Barnes-Hut cell or body, for the CPU and the GPU.
#pragma once
#include <muda_like/portable.cuh>

#include "kernels/nbody/gravity.cuh"

namespace physics::nbody {

template <class Real>
struct Box {
  [[nodiscard]] __host__ __device__ Box around(Box o) const {
    using std::fmax, std::fmin;
    return {{fmin(low.x, o.low.x), fmin(low.y, o.low.y), fmin(low.z, o.low.z)},
            {fmax(high.x, o.high.x), fmax(high.y, o.high.y), fmax(high.z, o.high.z)}};
  }
  [[nodiscard]] __host__ __device__ Real edge() const {
    return fmax(high.x - low.x, fmax(high.y - low.y, high.z - low.z));
  }

  static constexpr Box empty() {
    return {{INFINITY, INFINITY, INFINITY}, {-INFINITY, -INFINITY, -INFINITY}};
  }

  Vec3<Real> low, high;
};

/// 21 bits an axis, interleaved.
template <class Real>
__host__ __device__ std::uint64_t morton_key(Vec3<Real> at, Box<Real> box) {
  const auto spread = [&](Real offset) {
    auto v =
        static_cast<std::uint64_t>(fmin(fmax(offset / box.edge(), Real{0}), Real{1}) * 2'097'151);
    v = (v | v << 32) & 0x1F00000000FFFF;
    v = (v | v << 16) & 0x1F0000FF0000FF;
    v = (v | v << 8) & 0x100F00F00F00F00F;
    v = (v | v << 4) & 0x10C30C30C30C30C3;
    return (v | v << 2) & 0x1249249249249249;
  };
  const Vec3<Real> offset = at - box.low;
  return spread(offset.x) << 2 | spread(offset.y) << 1 | spread(offset.z);
}

template <class Real>
struct Cell {
  Body<Real> centre;
  Real reach2;  ///< Bodies nearer to the centre than this, squared, must open the cell.
  int next;     ///< The cell after this one and all below it; 0 at the end.
  int first;    ///< A leaf's first body, or else the first child.
  int count;    ///< A leaf's bodies, or else minus the children.
};

/// A cell splits where its keys first differ, so it has two children or more, and `n` bodies make
/// at most `2n` cells however deep they lie. Bodies that share a key stay in one leaf.
template <class Real>
struct Octree {
  static constexpr int leaf_size = 16;

  __host__ __device__ void plant() const {
    cells(0) = {{}, 0, 0, 0, static_cast<int>(keys.size())};
    *used = 1;
  }

  __host__ __device__ void split(int index) const {
    Cell<Real>& cell = cells(index);
    if (cell.count <= leaf_size) return;
    const int end = cell.first + cell.count;
    const std::uint64_t differing = keys(cell.first) ^ keys(end - 1);
    if (differing == 0) return;
    int shift = 0;
    while (differing >> shift > 7) shift += 3;
    int starts[9] = {cell.first};
    int children = 0;
    for (int low = cell.first; low < end; starts[++children] = low) {
      const std::uint64_t octant = keys(low) >> shift;
      for (int high = end; low < high;) {
        const int middle = low + (high - low) / 2;
        keys(middle) >> shift == octant ? low = middle + 1 : high = middle;
      }
    }
    const int first = muda_like::atomic_add(*used, children);
    for (int c = 0; c < children; ++c) {
      const int next = c + 1 < children ? first + c + 1 : cell.next;
      cells(first + c) = {{}, 0, next, starts[c], starts[c + 1] - starts[c]};
    }
    cell.first = first;
    cell.count = -children;
  }

  /// Needs the cell's children to be weighed.
  __host__ __device__ void weigh(int index) const {
    Cell<Real>& cell = cells(index);
    const bool leaf = cell.count > 0;
    const auto part = [&](int i) { return leaf ? sorted(i) : cells(i).centre; };
    const auto box_of = [&](int i) {
      return leaf ? Box<Real>{sorted(i).at, sorted(i).at} : boxes(i);
    };
    // Offsets from one part keep the centre of coincident bodies exact.
    const Vec3<Real> origin = part(cell.first).at;
    Box<Real> box = box_of(cell.first);
    Vec3<Real> moment{};
    Real mass = 0;
    for (int i = cell.first; i < cell.first + (leaf ? cell.count : -cell.count); ++i) {
      moment += (part(i).at - origin) * part(i).mass;
      mass += part(i).mass;
      box = box.around(box_of(i));
    }
    cell.centre = {origin + moment * (mass > 0 ? 1 / mass : 0), mass};
    const Vec3<Real> lean = cell.centre.at - (box.low + box.high) * Real{0.5};
    const Real reach = box.edge() / opening_angle + sqrt(lean.dot(lean));
    cell.reach2 = reach * reach;
    boxes(index) = box;
  }

  /// Builds the tree as one team. It splits level by level, and weighs on the way back up.
  __host__ __device__ void operator()(auto& team) const {
    int starts[24] = {};  // Each level takes at least one of the keys' 21 digits.
    int depth = 0;
    team.once([&] { plant(); });
    for (; (starts[depth + 1] = *used) > starts[depth]; ++depth) {
      team.sync();  // No cell is added until every thread has read their number.
      team.for_each(starts[depth + 1] - starts[depth], [&](int i) { split(starts[depth] + i); });
    }
    while (depth-- > 0)
      team.for_each(starts[depth + 1] - starts[depth], [&](int i) { weigh(starts[depth] + i); });
  }

  /// On the GPU the threads of a warp vote on opening a cell, and so walk the tree as one.
  [[nodiscard]] __host__ __device__ static bool any(bool is_near) {
#ifdef __CUDA_ARCH__
    return __any_sync(~0U, is_near) != 0;
#else
    return is_near;
#endif
  }

  /// All the threads of a warp must call this together.
  [[nodiscard]] __host__ __device__ Vec3<Real> pull(Vec3<Real> at, Real softening2) const {
    Vec3<Real> sum{};
    int index = 0;
    do {
      const Cell<Real> cell = cells(index);
      const Vec3<Real> d = cell.centre.at - at;
      index = cell.next;
      if (!any(d.dot(d) < cell.reach2)) {
        add_pull(sum, at, cell.centre, softening2);
      } else if (cell.count < 0) {
        index = cell.first;
      } else {
        for (int j = cell.first; j < cell.first + cell.count; ++j) {
          add_pull(sum, at, sorted(j), softening2);
        }
      }
    } while (index != 0);
    return sum;
  }

  View<std::uint64_t> keys;  ///< Ascending.
  View<Body<Real>> sorted;   ///< In the order of the keys.
  View<Cell<Real>> cells;
  View<Box<Real>> boxes;
  View<int, 0> used;
  Real opening_angle;
};

}  // namespace physics::nbody
