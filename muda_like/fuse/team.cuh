#pragma once
#include <cooperative_groups.h>

#include "muda_like/steps/fold.cuh"

namespace muda_like::detail {

enum class Barrier : std::uint8_t { block, cluster, grid };

/// A round number and up to 8 bytes that travel with it in one access, so that a sum's partial
/// result needs no second trip to memory.
struct alignas(32) Signal {
  std::uint64_t payload, round;

  __device__ void send(std::uint64_t value, std::uint64_t number) {
    asm volatile("{ .reg .b128 v; mov.b128 v, {%1, %2}; st.release.gpu.b128 [%0], v; }"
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

/// The threads of a fused kernel, all of which make the same calls.
///
/// A barrier has two halves: the leader gathers the blocks, then releases them. Whatever one thread
/// does (the end of a sum, a `Once`, a test) happens between the halves, and so needs no barrier
/// of its own.
class Team {
 public:
  /// `signals` has an entry for each block; the leader's is the release.
  __device__ Team(Barrier barrier, Signal* signals) : barrier_{barrier}, signals_{signals} {
    if (barrier_ == Barrier::block) return;
    if (threadIdx.x == 0) signals_[blockIdx.x].round = 0;
    meet();
  }

  [[nodiscard]] __device__ static bool is_leader() { return blockIdx.x == 0 && threadIdx.x == 0; }

  /// Afterwards every thread sees all earlier writes, and may work.
  __device__ void spread() {
    if (phase_ == Phase::gathered) release(false);
    if (phase_ == Phase::working) meet();
    phase_ = Phase::working;
  }

  /// Afterwards the leader sees all earlier writes, and only it may work.
  __device__ void gather() {
    if (phase_ == Phase::gathered) return;
    __syncthreads();
    exchange(0);
    if (blockIdx.x == 0 && barrier_ != Barrier::block) __syncthreads();
  }

  /// As `gather`, and folds thread 0's `value` from the first `blocks` blocks into the leader's.
  /// Each block has just passed a barrier of its own. Values too large for a signal go by `spill`.
  template <class T, class Op>
  __device__ T gather(T value, int blocks, const Op& op, T* spill) {
    constexpr bool fits = sizeof(T) <= sizeof(std::uint64_t);
    std::uint64_t payload = 0;
    if constexpr (fits) {
      memcpy(&payload, static_cast<const void*>(&value), sizeof(T));
    } else if (threadIdx.x == 0) {
      spill[blockIdx.x] = value;
    }
    payload = exchange(payload);
    if (blockIdx.x != 0 || barrier_ == Barrier::block) return value;
    if constexpr (fits) {
      memcpy(static_cast<void*>(&value), &payload, sizeof(T));
    } else if (threadIdx.x < gridDim.x) {
      value = spill[threadIdx.x];
    }
    return fold_block<1>(value, blocks, op);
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

  /// Each block signals, and thread `b` of the leading block gets block `b`'s payload.
  __device__ std::uint64_t exchange(std::uint64_t payload) {
    phase_ = Phase::gathered;
    ++round_;
    if (blockIdx.x != 0) {
      if (threadIdx.x == 0) signals_[blockIdx.x].send(payload, round_);
    } else if (threadIdx.x != 0 && threadIdx.x < gridDim.x) {
      return signals_[threadIdx.x].await(round_);
    }
    return payload;
  }

  __device__ bool release(bool verdict) {
    phase_ = Phase::released;
    if (threadIdx.x == 0 && barrier_ != Barrier::block) {
      if (blockIdx.x == 0) {
        signals_[0].send(verdict ? 1 : 0, round_);
      } else {
        verdict = signals_[0].await(round_) != 0;
      }
    }
    return __syncthreads_or(verdict) != 0;
  }

  Barrier barrier_;
  Phase phase_ = Phase::released;
  Signal* signals_;
  std::uint64_t round_ = 0;
};

}  // namespace muda_like::detail
