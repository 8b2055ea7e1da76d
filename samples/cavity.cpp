#include "kernels/cavity/cavity.hpp"

#include <random>

#include "samples/front_end/front_end.hpp"
#include "samples/front_end/picture.hpp"

namespace {

using namespace physics::cavity;

/// Speed as colour, under short streamlines.
Picture draw(const Flow& flow) {
  constexpr int pixels = 600;
  Picture picture{pixels, pixels};
  const auto colour = [](float2 u) { return heat(std::sqrt(std::hypot(u.x, u.y))); };
  for (int y = 0; y < pixels; ++y) {
    for (int x = 0; x < pixels; ++x) {
      picture.at(x, y) = colour(flow.at((x + 0.5) / pixels, (y + 0.5) / pixels));
    }
  }
  std::mt19937 random{1};
  std::uniform_real_distribution<double> anywhere;
  for (int line = 0; line < 700; ++line) {
    double x = anywhere(random);
    double y = anywhere(random);
    for (int point = 0; point < 200; ++point) {
      const float2 u = flow.at(x, y);
      const double stride = 0.5 / pixels / (std::hypot(u.x, u.y) + 1e-12);
      picture.at(x * pixels, y * pixels) = colour(u) * 0.6 + Colour{0.4, 0.4, 0.4};
      x += u.x * stride;
      y += u.y * stride;
    }
  }
  return picture;
}

void run(const FrontEnd& front, Settings settings, std::int64_t steps) {
  if (settings.size == 0) settings.size = front.sized(256, 64);
  if (settings.reynolds == 0) settings.reynolds = front.sized(1000, 100);
  if (steps == 0) steps = settings.steps_to_settle();
  if (steps % 2 != 0) throw std::invalid_argument{"--steps must be even"};
  settings.engine = front.engine();
  const double cells = 1.0 * settings.size * settings.size;
  front.require_memory(80 * cells);

  const auto simulation = simulate(front.device(), settings);
  const double seconds =
      FrontEnd::in_parts(steps / 2, [&](std::int64_t pairs) { simulation->advance(2 * pairs); });
  const Flow flow = simulation->flow();
  if (!std::ranges::all_of(flow.cells, [](float2 u) { return std::hypot(u.x, u.y) < 3; })) {
    throw std::runtime_error{"the flow became unstable; raise --size or lower --reynolds"};
  }
  const double updates = cells * static_cast<double>(steps) / seconds;
  std::printf("%d x %d cells, Re %g, %lld steps: %.3g cell updates/s, %.3g GB/s\n", settings.size,
              settings.size, settings.reynolds, static_cast<long long>(steps), updates,
              72e-9 * updates);
  const std::vector<Deviation> tables = deviations(flow, settings.reynolds);
  if (tables.empty()) std::printf("there are published tables only for Re 100 and 1000\n");
  for (const Deviation& table : tables) {
    std::printf("centreline error against %s: %.4f of the lid speed (tolerance %g)\n", table.source,
                table.error, table.tolerance);
  }
  draw(flow).write(front.picture_path());
  std::printf("wrote %s\n", front.picture_path().c_str());
}

}  // namespace

int main(int argc, char** argv) {
  FrontEnd front{"cavity", "The lid-driven cavity, by lattice Boltzmann"};
  Settings settings{.size = 0, .reynolds = 0};
  std::int64_t steps = 0;
  front.offer_engines();
  front.number("--size", settings.size, 8, 46'000, "Cells along a wall; 256 on the GPU by default");
  front.number("--reynolds", settings.reynolds, 1, 1e5, "1000 on the GPU by default");
  front.number("--steps", steps, 2, 1e12, "An even number; by default, until the flow has settled");
  return front.run(argc, argv, [&] { run(front, settings, steps); });
}
