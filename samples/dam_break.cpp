#include "kernels/dam_break/dam_break.hpp"

#include "samples/front_end/front_end.hpp"
#include "samples/front_end/picture.hpp"

namespace {

using namespace physics::dam_break;

Picture draw(const std::vector<Particle>& particles, int across) {
  constexpr double scale = 160;
  Picture picture{static_cast<int>(scale * tank_width), 400, {0.96, 0.96, 0.94}};
  for (const Particle& p : particles) {
    picture.disc(scale * p.x, scale * p.y, std::max(0.8 * scale / across, 1.0),
                 heat(std::hypot(p.vx, p.vy) / 2.4));
  }
  return picture;
}

void run(const FrontEnd& front, Settings settings, int frames) {
  if (settings.across == 0) settings.across = front.sized(200, 20);
  const double particles = 2.0 * settings.across * settings.across;
  front.require_memory(90 * particles);
  const auto simulation = simulate(front.device(), settings);
  std::printf("%.0f particles. Released at once, the water runs ahead of the experiment.\n",
              particles);
  std::printf("     T   front  Martin and Moyce\n");
  constexpr int measured = std::size(martin_moyce);
  Frame frame{};
  double seconds = 0;
  for (int i = 0; i < frames; ++i) {
    const double time = i < measured ? martin_moyce[i].time
                                     : martin_moyce[measured - 1].time + 0.2 * (i + 1 - measured);
    seconds += seconds_of([&] { frame = simulation->advance_to(time); });
    draw(simulation->particles(), settings.across).write(front.picture_path(i + 1));
    std::printf("%6.2f  %6.2f  ", time, frame.front);
    if (i < measured) {
      const double theirs = martin_moyce[i].front;
      std::printf("%4.2f (%+3.0f%%)  ", theirs, 100 * (frame.front / theirs - 1));
    }
    std::printf("%s\n", front.picture_path(i + 1).c_str());
  }
  std::printf("%lld steps, %.3g particle-steps/s\n", static_cast<long long>(frame.steps),
              particles * static_cast<double>(frame.steps) / seconds);
}

}  // namespace

int main(int argc, char** argv) {
  FrontEnd front{"dam_break", "A column of water collapses, by smoothed-particle hydrodynamics"};
  Settings settings{.across = 0};
  int frames = std::size(martin_moyce);
  front.number("--size", settings.across, 4, 20'000,
               "Particles across the column; 200 on the GPU by default");
  front.number("--frames", frames, 1, 9999,
               "One for each of the 15 measurements by default; then every 0.2");
  front.number("--courant", settings.courant, 0.01, 10, "Scales the time step; 0.4 by default");
  return front.run(argc, argv, [&] { run(front, settings, frames); });
}
