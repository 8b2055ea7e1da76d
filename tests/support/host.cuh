#pragma once
#include "tests/support/gpu.cuh"
#include "tests/support/stand_in/stand_in.hpp"

using stand_in::state;

template <class Move>
bool emulate_moves() {
  const auto effect = [](void** arguments) -> std::function<void()> {
    return [move = *static_cast<Move*>(*arguments)] {
      std::copy_n(move.from, move.kept, move.to);
      std::fill(move.to + move.kept, move.to + move.total, 0);
    };
  };
  return state()
      .emulated.emplace(reinterpret_cast<const void*>(detail::move_bytes<Move>), effect)
      .second;
}

inline const bool emulates_moves =
    emulate_moves<detail::ByteMove>() && emulate_moves<detail::ByteWrite>();

/// Gives a property of the stand-in another value until the end of the scope.
template <class T>
class Pretend {
 public:
  Pretend(T& property, T value) : property_{property}, old_{std::exchange(property, value)} {}
  Pretend(const Pretend&) = delete;
  ~Pretend() { property_ = old_; }

 private:
  T& property_;
  T old_;
};

/// Checks that a scope releases all that it takes, once, on the right device.
class Balanced {
 public:
  Balanced() = default;
  Balanced(const Balanced&) = delete;
  Balanced& operator=(const Balanced&) = delete;
  ~Balanced() {
    CHECK(live() == before_);
    for (const std::string& misuse : state().misuses) FAIL_CHECK(misuse);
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
