// Runs of neighbouring lanes that are about to change the same address, and so can share one
// atomic.
//
// Only the lanes that happen to arrive together take part, so any code may use this, however it has
// diverged. The invariant is that a run has no absent lane inside it. Finding all the lanes of an
// address would join more of them, but costs more than it saves where there is nothing to join.
#pragma once
#include "muda_like/team/fold.cuh"

namespace muda_like::detail {

class LaneRuns {
 public:
  __device__ explicit LaneRuns(const void* address) : present{__activemask()} {
    asm("mov.u32 %0, %%laneid;" : "=r"(lane));
    const auto own = reinterpret_cast<unsigned long long>(address);
    const unsigned same = __ballot_sync(present, __shfl_up_sync(present, own, 1) == own);
    followers_ = same & present << 1;
  }

  /// Returns true in the first lane of a run.
  [[nodiscard]] __device__ bool leads() const { return (followers_ >> lane & 1) == 0; }

  /// Gives the first lane of each run the sums of the run's values.
  template <class T, int n>
  __device__ __forceinline__ void add_up(T (&values)[n]) const {
    const int ahead = from_here();
    // A bit of `longer` stays set for as long as some run is longer than the distance.
    unsigned longer = followers_;
#pragma unroll 1
    for (int distance = 1; longer != 0; longer &= longer >> distance, distance *= 2) {
#pragma unroll
      for (T& value : values) {
        const T other = __shfl_down_sync(present, value, distance);
        if (distance < ahead) value += other;
      }
    }
  }

  /// Adds one to `counter` for each lane, and returns an old value of its own to each.
  __device__ int count(int& counter) const {
    const int behind = __clz(static_cast<int>(~followers_ << (31 - lane)));
    const int old = leads() ? atomicAdd(&counter, from_here()) : 0;
    return __shfl_sync(present, old, static_cast<int>(lane) - behind) + behind;
  }

  unsigned present;  ///< The lanes that take part.
  unsigned lane;

 private:
  /// Returns the number of lanes from this one to the end of its run.
  [[nodiscard]] __device__ int from_here() const {
    return __ffs(static_cast<int>(~(followers_ >> 1 >> lane)));
  }

  unsigned followers_;  // The lanes that have the address of the lane before them.
};

}  // namespace muda_like::detail
