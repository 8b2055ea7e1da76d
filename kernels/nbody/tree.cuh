#pragma once
#include <muda_like/algorithms.cuh>

#include "kernels/machine.cuh"
#include "kernels/nbody/octree.cuh"

namespace physics::nbody {

/// Returns the runner of a time step that kicks every body by Barnes-Hut forces, from a tree that
/// it builds afresh, and then runs `drift`.
template <class Real, Step Drift>
Runner tree_runner(const Machine& machine, Memory& memory, Motion<Real> motion, Settings settings,
                   const Drift& drift) {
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
  const auto walk = [=] __host__ __device__(int i) {
    const Vec3<Real> pull = tree.pull(tree.sorted(i < n ? i : n - 1).at, motion.softening2);
    if (i < n) motion.kick(order(i), pull);
  };
  constexpr int block = 64;  // The walk is rounded up to whole blocks, so that warps are whole.
  return machine.unfused_runner(
      settings.engine,
      Sequence{Reduce{n, point, hull, Box<Real>::empty(), bounds}, ParallelFor{n, key},
               SortPairs{keys, tree.keys, ids, order}, ParallelFor{n, gather},
               Cooperative{n / 8, tree},
               ParallelFor{(n + block - 1) / block * block, walk}.block(block), drift});
}

}  // namespace physics::nbody
