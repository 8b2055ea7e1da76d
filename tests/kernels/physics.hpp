// Each check that has a published or derived answer runs on the CPU and on the GPU.
#pragma once
#include <vector>

#include "kernels/engine.hpp"
#include "tests/support/testing.hpp"

using physics::Device;
using physics::Engine;

constexpr Engine engines[] = {Engine::stream, Engine::graph, Engine::fused};

#define CPU_CASE(name) TEST_CASE((name) * doctest::test_suite("cpu"))
#define GPU_CASE(name) TEST_CASE((name) * doctest::test_suite("gpu"))
#define LARGE_GPU_CASE(name) TEST_CASE((name) * doctest::test_suite("gpu large"))
