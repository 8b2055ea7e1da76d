#pragma once
#include <cstdint>

namespace physics {

/// Where a simulation runs. It stands for an `Executor` in code that nvcc does not compile.
struct Device {
  static const Device cpu, gpu;

  /// Returns the GPU if there is one, and else the CPU. Throws if a GPU is there but fails.
  static Device best();
  /// Returns the number of the CPU's threads that run steps.
  [[nodiscard]] int thread_count() const;

  bool is_gpu;
  int threads = 0;  ///< On the CPU, 0 means all of them.
};

inline constexpr Device Device::cpu{false};
inline constexpr Device Device::gpu{true};

/// How the steps of a simulation are run on the GPU.
enum class Engine : std::uint8_t { fastest, stream, graph, fused };

}  // namespace physics
