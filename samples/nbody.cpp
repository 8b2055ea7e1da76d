#include "kernels/nbody/scenes.hpp"
#include "samples/front_end/front_end.hpp"
#include "samples/front_end/picture.hpp"

namespace {

using namespace physics::nbody;

enum class Scene : std::uint8_t { solar, plummer, galaxies };

struct Flags {
  Scene scene = Scene::plummer;
  Settings settings;
  int bodies = 0;
  std::int64_t steps = -1;
  int bits = 0;
};

constexpr int pixels = 720;

template <class Real>
void plot(Picture& picture, const System<Real>& system, Scene scene) {
  const double across = scene == Scene::solar ? 66 : scene == Scene::plummer ? 5 : 9;
  const double glow = std::min(0.8, 12'000.0 / static_cast<double>(system.bodies.size()));
  for (std::size_t i = 0; i < system.bodies.size(); ++i) {
    const double x = (system.bodies[i].at.x / across + 0.5) * pixels;
    const double y = (system.bodies[i].at.y / across + 0.5) * pixels;
    if (scene == Scene::solar) {
      picture.disc(x, y, i == 4 ? 7 : 2, heat(i == 4 ? 1 : 0.8 - 0.15 * static_cast<double>(i)));
      continue;
    }
    const Colour tint =
        scene == Scene::galaxies && i % 2 == 0 ? Colour{1, 0.55, 0.25} : Colour{0.3, 0.55, 1};
    Colour& pixel = picture.at(x, y);
    pixel += (Colour{1, 1, 1} - pixel) * tint * std::sqrt(glow) * 0.6;
  }
}

template <class Real>
void run(const FrontEnd& front, Flags flags) {
  const Scene scene = flags.scene;
  Settings settings = flags.settings;
  settings.engine = front.engine();
  settings.softening = scene == Scene::solar     ? 0
                       : scene == Scene::plummer ? 0.01
                                                 : galaxy_softening;
  if (scene == Scene::solar && flags.bodies != 0) {
    throw std::invalid_argument{"--bodies: the solar system always has five"};
  }
  if (settings.method == Method::tree && settings.engine == physics::Engine::fused) {
    throw std::invalid_argument{"--method tree sorts the bodies, so it cannot be fused"};
  }
  const int n = flags.bodies != 0 ? flags.bodies : front.sized(131'072, 600);
  const std::int64_t steps = flags.steps >= 0          ? flags.steps
                             : scene == Scene::solar   ? 1000
                             : scene == Scene::plummer ? 200
                                                       : 1200;
  front.require_memory(1.0 * n * sizeof(Real) * (settings.method == Method::tree ? 48 : 16));
  const System<Real> start = scene == Scene::solar     ? solar_system<Real>()
                             : scene == Scene::plummer ? plummer<Real>(n)
                                                       : galaxies<Real>(n);
  const auto simulation = simulate(front.device(), start, settings);
  const double first_energy = simulation->energy();
  Picture picture{pixels, pixels};
  const double seconds = FrontEnd::in_parts(steps, [&](std::int64_t part) {
    simulation->advance(part);
    if (scene == Scene::solar) plot(picture, simulation->state(), scene);
  });
  const System<Real> end = simulation->state();

  std::printf("%zu bodies, %lld steps\n", end.bodies.size(), static_cast<long long>(steps));
  std::printf("energy at the start %.9f", first_energy);
  if (scene == Scene::solar) std::printf("  (published %.9f)", solar_energy_at_start);
  if (scene == Scene::plummer) std::printf("  (theory %.2f)", plummer_energy);
  std::printf("\nenergy at the end   %.9f", simulation->energy());
  if (scene == Scene::solar && steps == 1000)
    std::printf("  (published %.9f)", solar_energy_after_1000);
  if (scene == Scene::plummer) {
    std::printf("\nhalf-mass radius    %.4f  (theory %.4f)", half_mass_radius(end),
                plummer_half_mass_radius);
  }
  if (steps > 0) {
    const double each = seconds / static_cast<double>(steps);
    std::printf("\n%.3g ms a step", 1e3 * each);
    if (settings.method == Method::direct) {
      std::printf(", %.3g interactions/s", std::pow(end.bodies.size(), 2) / each);
    }
  }
  plot(picture, end, scene);
  picture.write(front.picture_path());
  std::printf("\nwrote %s\n", front.picture_path().c_str());
}

}  // namespace

int main(int argc, char** argv) {
  FrontEnd front{"nbody", "Gravitating bodies"};
  Flags flags;
  front.offer_engines();
  front.choice(
      "--scene", flags.scene,
      {{"solar", Scene::solar}, {"plummer", Scene::plummer}, {"galaxies", Scene::galaxies}},
      "plummer by default");
  front.choice("--method", flags.settings.method,
               {{"direct", Method::direct}, {"tree", Method::tree}},
               "All pairs, the default, or Barnes-Hut");
  front.choice("--precision", flags.bits, {{"float", 32}, {"double", 64}},
               "double for the solar system and float otherwise, by default");
  front.number("--bodies", flags.bodies, 2, 1e9, "131072 on the GPU by default");
  front.number("--steps", flags.steps, 0, 1e12, "Time steps of 0.01");
  front.number("--opening-angle", flags.settings.opening_angle, 0.01, 1,
               "Of the tree; 0.5 by default");
  return front.run(argc, argv, [&] {
    const bool wide = flags.bits == 0 ? flags.scene == Scene::solar : flags.bits == 64;
    wide ? run<double>(front, flags) : run<float>(front, flags);
  });
}
