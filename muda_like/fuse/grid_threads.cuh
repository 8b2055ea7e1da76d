// The threads of a fused kernel that has several blocks, and the barriers between its steps.
//
// Two parallel steps in a row are separated by the plain barrier of a cluster or a
// cooperative grid. Work for one thread (the end of a reduction, a `Once`, a loop's test) uses a
// barrier that is split in two. In the first half each block announces its arrival to block 0. The
// leader, which is thread 0 of block 0, then does the work. In the second half it releases all the
// blocks, and can send them the result of a test. Any amount of such work in a row costs one
// barrier.
//
// The invariant is that all threads make the same calls in the same order. They therefore agree on
// the phase, which says what the next barrier still has to do, and on the number of the round,
// which tells a fresh flag from a stale one so that no flag ever needs clearing.
#pragma once
#include <cooperative_groups.h>

#include "muda_like/step/team.cuh"

namespace muda_like::detail {

/// How much of the GPU a fused kernel spans, and so which barrier it needs.
enum class BarrierKind : std::uint8_t { cluster, grid };

/// A round number and a payload, which one 16-byte access reads or writes together.
struct alignas(16) BarrierFlag {
  std::uint64_t payload, round;

  /// A release store: a reader that sees it also sees this block's earlier writes.
  __device__ void store_release(std::uint64_t value, std::uint64_t number) {
    asm volatile("{ .reg .b128 v; mov.b128 v, {%1, %2}; st.release.gpu.b128 [%0], v; }"
                 :
                 : "l"(this), "l"(value), "l"(number)
                 : "memory");
  }

  /// A relaxed store: the reader may see it before this block's earlier writes.
  __device__ void store_relaxed(std::uint64_t value, std::uint64_t number) {
    asm volatile("{ .reg .b128 v; mov.b128 v, {%1, %2}; st.relaxed.gpu.b128 [%0], v; }"
                 :
                 : "l"(this), "l"(value), "l"(number)
                 : "memory");
  }

  /// Spins with acquire loads until the flag has the round `number`, and returns its payload.
  [[nodiscard]] __device__ std::uint64_t wait_for(std::uint64_t number) const {
    std::uint64_t value = 0;
    std::uint64_t seen = 0;
    while (seen != number) {  // NOLINT(bugprone-infinite-loop): the asm writes `seen`.
      asm volatile("{ .reg .b128 v; ld.acquire.gpu.b128 v, [%2]; mov.b128 {%0, %1}, v; }"
                   : "=l"(value), "=l"(seen)
                   : "l"(this)
                   : "memory");
    }
    return value;
  }
};

/// The largest block of a fused kernel, and also the most blocks that it can have.
inline constexpr int fused_threads = 1024;

/// The device memory through which the blocks of a fused kernel synchronize. Each block has its own
/// flags, and each is watched by a different thread of block 0.
struct alignas(256) GridBarrierState {
  BarrierFlag release;
  alignas(128) BarrierFlag arrived[fused_threads];
  BarrierFlag partials[fused_threads];  ///< Each block's partial result of a reduction.
};

/// All the threads of a cluster or a cooperative grid, as step/team.cuh describes them.
class GridThreads {
 public:
  __device__ GridThreads(BarrierKind kind, GridBarrierState* state) : kind_{kind}, state_{state} {
    if (threadIdx.x == 0) state->arrived[blockIdx.x].round = state->partials[blockIdx.x].round = 0;
    if (rank() == 0) state->release.round = 0;
    barrier();
  }

  /// Returns this thread's number in the team, from 0.
  [[nodiscard]] __device__ static int rank() { return int(blockIdx.x * blockDim.x + threadIdx.x); }
  /// Returns the number of threads, which may be more or fewer than the part's `width()`.
  [[nodiscard]] __device__ static int size() { return int(gridDim.x * blockDim.x); }

  /// Makes all earlier writes visible to every thread. It does as much of a barrier as the phase
  /// leaves to do, which in a user's part is always a whole one.
  __device__ void sync() {
    if (phase_ == Phase::leader_only) release(false);
    if (phase_ == Phase::working) barrier();
    phase_ = Phase::working;
  }

