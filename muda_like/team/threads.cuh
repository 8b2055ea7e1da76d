// The threads of a team that lies within one block: some lanes of a warp, or the whole block. They
// have the members that team/team.cuh lists.
#pragma once
#include "muda_like/team/gpu_threads.cuh"

namespace muda_like::detail {

/// `lanes` neighbouring threads of a warp. They never wait for the warp's other lanes.
template <int lanes>
class LaneThreads : public GpuThreads {
 public:
  static constexpr int fixed_size = lanes;

  [[nodiscard]] __device__ static int rank() { return static_cast<int>(threadIdx.x % lanes); }
  [[nodiscard]] __device__ static constexpr int size() { return lanes; }
  __device__ static void sync() { __syncwarp(mask()); }
  __device__ static void sync_for_leader() { sync(); }

  template <class T, class Op>
  __device__ static T fold_for_all(const T& value, int valid, const Op& op) {
    sync();
    return detail::fold_lanes<lanes, true>(value, valid, op, mask());
  }

  template <class T>
  __device__ static Prefixed<T> scan(const T& value) {
    return detail::scan_lanes<lanes>(value, mask());
  }

 private:
  [[nodiscard]] __device__ static unsigned mask() {
    return ~0U >> (32 - lanes) << (threadIdx.x % 32 / lanes * lanes);
  }
};

/// The room for one value of a fold. Folds of all types share three sizes, so any number of them
/// fit in one kernel.
template <class T>
inline constexpr std::size_t slot_bytes = sizeof(T) <= 8    ? 8
                                          : sizeof(T) <= 64 ? 64
                                                            : largest_fold_type;

/// Returns one of two sets of `count` slots in shared memory.
template <int count, std::size_t bytes>
__device__ unsigned char* fold_slots(unsigned set) {
  struct alignas(bytes) Slots {
    unsigned char sets[2][count * bytes];
  };
  __shared__ Slots slots;
  return slots.sets[set];
}

/// Folds up to 32 `values` in the calling warp. Its first lane gets the result, and with `for_all`
/// every lane does.
template <bool for_all, class T, class Op>
__device__ T fold_in_warp(const T* values, int count, const Op& op, const T& unused) {
  const auto lane = static_cast<int>(threadIdx.x % 32);
  return detail::fold_lanes<32, for_all>(lane < count ? T(values[lane]) : unused, count, op);
}

/// All the threads of a block, whose size is `threads` unless that is 0. It is a multiple of 32.
template <int threads = 0>
class BlockThreads : public GpuThreads {
 public:
  static constexpr int fixed_size = threads;

  [[nodiscard]] __device__ static int rank() { return static_cast<int>(threadIdx.x); }
  [[nodiscard]] __device__ static int size() {
    return threads != 0 ? threads : static_cast<int>(blockDim.x);
  }
  __device__ static void sync() { __syncthreads(); }
  __device__ static void sync_for_leader() { __syncthreads(); }
  __device__ static bool release(bool verdict) { return __syncthreads_or(verdict) != 0; }
  /// One block needs no memory to pass values between blocks.
  [[nodiscard]] __device__ static View<char> spare_memory() { return {}; }

  template <class T, class Op>
  __device__ T fold_for_leader(const T& value, int valid, const Op& op) {
    const T* const of_warp = fold_warps(value, valid, op);
    return rank() < 32 ? detail::fold_in_warp<false>(of_warp, (valid + 31) / 32, op, value) : value;
  }

  template <class T, class Op>
  __device__ T fold_for_all(const T& value, int valid, const Op& op) {
    const T* const of_warp = fold_warps(value, valid, op);
    constexpr int few = min_of(most_warps, 8);
    if (few < most_warps && valid > 32 * few)
      return detail::fold_in_warp<true>(of_warp, (valid + 31) / 32, op, value);
    T total = of_warp[0];  // For a few warps this is faster than shuffles.
#pragma unroll
    for (int warp = 1; warp < few; ++warp) {
      if (32 * warp < valid) total = detail::call_with_values<T>(op, total, of_warp[warp]);
    }
    return total;
  }

  template <class T, class Op, class Result>
  __device__ void fold_into(const Result& result, const T& value, int valid, const Op& op) {
    const T total = fold_for_leader(value, valid, op);
    if (rank() == 0) *result.address = result.template finish<GpuThreads>(total);
  }

  template <class T>
  __device__ Prefixed<T> scan(const T& value) {
    const Prefixed<T> in_warp = detail::scan_lanes<32>(value);
    const T* const of_warp = exchange(in_warp.total);
    const int lane = rank() % 32;
    const Prefixed<T> of_warps =
        detail::scan_lanes<32>(32 * lane < size() ? T(of_warp[lane]) : T(BytesOf<T>{}.get()));
    const T before = detail::shuffle(
        of_warps.before, [](unsigned word) { return __shfl_sync(~0U, word, rank() / 32); });
    return {Plus<T>{}(before, in_warp.before), of_warps.total};
  }

 private:
  static constexpr int most_warps = threads != 0 ? threads / 32 : 32;

  /// Folds within each warp, and returns the results after a barrier.
  template <class T, class Op>
  __device__ const T* fold_warps(T value, int valid, const Op& op) {
    __syncwarp();  // A warp that is still divergent would take a slow path at every shuffle.
    const int own = threads != 0 && valid == threads ? 32 : valid - rank() / 32 * 32;
    if (own > 1) value = detail::fold_lanes<32, false>(value, own, op);
    return exchange(value);
  }

  /// Returns the values of the first lanes of all the warps, after a barrier. It uses two sets of
  /// shared memory in turn, so that one fold may begin while other threads still read the one
  /// before.
  template <class T>
  __device__ const T* exchange(const T& value) {
    static_assert(sizeof(T) <= largest_fold_type, "the result of a fold is at most 512 bytes");
    auto* const of_warp = reinterpret_cast<T*>(fold_slots<most_warps, slot_bytes<T>>(set_ ^= 1));
    if (rank() % 32 == 0) new (&of_warp[rank() / 32]) T(value);
    __syncthreads();
    return of_warp;
  }

  unsigned set_ = 0;
};

/// Returns how many of this block's threads are among the first `valid` of the grid.
__device__ inline int valid_in_block(std::int64_t valid) {
  return static_cast<int>(clamp(valid - blockIdx.x * blockDim.x, 0, blockDim.x));
}

/// Returns how many blocks have any of the first `valid` threads of the grid.
__device__ inline int valid_blocks(std::int64_t valid) {
  const bool all = valid > (gridDim.x - 1) * blockDim.x;
  return static_cast<int>(all ? gridDim.x
                              : (static_cast<unsigned>(valid) + blockDim.x - 1) / blockDim.x);
}

}  // namespace muda_like::detail
