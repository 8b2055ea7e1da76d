#pragma once
#include <cstdio>
#include <stdexcept>
#include <string>

#include "muda_like/error/where.hpp"

namespace muda_like {
namespace detail {

/// True for the errors that CUDA calls sticky: every later call in the process fails with them too.
constexpr bool is_sticky(cudaError_t code) {
  // Older toolkits lack some of the names. They are cudaErrorContained, IllegalAddress,
  // LaunchTimeout, Assert, TensorMemoryLeak, MpsClientTerminated and ExternalDevice.
  for (const int sticky : {226, 700, 702, 710, 721, 810, 911}) {
    if (code == sticky) return true;
  }
  return code >= cudaErrorHardwareStackError && code <= cudaErrorLaunchFailure;
}

}  // namespace detail

/// The exception that the library throws. Its message starts with the user's file and line, and
/// gives the value that was wrong.
class Error : public std::runtime_error {
 public:
  Error(cudaError_t code, const std::string& message) : std::runtime_error{message}, code_{code} {}

  /// Returns CUDA's status or, if the library itself refused, the status that is nearest in
  /// meaning.
  [[nodiscard]] cudaError_t code() const noexcept { return code_; }
  /// Returns true if the process can no longer use the device.
  [[nodiscard]] bool is_fatal() const noexcept { return detail::is_sticky(code_); }

 private:
  cudaError_t code_;
};

namespace detail {

/// Fills in up to three `%lld` of a pattern. The pattern must be the library's and never a user's
/// text.
inline std::string format(const char* pattern, long long a = 0, long long b = 0, long long c = 0) {
  char text[320];
  std::snprintf(text, sizeof text, pattern, a, b, c);
  return text;
}

/// The start of a message: "file:line: ", or the name of the kernel in a `__PRETTY_FUNCTION__`.
inline std::string prefix(const std::string& file, int line) {
  if (line != 0) return file + format(":%lld: ", line);
  const auto name = file.rfind("= ");
  if (name == std::string::npos) return file;
  return "kernel " + file.substr(name + 2, file.size() - name - 3) + ": ";
}

/// Throws an `Error` that blames the call site `where`.
[[noreturn]] inline void raise(Where where, const std::string& what,
                               cudaError_t code = cudaErrorInvalidValue) {
  throw Error{code, prefix(where.on_device ? "device code" : where.file, where.line) + what};
}

/// Returns CUDA's name for a status, with advice where CUDA's own description gives none.
inline std::string explain(cudaError_t code) {
  const std::string name = cudaGetErrorName(code);
  switch (code) {
    case cudaErrorLaunchPendingCountExceeded:
      return name + ": too many launches are pending; launch fewer, use NestedFor, or call " +
             "set_pending_launch_limit";
    case cudaErrorStreamCaptureInvalidated:
      return name + ": a call that cannot be recorded, such as cudaStreamSynchronize, " +
             "cudaDeviceSynchronize or cudaMalloc, was made while recording";
    case cudaErrorStreamCaptureUnjoined:
      return name + ": a stream was forked while recording and never joined";
    default:
      return name + ": " + cudaGetErrorString(code);
  }
}

}  // namespace detail
}  // namespace muda_like
