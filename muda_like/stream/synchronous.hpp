#pragma once
#include <cstdlib>

#include "muda_like/stream/stream.hpp"

namespace muda_like::detail {

/// True if the environment sets `MUDA_LIKE_SYNC` to anything but 0.
inline const bool is_synchronous = [] {
  const char* const value = std::getenv("MUDA_LIKE_SYNC");
  return value != nullptr && *value != '\0' && std::strcmp(value, "0") != 0;
}();

/// Under `MUDA_LIKE_SYNC`, waits for the step that was just enqueued from `where` and throws its
/// failure. A step that is being recorded has not run, so it is left alone.
inline void finish_if_synchronous(StreamView stream, Where where) {
  if (!is_synchronous || stream.is_capturing(where)) [[likely]] {
    return;
  }
  try {
    const RelaxedCapture relaxed;
    stream.synchronize({{}, "", 0, false, nullptr});
  } catch (const Error& error) {
    raise(where, std::string{"MUDA_LIKE_SYNC found that this failed: "} + error.what(),
          error.code());
  }
}

}  // namespace muda_like::detail
