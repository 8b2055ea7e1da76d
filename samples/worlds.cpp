#include "kernels/worlds/worlds.hpp"

#include "samples/front_end/front_end.hpp"
#include "samples/front_end/picture.hpp"

namespace {

using namespace physics::worlds;

/// Draws each world as a tile, scaled to its own largest deflection.
Picture draw(const Solution& solution) {
  const auto count = static_cast<int>(solution.passes.size());
  const auto across = static_cast<int>(std::ceil(std::sqrt(count)));
  Picture picture{across * side, (count + across - 1) / across * side};
  const float* u = solution.deflections.data();
  for (int w = 0; w < count; ++w, u += points) {
    const float peak = *std::max_element(u, u + points);
    for (int j = 0; j < points; ++j) {
      const int x = w % across * side + j % side;
      const int y = w / across * side + j / side;
      picture.at(x, y) = heat(std::sqrt(std::max(u[j] / peak, 0.F)));
    }
  }
  return picture;
}

void run(const FrontEnd& front, int count) {
  const std::vector<World> worlds = assortment(count != 0 ? count : front.sized(4096, 256));
  front.require_memory(4.0 * points * static_cast<double>(worlds.size()));
  const Solution solution = solve(front.device(), worlds);
  double worst = 0;
  for (std::size_t w = 0; w < worlds.size(); ++w) {
    worst = std::max(worst, error_of(worlds[w], &solution.deflections[w * points]));
  }
  const auto [fewest, most] = std::ranges::minmax(solution.passes);
  std::printf("%zu worlds of %d points took from %d to %d passes\n", worlds.size(), points, fewest,
              most);
  std::printf("the largest error against the sine series is %.2g of a world's peak\n", worst);
  if (worst > 1e-4) throw std::runtime_error{"that is over the tolerance of 1e-4"};
  draw(solution).write(front.picture_path());
  std::printf("wrote %s\n", front.picture_path().c_str());
}

}  // namespace

int main(int argc, char** argv) {
  FrontEnd front{"worlds", "Thousands of small membranes, each solved by its own team"};
  int count = 0;
  front.number("--worlds", count, 1, 100'000, "4096 on the GPU by default");
  return front.run(argc, argv, [&] { run(front, count); });
}
