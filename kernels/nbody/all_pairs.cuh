#pragma once
#include <algorithm>

#include "kernels/nbody/gravity.cuh"

namespace physics::nbody {

constexpr int tile = 128;
constexpr int bodies_per_thread = 8;

/// Block (x, y) pulls one group of bodies by every `gridDim.y`-th tile of all bodies. A body from
/// shared memory serves all of a thread's own, which leaves the arithmetic as the only cost.
template <class Real>
__global__ void __launch_bounds__(tile)
    pull_by_tiles(View<const Body<Real>> bodies, View<Vec3<Real>, 2> pulls, Real softening2) {
  __shared__ Body<Real> others[tile];
  const auto n = static_cast<int>(bodies.size());
  const auto thread = static_cast<int>(threadIdx.x);
  const int first = static_cast<int>(blockIdx.x) * tile * bodies_per_thread + thread;
  Vec3<Real> at[bodies_per_thread];
  Vec3<Real> sums[bodies_per_thread] = {};
#pragma unroll
  for (int k = 0; k < bodies_per_thread; ++k) at[k] = bodies(min(first + k * tile, n - 1)).at;

  for (auto start = static_cast<int>(blockIdx.y * tile); start < n;
       start += static_cast<int>(gridDim.y * tile)) {
    others[thread] = start + thread < n ? bodies(start + thread) : Body<Real>{};
    __syncthreads();
#pragma unroll 8
    for (const Body<Real> other : others) {
#pragma unroll
      for (int k = 0; k < bodies_per_thread; ++k) add_pull(sums[k], at[k], other, softening2);
    }
    __syncthreads();
  }
#pragma unroll
  for (int k = 0; k < bodies_per_thread; ++k) {
    if (first + k * tile < n) pulls(first + k * tile, blockIdx.y) = sums[k];
  }
}

/// A step that kicks every body by every other. It is a raw launch, so only the GPU can run it.
template <class Real>
class AllPairsKick {
 public:
  explicit AllPairsKick(Motion<Real> motion) : motion_{motion} {}

  void operator()(muda_like::StreamView stream) {
    const auto pulls = pulls_.view(muda_like::Extent{n_, slices_});
    const auto kick = [motion = motion_, pulls] __device__(int i) {
      Vec3<Real> sum{};
      for (int slice = 0; slice < pulls.extent()[1]; ++slice) sum += pulls(i, slice);
      motion.kick(i, sum);
    };
    muda_like::Kernel{muda_like::Extent{groups_, slices_}, tile, stream, pull_by_tiles<Real>}
        .named("all pairs")(motion_.bodies, pulls, motion_.softening2)
        .then(muda_like::ParallelFor{n_, kick});
  }

 private:
  Motion<Real> motion_;
  int n_ = motion_.count();
  int groups_ = (n_ - 1) / (tile * bodies_per_thread) + 1;
  // Many short blocks, so that the last wave of them wastes little of the GPU.
  int slices_ = std::clamp(16'384 / groups_, 1, std::min(64, (n_ - 1) / tile + 1));
  muda_like::DeviceBuffer<Vec3<Real>> pulls_{std::int64_t{n_} * slices_, "pulls"};
};

}  // namespace physics::nbody
