#pragma once
#include <cstdint>

namespace physics {

/// Where a simulation runs. The CPU runs the same steps as the GPU, by `on_host`.
enum class Device : std::uint8_t { cpu, gpu };

/// How the steps of a simulation are run on the GPU.
enum class Engine : std::uint8_t { fastest, stream, graph, fused };

}  // namespace physics
