#pragma once
#include "muda_like/view/extent.cuh"

namespace muda_like::detail {

/// Returns the first number from `low` up to `high` for which `is_before` is false, or `high` if
/// there is none. It must be true for all the numbers before that one, and for none after.
///
/// Each group of `lanes` neighbouring lanes makes one search, and probes that many numbers in each
/// round. One lane is therefore a binary search. With more, the whole warp must call it.
template <int lanes, class N, class IsBefore>
__device__ __forceinline__ N partition_point(N low, N high, const IsBefore& is_before) {
  const auto lane = static_cast<int>(threadIdx.x % lanes);
  while (lanes == 1 ? low < high : __any_sync(~0U, low < high) != 0) {
    const N step = (high - low) / (lanes + 1) + 1;
    const N probe = low + step * (lane + 1) - 1;
    int passed = (lanes == 1 || probe < high) && is_before(probe) ? 1 : 0;
    if constexpr (lanes > 1) {
      const unsigned votes = __ballot_sync(~0U, passed) >> (threadIdx.x % 32 - lane);
      passed = __ffs(static_cast<int>(~votes | 1U << lanes)) - 1;
    }
    high = min(high, low + step * (passed + 1) - 1);
    low += step * passed;
  }
  return low;
}

}  // namespace muda_like::detail
