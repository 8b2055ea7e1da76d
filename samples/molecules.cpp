#include "kernels/molecules/molecules.hpp"

#include "samples/front_end/drawing.hpp"
#include "samples/front_end/front_end.hpp"

namespace {

using namespace physics::molecules;

/// Plots the radial distribution function, whose last bin ends at `reach`.
Picture draw(const std::vector<double>& g, double reach) {
  constexpr int highest = 4;
  Picture picture{800, 450, {1, 1, 1}};
  const auto spot = [&](double r, double value) {
    return Spot{50 + 720 * r / reach, 55 + 90 * std::min<double>(value, highest)};
  };
  for (int r = 0; r <= reach; ++r) {
    line(picture, spot(r, 0), spot(r, highest), 1, r == 0 ? ink : faint);
    write(picture, {spot(r, 0).x - 4, 33}, std::to_string(r), ink);
  }
  for (int value = highest; value >= 0; --value) {
    line(picture, spot(0, value), spot(reach, value), 1, value == 0 ? ink : faint);
    write(picture, {30, spot(0, value).y - 6}, std::to_string(value), ink);
  }
  write(picture, {30, 427}, "DENSITY AROUND AN ATOM AGAINST THE MEAN", ink);
  write(picture, {300, 10}, "DISTANCE IN DIAMETERS", ink);
  const auto at = [&](std::size_t bin) {
    return spot((static_cast<double>(bin) + 0.5) * reach / static_cast<double>(g.size()), g[bin]);
  };
  for (std::size_t bin = 1; bin < g.size(); ++bin)
    line(picture, at(bin - 1), at(bin), 2.5, heat(0.25));
  return picture;
}

void run(const FrontEnd& front, Settings settings, std::int64_t steps) {
  constexpr std::int64_t per_replay = 1000;
  if (settings.cubes == 0) settings.cubes = front.sized(40, 8);
  if (steps == 0) steps = front.sized(5000, 1000);
  front.require_memory((250.0 + 4 * settings.most_neighbours) * settings.atoms());
  const auto liquid = simulate(front.device(), settings);
  const Means start = liquid->means();
  require_below("the lattice's energy less the direct sum",
                start.potential - lattice_energy(settings), 1e-3);
  const double seconds = FrontEnd::in_parts(
      steps, [&](std::int64_t part) { liquid->advance(part); },
      front.sized<std::int64_t>(per_replay, 0));
  const Means end = liquid->means();
  std::printf("%d atoms, %lld steps of %.1f us, %d lists; the temperature is now %.3f\n",
              settings.atoms(), static_cast<long long>(steps),
              1e6 * seconds / static_cast<double>(steps), liquid->rebuilds(), end.kinetic / 1.5);
  const double replays = std::max(1.0, static_cast<double>(steps) / per_replay);
  require_below("the drift of an atom's energy in 1,000 steps",
                (end.kinetic + end.potential - start.kinetic - start.potential) / replays, 2e-3);
  require_below("the drift of its momentum", std::sqrt(end.momentum.dot(end.momentum)) / replays,
                1e-5);
  const auto reach = static_cast<float>(std::min(5.0, 0.49 * settings.side()));
  draw(liquid->radial_distribution(reach, 150), reach).write(front.picture_path());
  std::printf("wrote %s\n", front.picture_path().c_str());
}

}  // namespace

int main(int argc, char** argv) {
  FrontEnd front{"molecules", "A Lennard-Jones liquid with a Verlet list"};
  Settings settings{.cubes = 0};
  std::int64_t steps = 0;
  front.number("--cubes", settings.cubes, 4, 160,
               "Cubes of four atoms along a side; 40 on the GPU by default");
  front.number("--temperature", settings.temperature, 0, 3, "At the start; 1.44 by default");
  front.number("--neighbours", settings.most_neighbours, 1, 1000,
               "The room in an atom's list; 128 by default");
  front.number("--steps", steps, 1, 1e12, "5,000 on the GPU by default");
  return front.run(argc, argv, [&] { run(front, settings, steps); });
}
