#pragma once
#include "kernels/machine.cuh"
#include "kernels/soft_body/body.cuh"

namespace physics::soft_body {

/// Owns the memory of a body, on either side.
class Workspace {
 public:
  Workspace(Device device, const Scene& scene);

  [[nodiscard]] const Body& body() const { return body_; }

  /// Makes room for twice as many contacts as have been wanted. Steps of the old `body()` dangle.
  void grow(StreamView stream);

 private:
  Body make_body(const Scene& scene);
  Triplets make_triplets(std::int64_t fixed, std::int64_t most_contacts);

  Device device_;
  Memory lasting_, growing_;
  std::optional<AppendList<unsigned>> list_;  // On the CPU the list is made of plain views instead.
  AppendCounts counts_;
  Body body_;
};

}  // namespace physics::soft_body
