#pragma once
#include <doctest/doctest.h>

#include <algorithm>
#include <cstdlib>
#include <ostream>
#include <string>

#include "muda_like/error/error.hpp"

namespace testing {

/// True under compute-sanitizer.
inline bool sanitized() { return std::getenv("MUDA_LIKE_SANITIZED") != nullptr; }

/// False under those of its tools that cannot follow a graph's conditional nodes.
inline bool can_loop() { return std::getenv("MUDA_LIKE_NO_LOOPS") == nullptr; }

/// The multiprocessors that `tools/test --gpu --multiprocessors` asks for, or else 0.
inline int small_gpu_size() {
  const char* const asked = std::getenv("MUDA_LIKE_MULTIPROCESSORS");
  return asked != nullptr ? std::stoi(asked) : 0;
}

/// Makes a green context of that size current in the calling thread.
void use_small_gpu_if_asked();

/// Sends all later device allocations through an allocator that fills them with junk.
void poison_memory();

/// A size that the sanitizer gets through.
inline int scaled(int n, int most = 20'001) { return sanitized() ? std::min(n, most) : n; }

/// For a test that traps or resets the device: runs it again in a child, checks that it exits
/// there with `status`, and gives true. In the child it gives false, as it does under the
/// sanitizer, which loses track of children.
bool ran_in_own_process(std::string* output = nullptr, int status = 0);

/// What `action` throws.
template <class Action>
muda_like::Error error_of(Action action) {
  try {
    action();
  } catch (const muda_like::Error& error) {
    return error;
  }
  return {cudaSuccess, "(nothing was thrown)"};
}

inline bool mentions(const muda_like::Error& error, const std::string& part) {
  return std::string{error.what()}.find(part) != std::string::npos;
}

}  // namespace testing

/// Checks that a stream or an event has not finished, which shows that no call has waited for it.
/// A sanitizer may make any call wait, so the check is left out under one.
#define CHECK_PENDING(work)                                 \
  do {                                                      \
    if (!testing::sanitized()) CHECK_FALSE((work).query()); \
  } while (false)

#define CHECK_MENTIONS(error, part) \
  CHECK_MESSAGE(testing::mentions(error, part), std::string{(error).what()})

/// Checks that the statement throws an `Error` whose message holds `part`.
#define CHECK_ERROR(part, ...)                                   \
  do {                                                           \
    const auto thrown = testing::error_of([&] { __VA_ARGS__; }); \
    CHECK_MENTIONS(thrown, part);                                \
  } while (false)
