#pragma once
#include <cstdio>
#include <stdexcept>
#include <string>
#include <string_view>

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

/// Fills in up to four `%lld` of a pattern. The pattern must be the library's and never a user's
/// text.
inline std::string format(const char* pattern, long long a = 0, long long b = 0, long long c = 0,
                          long long d = 0) {
  char text[320];
  std::snprintf(text, sizeof text, pattern, a, b, c, d);
  return text;
}

/// Returns true for a header of the library, whose lines would tell a user nothing.
inline bool is_library_file(std::string_view file) {
  constexpr std::string_view here = __FILE__;
  return file.starts_with(here.substr(0, here.rfind("error/error.hpp")));
}

/// Puts the call site before `what`, and the step, if it is known, after it.
inline std::string locate(Where where, const std::string& what) {
  const std::string file = where.file;
  const auto kernel = file.rfind("= ");
  std::string start;
  if (where.function == nullptr && where.line == 0 && kernel != std::string::npos) {
    start = "kernel " + file.substr(kernel + 2, file.size() - kernel - 3) + ": ";
  } else if (!file.empty() && !is_library_file(file)) {
    start = file + (where.line != 0 ? format(":%lld: ", where.line) : ": ");
  }
  std::string step = where.step != nullptr ? where.step : "";
  const char* const made_in = where.made_in != nullptr ? where.made_in
                              : where.line == 0        ? where.file
                                                       : "";
  if (where.function != nullptr && *where.function != '\0' && *made_in != '\0' &&
      !is_library_file(made_in)) {
    step += std::string{step.empty() ? "in " : ", made in "} + where.function + " of " + made_in;
  }
  return start + what + (step.empty() ? "" : " (" + step + ')');
}

/// Throws an `Error` that blames the call site `where`, or else the chain that is running.
[[noreturn]] inline void raise(Where where, const std::string& what,
                               cudaError_t code = cudaErrorInvalidValue) {
  if (where.on_device) where.file = "device code";
  if (is_library_file(where.file)) where.line = 0;
  throw Error{code, locate(where.as_run(), what)};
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
    case cudaErrorLaunchTimeout:
      return name +
             ": the watchdog of a GPU that drives a display ended a kernel that ran for too " +
             "long. A Fuse or a Cooperative is one kernel however many passes it makes, so make " +
             "fewer in each, or use a Graph or a GPU with no display";
    default:
      return name + ": " + cudaGetErrorString(code);
  }
}

}  // namespace detail
}  // namespace muda_like
