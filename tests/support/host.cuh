#pragma once
#include "tests/support/gpu.cuh"
#include "tests/support/stand_in/stand_in.hpp"

using stand_in::state;

inline std::function<void()> emulate_byte_move(void** arguments) {
  return [move = *static_cast<detail::ByteMove*>(*arguments)] {
    std::copy_n(move.from, move.kept, move.to);
    std::fill(move.to + move.kept, move.to + move.total, 0);
  };
}

inline const bool emulates_byte_moves =
    state()
        .emulated
        .emplace(reinterpret_cast<const void*>(detail::move_bytes<detail::ByteMove>),
                 emulate_byte_move)
        .second;

/// Checks that a scope releases all that it takes, once, on the right device.
class Balanced {
 public:
  Balanced() = default;
  Balanced(const Balanced&) = delete;
  Balanced& operator=(const Balanced&) = delete;
  ~Balanced() {
    CHECK(live() == before_);
    CHECK_MESSAGE(state().misuses.empty(), state().misuses[0]);
    state().misuses.clear();
  }

 private:
  // Sets up each device, and releases what callbacks have dropped and graphs that were retired.
  static std::size_t live() {
    for (const int device : {1, 0}) {
      cudaSetDevice(device);
      const Event owner;
      for (const auto use : {detail::Use::temporary, detail::Use::scratch})
        detail::pool_for(use, device, {});
      detail::wait_for_device();
    }
    return state().live.size();
  }

  std::size_t before_ = live();
};
