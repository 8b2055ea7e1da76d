#pragma once
#include "muda_like/runtime/fault_record.hpp"

namespace muda_like::detail {

/// Returns true if this process shares the current device through the Multi-Process Service.
MUDA_LIKE_DETAIL_LOCAL inline bool is_under_mps() {
  int device = 0;
  int enabled = 0;
  if (cudaGetDevice(&device) != cudaSuccess ||
      cudaDeviceGetAttribute(&enabled, cudaDevAttrMpsEnabled, device) != cudaSuccess)
    cudaGetLastError();
  return enabled != 0;
}

/// Throws for a CUDA call that failed while doing `what`. If the cause is a kernel that trapped,
/// the message that the kernel left in the fault record replaces CUDA's.
[[noreturn]] MUDA_LIKE_DETAIL_LOCAL inline void fail(cudaError_t status, const std::string& what,
                                                     Where where) {
  cudaGetLastError();  // Otherwise the user's next check would report the same error again.
  if (status == cudaErrorNoDevice || status == cudaErrorInsufficientDriver) {
    raise(where, "no usable GPU: there is no CUDA device, or its driver is missing or too old",
          status);
  }
  if (is_sticky(status)) {
    for (int device = 0; device < max_devices; ++device) throw_fatal(device, status);
  }
  if (const char* const suspect = mailbox().suspect;
      suspect != nullptr && status == cudaErrorIllegalAddress) {
    raise(where, what + ": " + explain(status) + "; " + suspect, status);
  }
  if (status == cudaErrorNotSupported && is_under_mps()) {
    raise(where,
          what + ": " + explain(status) + "; this process runs under MPS, which allows no " +
              "device-side launches, and no cooperative launches in the body of a While or If",
          status);
  }
  raise(where, what + ": " + explain(status), status);
}

/// Throws unless `status` is `cudaSuccess`.
MUDA_LIKE_DETAIL_LOCAL inline void check(cudaError_t status, const char* call, const Where& where) {
  if (status != cudaSuccess) [[unlikely]] {
    fail(status, call, where);
  }
}

/// Turns the status of `cudaStreamQuery` or `cudaEventQuery` into an answer, and throws for an
/// error.
MUDA_LIKE_DETAIL_LOCAL inline bool is_ready(cudaError_t status, const char* call, Where where) {
  if (status == cudaErrorNotReady) return false;
  check(status, call, where);
  return true;
}

}  // namespace muda_like::detail
