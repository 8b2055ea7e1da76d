#include <muda_like/algorithms.cuh>

#include "kernels/nbody/tree/tree.cuh"

namespace physics::nbody {
namespace {

using namespace muda_like;

/// Splits the cells of one level, lets the next level size itself, and weighs on the way back up.
template <class Real>
__global__ void build_level(Octree<Real> tree, int first) {
  if (first == 0) tree.plant();
  const int end = *tree.used;
  if (end == first) return;
  const auto reserve = [=](int n) { return atomicAdd(tree.used.data(), n); };
  on(Stream::TailLaunch{})
      .then(ParallelFor{end - first, [=](int i) { tree.split(first + i, reserve); }})
      .kernel(1, 1, build_level<Real>)(tree, end)
      .then(ParallelFor{end - first, [=](int i) { tree.weigh(first + i); }});
}

constexpr int walk_threads = 64;

template <class Real>
__global__ void walk(Octree<Real> tree, Motion<Real> motion, View<const int> order) {
  const auto i = static_cast<int>(blockIdx.x * walk_threads + threadIdx.x);
  const Vec3<Real> pull = tree.pull(tree.sorted(min(i, motion.count() - 1)).at, motion.softening2,
                                    [](bool near) { return __any_sync(~0U, near) != 0; });
  if (i < motion.count()) motion.kick(order(i), pull);
}

}  // namespace

template <class Real>
TreeKick<Real>::TreeKick(Motion<Real> motion, Real opening_angle)
    : motion_{motion}, opening_angle_{opening_angle} {}

template <class Real>
void TreeKick<Real>::operator()(StreamView stream) {
  const View<const Body<Real>> bodies = motion_.bodies;
  const View<const Box<Real>, 0> bounds = bounds_;
  const View<std::uint64_t> keys = keys_;
  const View<int> ids = ids_;
  const View<const int> order = order_;
  const View<Body<Real>> sorted = sorted_;
  const Octree<Real> tree{sorted_keys_, sorted_, cells_, boxes_, used_, opening_angle_};

  const auto point = [=] __device__(int i) { return Box<Real>{bodies(i).at, bodies(i).at}; };
  const auto hull = [] __device__(Box<Real> a, Box<Real> b) { return a.around(b); };
  const auto key = [=]
      __device__(int i) { keys(i) = morton_key(bodies(i).at, *bounds), ids(i) = i; };
  const auto gather = [=] __device__(int i) { sorted(i) = bodies(order(i)); };
  on(stream)
      .then(Reduce{n_, point, hull, Box<Real>::empty(), bounds_}, ParallelFor{n_, key},
            SortPairs{keys, sorted_keys_, ids, order_}, ParallelFor{n_, gather})
      .kernel(1, 1, build_level<Real>)(tree, 0)
      .kernel((n_ + walk_threads - 1) / walk_threads, walk_threads, walk<Real>)(tree, motion_,
                                                                                order);
}

template class TreeKick<float>;
template class TreeKick<double>;

}  // namespace physics::nbody
