// The threads of a fused kernel that has several blocks. team/team.cuh explains the barriers that
// they provide.
//
// In a grid, a barrier is a counter to which each block adds one, and which each then watches. In
// the first half of a split barrier only block 0 watches it. A fold costs no more trips through
// memory than a barrier, because every block folds all the blocks' shares itself. All threads agree
// on the numbers to wait for, so nothing ever needs clearing.
//
// A cluster has a barrier in hardware, which serves for either half. Before it, each block writes
// its share of a fold into the shared memory of all the others, and the leader its verdict.
//
// A part that one block is wide enough for is left to block 0, as work for one thread is left to
// the leader. The team is then narrow: its barriers and folds are those of that block, and the
// other blocks go on to wait at the next barrier that needs them.
#pragma once
#include "muda_like/team/signals.cuh"
#include "muda_like/team/team.cuh"

namespace muda_like::detail {

/// How much of the GPU a fused kernel spans, and so which barrier it needs.
enum class BarrierKind : std::uint8_t { block, cluster, grid };

/// The largest block of a fused kernel, and also the most blocks that it can have.
inline constexpr int fused_threads = 1024;
/// The most blocks in a cluster that every GPU with clusters allows, and that any does.
inline constexpr int portable_cluster = 8, largest_cluster = 16;

/// The device memory through which the blocks of a fused kernel synchronize. It is followed by two
/// sets of a share for each block, and then by spare memory for the parts.
struct alignas(256) GridBarrierState {
  static constexpr std::size_t spare_per_block = 4096;

  /// Returns the size of it all.
  static std::size_t bytes(std::int64_t blocks) {
    return sizeof(GridBarrierState) +
           static_cast<std::size_t>(blocks) * (2 * largest_fold_type + spare_per_block);
  }

  Signal ready, greeted;  ///< These two are used only at the start.
  Signal arrived, released;
  Versioned sent[fused_threads];  ///< Each block's share of a fold that only the leader needs.
};

/// All the threads of a cluster or a cooperative grid, as team/team.cuh describes them.
class GridThreads : public GpuThreads {
 public:
  static constexpr int fixed_size = 0;

  /// The state is scratch memory, which may hold anything, so a grid begins by clearing it.
  __device__ GridThreads(BarrierKind kind, GridBarrierState* state) : kind_{kind}, state_{state} {
    is_narrow_ = kind == BarrierKind::block;
    // A block's shared memory exists only once the block has started.
    if (is_cluster()) cluster_barrier();
    if (kind != BarrierKind::grid) return;
    if (threadIdx.x == 0) state->sent[blockIdx.x].store({0, UINT64_MAX});
    if (rank() == 0) {
      state->greeted.store_relaxed(0);
      state->arrived.store_relaxed(0);
      state->released.store_relaxed(0);
    }
    greet();
  }

  [[nodiscard]] __device__ static int rank() { return int(blockIdx.x * blockDim.x + threadIdx.x); }
  [[nodiscard]] __device__ static int size() { return int(gridDim.x * blockDim.x); }

  /// It does as much of a barrier as the phase leaves to do, which in a user's part is a whole one.
  __device__ void sync() {
    if (is_narrow_) return block_.sync();
    if (phase_ == Phase::leader_only && !is_cluster()) release(false);
    if (phase_ == Phase::working || phase_ == Phase::leader_only) barrier(false, true);
    phase_ = Phase::working;
  }

  /// Unless the leader has worked alone since the last barrier, all of block 0 then sees the
  /// writes.
  __device__ void sync_for_leader() {
    if (is_narrow_) return block_.sync();
    if (phase_ == Phase::working || phase_ == Phase::released) barrier(false, blockIdx.x == 0);
    phase_ = Phase::leader_only;
  }

  [[nodiscard]] __device__ bool is_narrow() const { return is_narrow_; }
  /// Leaves all work to block 0 until `widen`. The other blocks must make no call in between.
  __device__ void narrow() {
    sync_for_leader();
    is_narrow_ = true;
  }
  /// Afterwards the leader sees what its block has written, and can release the others.
  __device__ void widen() {
    block_.sync();
    is_narrow_ = false;
  }

  __device__ bool release(bool verdict) {
    if (is_narrow_) return block_.release(verdict);
    phase_ = Phase::released;
    if (is_cluster()) {
      __shared__ bool told;
      if (rank() < 32) {
        verdict = __any_sync(~0U, verdict) != 0;
        if (threadIdx.x < gridDim.x) *in_block_of_cluster(&told, threadIdx.x) = verdict;
      }
      cluster_barrier();
      return told;
    }
    releases_ += 2;
    if (rank() == 0) {
      state_->released.store_release(releases_ + (verdict ? 1 : 0));
    } else if (threadIdx.x == 0) {
      verdict = state_->released.wait_for(releases_) % 2 != 0;
    }
    return __syncthreads_or(verdict) != 0;
  }

