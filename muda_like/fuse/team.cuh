#pragma once
#include <cooperative_groups.h>

#include "muda_like/step/fold.cuh"

namespace muda_like::detail {

enum class Barrier : std::uint8_t { block, cluster, grid };

/// A round number, and up to 8 bytes that travel with it in one access.
struct alignas(16) BarrierFlag {
  std::uint64_t payload, round;

  /// Arrives after the block's earlier writes.
  __device__ void send(std::uint64_t value, std::uint64_t number) {
    asm volatile("{ .reg .b128 v; mov.b128 v, {%1, %2}; st.release.gpu.b128 [%0], v; }"
                 :
                 : "l"(this), "l"(value), "l"(number)
                 : "memory");
  }

  /// May overtake them.
  __device__ void send_ahead(std::uint64_t value, std::uint64_t number) {
    asm volatile("{ .reg .b128 v; mov.b128 v, {%1, %2}; st.relaxed.gpu.b128 [%0], v; }"
                 :
                 : "l"(this), "l"(value), "l"(number)
                 : "memory");
  }

  [[nodiscard]] __device__ std::uint64_t await(std::uint64_t number) const {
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

inline constexpr int fused_threads = 1024;

/// Where the blocks of a fused kernel signal. A thread of the leading block listens to each.
struct GridBarrierState {
  BarrierFlag release;
  alignas(128) BarrierFlag done[fused_threads];
  BarrierFlag shares[fused_threads];  ///< Of a sum. They are folded while the writes are under way.
};

/// The threads of a fused kernel, all of which make the same calls.
///
/// A barrier has two halves: the leader gathers the blocks, then releases them. Whatever one thread
/// does (the end of a sum, a `Once`, a test) happens between the halves, and so needs no barrier
/// of its own.
class Team {
 public:
  __device__ Team(Barrier barrier, GridBarrierState* board) : barrier_{barrier}, board_{board} {
    if (barrier_ == Barrier::block) return;
    if (threadIdx.x == 0) board_->done[blockIdx.x].round = board_->shares[blockIdx.x].round = 0;
    if (is_leader()) board_->release.round = 0;
    meet();
  }

  [[nodiscard]] __device__ static bool is_leader() { return blockIdx.x == 0 && threadIdx.x == 0; }

  /// Afterwards every thread sees all earlier writes, and may work.
  __device__ void sync() {
    if (phase_ == Phase::gathered) release(false);
    if (phase_ == Phase::working) meet();
    phase_ = Phase::working;
  }

  /// Afterwards the leader sees all earlier writes, and only it may work.
  __device__ void gather() {
    if (phase_ == Phase::gathered) return;
    __syncthreads();
    arrive();
    if (listens()) __syncthreads();
  }

  /// As `gather`, and folds thread 0's `value` from the first `blocks` blocks into the leader's.
  /// Each block has just passed a barrier of its own. Values too large for a signal go by `spill`.
  template <class T, class Op>
  __device__ T gather(T value, int blocks, const Op& op, T* spill) {
    if constexpr (sizeof(T) <= sizeof(std::uint64_t)) {
      arrive();
      value = exchange(value);
    } else {
      if (threadIdx.x == 0) spill[blockIdx.x] = value;
      gather();
      if (listens() && threadIdx.x < gridDim.x) value = spill[threadIdx.x];
    }
    return listens() ? fold_block<1>(value, blocks, op) : value;
  }

  /// The leader's verdict on all earlier writes, for every thread.
  template <class Test>
  __device__ bool decide(const Test& test) {
    static_assert(std::same_as<decltype(call_body(test)), bool>, "a test must return bool");
    gather();
    return release(is_leader() && call_body(test));
  }

 private:
  enum class Phase : std::uint8_t { released, working, gathered };

  [[nodiscard]] __device__ bool listens() const {
    return blockIdx.x == 0 && barrier_ != Barrier::block;
  }

  __device__ void meet() const {
    if (barrier_ == Barrier::block) return __syncthreads();
#if defined(__CUDA_ARCH__) && __CUDA_ARCH__ >= 900
    if (barrier_ == Barrier::cluster) {
      asm volatile("barrier.cluster.arrive; barrier.cluster.wait;" : : : "memory");
      return;
    }
#endif
    cooperative_groups::this_grid().sync();
  }

  /// Gives thread `b` of the leading block the value of block `b`'s thread 0.
  template <class T>
  __device__ T exchange(T value) {
    std::uint64_t payload = 0;
    memcpy(&payload, static_cast<const void*>(&value), sizeof(T));
    if (blockIdx.x != 0) {
      if (threadIdx.x == 0) board_->shares[blockIdx.x].send_ahead(payload, round_);
    } else if (threadIdx.x != 0 && threadIdx.x < gridDim.x) {
      payload = board_->shares[threadIdx.x].await(round_);
    }
    memcpy(static_cast<void*>(&value), &payload, sizeof(T));
    return value;
  }

  /// The first half of a barrier. A block's last threads do it, while its first may be folding.
  __device__ void arrive() {
    phase_ = Phase::gathered;
    ++round_;
    const unsigned from_last = blockDim.x - 1 - threadIdx.x;
    if (blockIdx.x != 0) {
      if (from_last == 0) board_->done[blockIdx.x].send(0, round_);
    } else if (from_last != 0 && from_last < gridDim.x) {
      static_cast<void>(board_->done[from_last].await(round_));
    }
  }

  __device__ bool release(bool verdict) {
    phase_ = Phase::released;
    if (threadIdx.x == 0 && barrier_ != Barrier::block) {
      if (blockIdx.x == 0) {
        board_->release.send(verdict ? 1 : 0, round_);
      } else {
        verdict = board_->release.await(round_) != 0;
      }
    }
    return __syncthreads_or(verdict) != 0;
  }

  Barrier barrier_;
  Phase phase_ = Phase::released;
  GridBarrierState* board_;
  std::uint64_t round_ = 0;
};

}  // namespace muda_like::detail
