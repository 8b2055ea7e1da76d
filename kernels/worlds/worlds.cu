#include <algorithm>
#include <muda_like/muda_like.cuh>

#include "kernels/serial_team.hpp"
#include "kernels/worlds/worlds.hpp"

namespace physics::worlds {
namespace {

using namespace muda_like;

constexpr int most_passes = 200;
constexpr int vectors = 3;

/// Solves one world by conjugate gradients, and returns the number of passes. `work` has room for
/// the solver's vectors.
#pragma nv_exec_check_disable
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

Solution solve_on_gpu(const std::vector<World>& worlds) {
  const Stream stream;
  const DeviceBuffer<World> on_device(worlds, "worlds");
  DeviceBuffer<float> deflections(points * worlds.size(), "deflections");
  DeviceBuffer<int> passes(worlds.size(), "passes");
  on(stream).then(
      ParallelFor{teams<64>(worlds.size(), sizeof(float) * vectors * points),
                  [all = on_device.view(), u = deflections.view(), taken = passes.view()]
                  __device__(auto& team, int w) {
                    const View<float> work = team.template shared<float>(vectors * points);
                    const int count =
                        solve_one(team, all(w), work, u.subview(std::int64_t{w} * points, points));
                    team.once([&] { taken(w) = count; });
                  }});
  return {deflections.to_host(stream), passes.to_host(stream)};
}

Solution solve_on_cpu(const std::vector<World>& worlds) {
  Solution solution{std::vector<float>(points * worlds.size()), {}};
  SerialTeam team;
  float work[vectors * points];
  for (const World& world : worlds) {
    float* const u = &solution.deflections[points * solution.passes.size()];
    solution.passes.push_back(solve_one(team, world, {work, vectors * points}, {u, points}));
  }
  return solution;
}

}  // namespace

Solution solve(Device device, const std::vector<World>& worlds) {
  Solution solution = device == Device::gpu ? solve_on_gpu(worlds) : solve_on_cpu(worlds);
  if (const auto stuck = std::ranges::count(solution.passes, most_passes); stuck > 0) {
    throw std::runtime_error{"conjugate gradients did not converge in " + std::to_string(stuck) +
                             " worlds"};
  }
  return solution;
}

}  // namespace physics::worlds
