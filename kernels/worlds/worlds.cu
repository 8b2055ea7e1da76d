#include <algorithm>

#include "kernels/engine.cuh"
#include "kernels/worlds/worlds.hpp"

namespace physics::worlds {
namespace {

constexpr int most_passes = 200;
constexpr int vectors = 3;

/// Solves one world by conjugate gradients, and returns the number of passes. `work` has room for
/// the solver's vectors.
template <class Team>
__host__ __device__ int solve_one(Team& team, World world, View<float> work, View<float> u) {
  const View<float> residual = work.subview(0, points);
  const View<float> direction = work.subview(points, points);
  const View<float> product = work.subview(2 * points, points);
  const auto multiply = [&](int j) {
    const int x = j % side;
    const int y = j / side;
    const float around = (x > 0 ? direction(j - 1) : 0) + (x < side - 1 ? direction(j + 1) : 0) +
                         (y > 0 ? direction(j - side) : 0) +
                         (y < side - 1 ? direction(j + side) : 0);
    return direction(j) + world.stiffness * (4 * direction(j) - around);
  };
  team.for_each(points, [&](int j) {
    u(j) = 0;
    direction(j) = residual(j) = j == world.load_x + side * world.load_y ? 1 : 0;
  });
  int pass = 0;
  for (float left = 1; !(left < 1e-12F) && pass < most_passes; ++pass) {
    const float length =
        left / team.sum(points, [&](int j) { return (product(j) = multiply(j)) * direction(j); });
    const float next = team.sum(points, [&](int j) {
      u(j) += length * direction(j);
      residual(j) -= length * product(j);
      return residual(j) * residual(j);
    });
    team.for_each(points, [&](int j) { direction(j) = residual(j) + next / left * direction(j); });
    left = next;
  }
  return pass;
}

struct SolveWorld {
  __host__ __device__ void operator()(auto& team, int w) const {
    const View<float> work = team.template shared<float>(vectors * points);
    const int taken =
        solve_one(team, worlds(w), work, deflections.subview(std::int64_t{w} * points, points));
    team.once([&] { passes(w) = taken; });
  }

  View<const World> worlds;
  View<float> deflections;
  View<int> passes;
};

}  // namespace

Solution solve(Device device, const std::vector<World>& worlds) {
  const Executor exec = executor_of(device);
  Arena memory{exec};
  const SolveWorld each{memory.array(worlds, "worlds"),
                        memory.array<float>(points * std::ssize(worlds), "deflections"),
                        memory.array<int>(std::ssize(worlds), "passes")};
  on(exec).then(ParallelFor{teams<64>(worlds.size(), sizeof(float) * vectors * points), each});
  Solution solution{exec.read(each.deflections), exec.read(each.passes)};
  if (const auto stuck = std::ranges::count(solution.passes, most_passes); stuck > 0) {
    throw std::runtime_error{"conjugate gradients did not converge in " + std::to_string(stuck) +
                             " worlds"};
  }
  return solution;
}

}  // namespace physics::worlds