  template <class T, class Op>
  __device__ T fold_for_all(const T& value, int valid, const Op& op) {
    // Inside a user's loop the compiler would keep all that follows from this in registers.
    asm volatile("" : "+r"(valid));
    if (is_narrow_) return block_.fold_for_all(value, valid, op);
    const int blocks = is_plain_sum<T, Op> ? static_cast<int>(gridDim.x) : valid_blocks(valid);
    const T share = block_.fold_for_leader(
        value, is_plain_sum<T, Op> ? block_.size() : valid_in_block(valid), op);
    if constexpr (fits_cluster<T>) {
      if (is_cluster()) {
        // The whole first warp has the block's share of a plain sum.
        const T* const shares = send_in_cluster<is_plain_sum<T, Op>>(share);
        cluster_barrier();
        const auto block = static_cast<int>(threadIdx.x % largest_cluster);
        return detail::fold_lanes<largest_cluster, true>(block < blocks ? shares[block] : value,
                                                         blocks, op);
      }
    }
    const T* const shares = send_in_memory(share);
    barrier(true, true);
    return block_.fold_for_all(share_of(shares, blocks, value), blocks, op);
  }

  template <class T, class Op, class Result>
  __device__ void fold_into(const Result& result, const T& value, int valid, const Op& op) {
    if (is_narrow_) return block_.fold_into(result, value, valid, op);
    const int blocks = valid_blocks(valid);
    if (can_store_once<T> && result.is_for_all) {
      auto* const cell = reinterpret_cast<volatile Versioned*>(result.address);
      Versioned old{};
      if (threadIdx.x == 0) old.version = cell->version;
      const T* const shares = publish(value, valid, op);
      barrier(true, true);
      if (threadIdx.x == 0) old.bits = cell->bits;
      const T total = block_.fold_for_leader(share_of(shares, blocks, value), blocks, op);
      if (threadIdx.x == 0) store_once(cell, old, result.template finish<GpuThreads>(total));
      __syncthreads();
      phase_ = Phase::folded;
      return;
    }
    phase_ = Phase::leader_only;
    const T share = gather(value, valid, op);
    if (blockIdx.x != 0) return;
    const T total = block_.fold_for_leader(share, blocks, op);
    if (threadIdx.x == 0) *result.address = result.template finish<GpuThreads>(total);
  }

  template <class T>
  __device__ Prefixed<T> scan(const T& value) {
    const Prefixed<T> in_block = block_.scan(value);
    if (is_narrow_) return in_block;
    const T* const shares = send(in_block.total);
    barrier(true, true);
    const T zero = BytesOf<T>{}.get();
    const auto sum_of_first = [&](unsigned blocks) {
      return block_.fold_for_all(share_of(shares, static_cast<int>(blocks), zero),
                                 static_cast<int>(gridDim.x), Plus<T>{});
    };
    const T before = sum_of_first(blockIdx.x);
    return {Plus<T>{}(before, in_block.before), sum_of_first(gridDim.x)};
  }

  /// Returns device memory that a part may use until the next part begins.
  [[nodiscard]] __device__ View<char> spare_memory() const {
    if (kind_ == BarrierKind::block) return {};
    return {shares(2), gridDim.x * GridBarrierState::spare_per_block};
  }

 private:
  /// Who may have written since the last barrier: nobody, any thread, or the leader alone. After a
  /// fold nobody has either, and the leader knows that all blocks have arrived.
  enum class Phase : std::uint8_t { released, working, leader_only, folded };

  /// Larger shares would take too much shared memory, so they go through device memory.
  template <class T>
  static constexpr bool fits_cluster = sizeof(T) <= 64;

#if defined(__CUDA_ARCH__) && __CUDA_ARCH__ >= 900
  template <class T>
  static constexpr bool can_store_once = sizeof(T) <= sizeof(std::uint64_t);
#else
  template <class T>
  static constexpr bool can_store_once = false;
#endif

  /// Every block stores the result of a fold, so that none has to wait for another's store. A slow
  /// block must not undo what a fast one's next step has written there, so only the first store
  /// takes effect: it also advances the version that the others expect.
  template <class T>
  __device__ static void store_once(volatile Versioned* cell, Versioned old, const T& value) {
    if constexpr (can_store_once<T>) {
      std::uint64_t bits = 0;
      memcpy(&bits, static_cast<const void*>(&value), sizeof(T));
      asm volatile(
          "{ .reg .b128 old, next; mov.b128 old, {%1, %2}; mov.b128 next, {%3, %4};"
          "  atom.relaxed.gpu.cas.b128 old, [%0], old, next; }"
          :
          : "l"(cell), "l"(old.bits), "l"(old.version), "l"(bits), "l"(old.version + 1)
          : "memory");
    }
  }

