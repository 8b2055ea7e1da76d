// Turns the samples' flags `--device`, `--threads` and `--engine` into an executor and steps.
#pragma once
#include <muda_like/fuse.cuh>
#include <muda_like/portable.cuh>

#include "kernels/engine.hpp"

namespace physics {

using namespace muda_like;

Executor executor_of(Device device);

/// Runs a time step a given number of times, and waits for that.
using Runner = std::function<void(std::int64_t)>;

/// Returns a runner that makes all the time steps one graph or one kernel, if the `engine` says so.
/// `fastest` says which engine that is.
template <Step S>
Runner runner(const Executor& exec, Engine engine, Engine fastest, const S& step) {
  if (engine == Engine::fastest) engine = fastest;
  return [=, steps = AnyPortableStep{}, made = std::int64_t{0}](std::int64_t n) mutable {
    if (n != made) {
      steps = engine == Engine::fused ? AnyPortableStep{Fuse{Repeat{n, step}}} : Repeat{n, step};
      if (engine == Engine::graph) steps = exec.record(steps);
      made = n;
    }
    on(exec).then(steps).synchronize();
  };
}

}  // namespace physics
