#pragma once
#include "kernels/engine.cuh"
#include "kernels/soft_body/body.cuh"

namespace physics::soft_body {

/// Owns the memory of a body, on either side.
class Workspace {
 public:
  Workspace(const Executor& exec, const Scene& scene);

  [[nodiscard]] const Body& body() const { return body_; }

  /// Makes room for twice as many contacts as have been wanted. Steps of the old `body()` dangle.
  void grow();

 private:
  Body make_body(const Scene& scene);
  Triplets make_triplets(std::int64_t fixed, std::int64_t most_contacts);

  Arena lasting_, growing_;
  View<AppendCounts, 0> counts_;  // They tell how many contacts were wanted.
  Body body_;
};

}  // namespace physics::soft_body
