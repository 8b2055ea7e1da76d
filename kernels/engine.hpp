#pragma once
#include <cstdint>

namespace physics {

/// The CPU drivers share their maths with the GPU code, and are the oracle of its tests.
enum class Device : std::uint8_t { cpu, gpu };

/// How the steps of a simulation are run on the GPU.
enum class Engine : std::uint8_t { fastest, stream, graph, fused };

}  // namespace physics