  /// Stands in for a grid's first barrier, whose counter is not yet known to be clear. Block 0
  /// keeps saying that it is until all have answered. Each other block first overwrites that
  /// signal, in case it is stale.
  __device__ void greet() const {
    if (rank() == 0) {
      do state_->ready.store_release(1);
      while (state_->greeted.load_acquire() != gridDim.x - 1);
    } else if (threadIdx.x == 0) {
      state_->ready.store_relaxed(0);
      state_->ready.wait_for(1);
      state_->greeted.increment_release();
    }
    __syncthreads();
  }

  [[nodiscard]] __device__ char* shares(unsigned set) const {
    return reinterpret_cast<char*>(state_ + 1) + set * gridDim.x * largest_fold_type;
  }

  /// Folds within the block, and stores that share. The two sets take turns, as those of a block
  /// do.
  template <class T, class Op>
  __device__ const T* publish(const T& value, int valid, const Op& op) {
    return send(block_.fold_for_leader(value, valid_in_block(valid), op));
  }

  /// Stores the share that thread 0 has, and returns where all the blocks' shares will be.
  template <class T>
  __device__ const T* send(const T& share) {
    if constexpr (fits_cluster<T>) {
      if (is_cluster()) return send_in_cluster<false>(share);
    }
    return send_in_memory(share);
  }

  template <bool is_in_all_lanes, class T>
  __device__ const T* send_in_cluster(T share) {
    auto* const set = reinterpret_cast<T*>(fold_slots<largest_cluster, slot_bytes<T>>(set_ ^= 1));
    if (!is_in_all_lanes && threadIdx.x < 32)
      share = detail::shuffle(share, [](unsigned word) { return __shfl_sync(~0U, word, 0); });
    if (threadIdx.x < gridDim.x) new (in_block_of_cluster(set, threadIdx.x) + blockIdx.x) T(share);
    return set;
  }

  template <class T>
  __device__ const T* send_in_memory(const T& share) {
    auto* const set = reinterpret_cast<T*>(shares(set_ ^= 1));
    if (threadIdx.x == 0) new (set + blockIdx.x) T(share);
    return set;
  }

  /// Announces this block's arrival, and returns the share of block `b` to thread `b` of block 0.
  /// The leader sees all earlier writes after that block's next barrier.
  template <class T, class Op>
  __device__ T gather(const T& value, int valid, const Op& op) {
    if constexpr (sizeof(T) <= sizeof(std::uint64_t)) {
      if (!is_cluster()) return gather_small(value, valid, op);
    }
    const T* const shares = publish(value, valid, op);
    barrier(true, blockIdx.x == 0);
    return blockIdx.x == 0 ? share_of(shares, valid_blocks(valid), value) : value;
  }

  /// In a grid a small share is sent with the number of the barrier by a relaxed store, so block 0
  /// can fold it while it still waits.
  template <class T, class Op>
  __device__ T gather_small(const T& value, int valid, const Op& op) {
    T share = block_.fold_for_leader(value, valid_in_block(valid), op);
    Versioned sent{0, arrivals_ += gridDim.x};
    memcpy(&sent.bits, static_cast<const void*>(&share), sizeof(T));
    if (threadIdx.x == 0) state_->sent[blockIdx.x].store(sent);
    if (threadIdx.x == blockDim.x - 1) {  // The first threads are busy with the fold.
      state_->arrived.increment_release();
      if (blockIdx.x == 0) state_->arrived.wait_for(arrivals_);
    }
    if (blockIdx.x != 0 || threadIdx.x == 0 || threadIdx.x >= gridDim.x) return share;
    do sent = state_->sent[threadIdx.x].load();
    while (sent.version != arrivals_);
    memcpy(static_cast<void*>(&share), &sent.bits, sizeof(T));
    return share;
  }

  template <class T>
  __device__ static T share_of(const T* shares, int blocks, const T& unused) {
    return static_cast<int>(threadIdx.x) < blocks ? shares[threadIdx.x] : unused;
  }

  [[nodiscard]] __device__ bool is_cluster() const { return kind_ == BarrierKind::cluster; }

  /// Announces that this block has arrived and, if it `waits`, waits until all have. A block that
  /// `has_met` has just passed a barrier of its own.
  __device__ void barrier(bool has_met, bool waits) {
    if (is_cluster()) return cluster_barrier();
    if (!has_met) __syncthreads();
    arrivals_ += gridDim.x;
    if (threadIdx.x == 0) state_->arrived.increment_release();
    if (!waits) return;
    if (threadIdx.x == 0) state_->arrived.wait_for(arrivals_);
    __syncthreads();
  }

  BarrierKind kind_;
  Phase phase_ = Phase::released;
  bool is_narrow_ = false;
  GridBarrierState* state_;
  BlockThreads<> block_;
  unsigned arrivals_ = 0, releases_ = 0, set_ = 0;
};

}  // namespace muda_like::detail
