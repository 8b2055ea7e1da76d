// The user's call site, by which errors name a file and a line.
//
// nvcc expands an extended lambda that is written in place into several lines, and the host
// compiler then sees the rest of that statement at later lines than the true one. The invariant
// here is that no such line is ever reported. A `Statement` is a temporary that lives to the end of
// the user's statement, and meanwhile overrides the line of every call site in the same function.
// The one made by `on(...)`, which comes before the lambdas, supplies the true line. The one made
// by a lambda given to a step says that the line is unknown, and such a step takes the line of the
// chain that later runs it.
#pragma once
#include <cuda_runtime_api.h>

namespace muda_like::detail {

/// True if this translation unit is built with the per-thread default stream. It is deliberately
/// not `inline`, because each unit needs its own answer.
#ifdef CUDA_API_PER_THREAD_DEFAULT_STREAM
constexpr bool per_thread_unit = true;
#else
constexpr bool per_thread_unit = false;
#endif

/// A place in the user's source.
struct Place {
  const char* file;
  const char* function;  ///< This is null if `file` holds a signature that names a kernel.
  int line;              ///< This is 0 if it is not known.

  [[nodiscard]] bool is_in(const Place& other) const {
    return file == other.file && function == other.function;
  }
};

/// The statement that this thread is executing, if a `Statement` marks it.
inline thread_local Place current_statement{};
/// True while a chain runs steps whose own lines may all be shifted.
inline thread_local bool steps_are_shifted = false;

/// A call site, which the library's functions take as a last parameter with a default value.
/// Default arguments are evaluated in the caller's translation unit, so the values are right even
/// where the linker has merged the inline functions that take them.
struct Where {
  /// Stands first so that a string or a number never converts to a call site by accident.
  struct Here {};

  __host__ __device__ Where(Here /*unused*/ = {}, const char* file_name = __builtin_FILE(),
                            int line_number = __builtin_LINE(),
                            bool per_thread_default = per_thread_unit,
                            [[maybe_unused]] const char* function_name = __builtin_FUNCTION())
      : file{file_name}, line{line_number}, per_thread{per_thread_default} {
#ifdef __CUDA_ARCH__
    on_device = true;
#else
    function = function_name;
    if (is_in_current_statement()) line = current_statement.line;
#endif
  }

  [[nodiscard]] bool is_in_current_statement() const {
    return current_statement.is_in({file, function, line});
  }

  /// Returns this call site as that of a step. Its lambda may have been converted after it was
  /// made.
  [[nodiscard]] __host__ __device__ Where of_step([[maybe_unused]] const char* kind) const {
    Where site = *this;
#ifndef __CUDA_ARCH__
    if (is_in_current_statement()) site.line = current_statement.line;
    if (site.step == nullptr) site.step = kind;
#endif
    return site;
  }

  /// Returns this call site or, if its line is not known, that of the chain that is running it.
  [[nodiscard]] __host__ __device__ Where as_run() const {
    Where site = *this;
#ifndef __CUDA_ARCH__
    const bool unknown = line == 0 || (steps_are_shifted && is_in_current_statement());
    if (unknown && function != nullptr && made_in == nullptr && current_statement.line != 0) {
      site.made_in = file;
      site.file = current_statement.file;
      site.line = current_statement.line;
    }
#endif
    return site;
  }

  const char* file;
  const char* function =
      nullptr;                    ///< This is null if `file` holds a signature that names a kernel.
  const char* step = nullptr;     ///< The kind and name of the step, if this is a step's call site.
  const char* made_in = nullptr;  ///< The step's own file, if `file` and `line` are its chain's.
  int line;                       ///< This is 0 if it is not known.
  bool per_thread;                ///< True if a null stream means `cudaStreamPerThread` here.
  bool on_device = false;         ///< True if `file` points into device memory.
};

/// The step that `on_host` is running in this thread, if it is one of the library's.
inline thread_local const Where* step_on_host = nullptr;

/// Marks the statement in which it is a temporary. It does nothing in device code.
class Statement {
 public:
  /// Marks the statement at `site`, whose line is shifted unless it is `trusted`.
  __host__ __device__ Statement([[maybe_unused]] Where site = {},
                                [[maybe_unused]] bool trusted = true) {
#ifndef __CUDA_ARCH__
    const bool is_marked = site.is_in_current_statement();
    outer_ = current_statement;
    outer_is_shifted_ = steps_are_shifted;
    // A chain from an earlier statement is about to run steps that were made around a lambda.
    steps_are_shifted = trusted && is_marked && outer_.line == 0;
    if (trusted || !is_marked)
      current_statement = {site.file, site.function, trusted ? site.line : 0};
#endif
  }
  Statement(const Statement&) = delete;
  __host__ __device__ ~Statement() {
#ifndef __CUDA_ARCH__
    current_statement = outer_;
    steps_are_shifted = outer_is_shifted_;
#endif
  }

 private:
  Place outer_{};
  bool outer_is_shifted_ = false;
};

}  // namespace muda_like::detail
