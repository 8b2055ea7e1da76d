#pragma once
#include <functional>
#include <muda_like/fuse.cuh>

#include "kernels/engine.hpp"

namespace physics {

using namespace muda_like;

/// Runs a time step a given number of times. What its views refer to must outlive it.
using Runner = std::function<void(StreamView, std::int64_t)>;

/// For steps that cannot be fused, and are long enough to be replayed one by one.
template <Step S>
Runner unfused_runner(Engine engine, S step) {
  if (engine == Engine::fused) throw std::invalid_argument{"this method cannot be fused"};
  if (engine == Engine::stream) {
    return [step](StreamView stream, std::int64_t n) { on(stream).then(Repeat{n, step}); };
  }
  return [graph = std::make_shared<Graph>(step)](StreamView stream, std::int64_t n) {
    on(stream).then(Repeat{n, *graph});
  };
}

/// One description of a step under any engine. `fastest` says which that is.
template <Step S>
Runner runner(Engine engine, Engine fastest, S step) {
  if (engine == Engine::fastest) engine = fastest;
  if (engine == Engine::stream) return unfused_runner(engine, step);
  if (engine == Engine::fused) {
    return [step](StreamView stream, std::int64_t n) { on(stream).then(Fuse{Repeat{n, step}}); };
  }
  return [step, graph = std::shared_ptr<Graph>{}, recorded = std::int64_t{-1}](
             StreamView stream, std::int64_t n) mutable {
    if (n != recorded) graph = std::make_shared<Graph>(Repeat{n, step});
    recorded = n;
    on(stream).then(*graph);
  };
}

}  // namespace physics
