#pragma once
#include "muda_like/runtime/fault_record.hpp"

namespace muda_like::detail {

/// Throws for a failed CUDA call. If a kernel trapped, its own account replaces CUDA's.
[[noreturn]] inline void fail(cudaError_t status, const std::string& what, Where where) {
  cudaGetLastError();  // Or the user's next check would report it again.
  if (status == cudaErrorNoDevice || status == cudaErrorInsufficientDriver) {
    raise(where, "no usable GPU: there is no CUDA device, or its driver is missing or too old",
          status);
  }
  if (is_sticky(status)) {
    for (FaultRecord& record : fault_records) {
      Fault& fault = record.of[Fault::fatal];
      if (acquire(fault.published) != 0) throw Error{status, fault.message()};
    }
  }
  raise(where, what + ": " + explain(status), status);
}

inline void check(cudaError_t status, const char* call, Where where) {
  if (status != cudaSuccess) [[unlikely]] {
    fail(status, call, where);
  }
}

/// The answer of a `cudaStreamQuery` or `cudaEventQuery`.
inline bool is_ready(cudaError_t status, const char* call, Where where) {
  if (status == cudaErrorNotReady) return false;
  check(status, call, where);
  return true;
}

}  // namespace muda_like::detail
