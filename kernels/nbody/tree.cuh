#pragma once
#include <muda_like/algorithms.cuh>

#include "kernels/engine.cuh"
#include "kernels/nbody/octree.cuh"

namespace physics::nbody {

/// Kicks 32 neighbouring bodies, which walk the tree as one warp. The last team fills up with
/// copies of the last body.
template <class Real>
struct Walk {
  __host__ __device__ void operator()(auto& team, int group) const {
    team.for_each(32, [&](int lane) {
      const int i = 32 * group + lane;
      const int last = motion.count() - 1;
      const Vec3<Real> pull = tree.pull(tree.sorted(i < last ? i : last).at, motion.softening2);
      if (i <= last) motion.kick(order(i), pull);
    });
  }

  Octree<Real> tree;
  Motion<Real> motion;
  View<const int> order;
};

/// Returns a step that kicks every body by Barnes-Hut forces, from a tree that
/// it builds afresh.
template <class Real>
AnyPortableStep tree_kick(Arena& memory, Motion<Real> motion, Settings settings) {
  const int n = motion.count();
  const Octree<Real> tree{memory.array<std::uint64_t>(n, "sorted keys"),
                          memory.array<Body<Real>>(n, "sorted bodies"),
                          memory.array<Cell<Real>>(std::int64_t{2} * n, "cells"),
                          memory.array<Box<Real>>(std::int64_t{2} * n, "boxes"),
                          memory.value<int>("used"),
                          static_cast<Real>(settings.opening_angle)};
  const View<const Body<Real>> bodies = motion.bodies;
  const View<Box<Real>, 0> bounds = memory.value<Box<Real>>("bounds");
  const View<std::uint64_t> keys = memory.array<std::uint64_t>(n, "keys");
  const View<int> ids = memory.array<int>(n, "ids");
  const View<int> order = memory.array<int>(n, "order");

  const auto point = [=] __host__
                     __device__(int i) { return Box<Real>{bodies(i).at, bodies(i).at}; };
  const auto hull = [] __host__ __device__(Box<Real> a, Box<Real> b) { return a.around(b); };
  const auto key = [=] __host__
                   __device__(int i) { keys(i) = morton_key(bodies(i).at, *bounds), ids(i) = i; };
  const auto gather = [=] __host__ __device__(int i) { tree.sorted(i) = bodies(order(i)); };
  return Sequence{Reduce{n, point, hull, Box<Real>::empty(), bounds},
                  ParallelFor{n, key},
                  SortPairs{keys, tree.keys, ids, order},
                  ParallelFor{n, gather},
                  Cooperative{n / 8, tree},
                  ParallelFor{teams<32>((n + 31) / 32), Walk<Real>{tree, motion, order}}};
}

}  // namespace physics::nbody