  /// The first half of a barrier. Afterwards the leader sees all earlier writes, and only it may
  /// work until the next `sync` or `evaluate`.
  __device__ void sync_for_leader() {
    if (phase_ == Phase::leader_only) return;
    __syncthreads();
    arrive();
    if (in_leading_block()) __syncthreads();
  }

  /// Does what `sync_for_leader` does, and returns to the leader the fold of thread 0's `value`
  /// from each of the first `blocks` blocks. Each block must just have passed `__syncthreads`. A
  /// value of up to 8 bytes is sent by a relaxed store, so block 0 can fold it while it still waits
  /// for the blocks' other writes. Larger values go through the memory after the state.
  template <class T, class Op>
  __device__ T fold_for_leader(T value, int blocks, const Op& op) {
    if constexpr (sizeof(T) <= sizeof(std::uint64_t)) {
      arrive();
      value = collect(value);
    } else {
      T* const spill = reinterpret_cast<T*>(state_ + 1);
      if (threadIdx.x == 0) spill[blockIdx.x] = value;
      sync_for_leader();
      if (in_leading_block() && threadIdx.x < gridDim.x) value = spill[threadIdx.x];
    }
    return in_leading_block() ? detail::fold_block<1>(value, blocks, op) : value;
  }

  /// The second half of a barrier. It returns the leader's `verdict` to every thread.
  __device__ bool release(bool verdict) {
    phase_ = Phase::released;
    if (threadIdx.x == 0) {
      if (blockIdx.x == 0) {
        state_->release.store_release(verdict ? 1 : 0, round_);
      } else {
        verdict = state_->release.wait_for(round_) != 0;
      }
    }
    return __syncthreads_or(verdict) != 0;
  }

 private:
  /// Who may have written since the last barrier: nobody, any thread, or the leader alone.
  enum class Phase : std::uint8_t { released, working, leader_only };

  /// Returns true in the block that waits for the others.
  [[nodiscard]] __device__ static bool in_leading_block() { return blockIdx.x == 0; }

  /// The plain barrier of the whole team.
  __device__ void barrier() const {
#if defined(__CUDA_ARCH__) && __CUDA_ARCH__ >= 900
    if (kind_ == BarrierKind::cluster) {
      asm volatile("barrier.cluster.arrive; barrier.cluster.wait;" : : : "memory");
      return;
    }
#endif
    cooperative_groups::this_grid().sync();
  }

  /// Returns to thread `b` of block 0 the `value` of block `b`'s thread 0.
  template <class T>
  __device__ T collect(T value) {
    std::uint64_t payload = 0;
    memcpy(&payload, static_cast<const void*>(&value), sizeof(T));
    if (blockIdx.x != 0) {
      if (threadIdx.x == 0) state_->partials[blockIdx.x].store_relaxed(payload, round_);
    } else if (threadIdx.x != 0 && threadIdx.x < gridDim.x) {
      payload = state_->partials[threadIdx.x].wait_for(round_);
    }
    memcpy(static_cast<void*>(&value), &payload, sizeof(T));
    return value;
  }

  /// Announces this block's arrival or, in block 0, waits for the others. The last threads of a
  /// block do this, because its first threads may be busy with a reduction.
  __device__ void arrive() {
    phase_ = Phase::leader_only;
    ++round_;
    const unsigned from_last = blockDim.x - 1 - threadIdx.x;
    if (blockIdx.x != 0) {
      if (from_last == 0) state_->arrived[blockIdx.x].store_release(0, round_);
    } else if (from_last != 0 && from_last < gridDim.x) {
      static_cast<void>(state_->arrived[from_last].wait_for(round_));
    }
  }

  BarrierKind kind_;
  Phase phase_ = Phase::released;
  GridBarrierState* state_;
  std::uint64_t round_ = 0;
};

}  // namespace muda_like::detail
