#include "kernels/dam_break/dam_break.hpp"

#include "samples/front_end/drawing.hpp"
#include "samples/front_end/front_end.hpp"

namespace {

using namespace physics::dam_break;

constexpr double top_speed = 2;

std::string fixed(double value, int decimals) {
  std::ostringstream text;
  text << std::fixed << std::setprecision(decimals) << value;
  return text.str();
}

/// Draws the tank, the outline of the column as it stood, and the water coloured by its speed.
void draw_water(Picture& picture, const std::vector<Particle>& particles, int across, double time) {
  constexpr double scale = 150;
  const auto spot = [](double x, double y) { return Spot{60 + scale * x, 350 + scale * y}; };
  line(picture, spot(0, 2), spot(1, 2), 1.5, faint);
  line(picture, spot(1, 2), spot(1, 0), 1.5, faint);
  for (const Particle& p : particles) {
    dot(picture, spot(p.x, p.y), std::max(0.85 * scale / across, 1.1),
        heat(0.85 * std::hypot(p.vx, p.vy) / top_speed));
  }
  for (const double x : {0.F, tank_width}) line(picture, spot(x, 0), spot(x, 2.1), 3, ink);
  line(picture, spot(0, 0), spot(tank_width, 0), 3, ink);
  write(picture, spot(2.4, 1.9), "T = " + fixed(time, 2), ink);
  write(picture, spot(3.65, 1.9), "SPEED 0", ink);
  for (int i = 0; i < 100; ++i)
    line(picture, {695.0 + i, 635}, {695.0 + i, 647}, 2, heat(0.0085 * i));
  write(picture, {803, 635}, fixed(top_speed, 0), ink);
}

/// Plots the front so far as a line, and the measured one as dots.
void plot_front(Picture& picture, const std::vector<Measurement>& fronts) {
  constexpr double last = 3.5;
  const Colour ours = heat(0.25);
  const Colour theirs{0.85, 0.3, 0.15};
  const auto spot = [](Measurement m) {
    return Spot{60 + 825 * m.time / last, 55 + 60 * (m.front - 1)};
  };
  for (int half = 0; half <= 7; ++half) {
    const Spot foot = spot({half / 2.0, 1});
    line(picture, foot, spot({half / 2.0, 5}), 1, half == 0 ? ink : faint);
    write(picture, {foot.x - 15, foot.y - 22}, fixed(half / 2.0, 1), ink);
  }
  for (const double front : {5, 4, 3, 2, 1}) {
    line(picture, spot({0, front}), spot({last, front}), 1, front == 1 ? ink : faint);
    write(picture, {40, spot({0, front}).y - 6}, fixed(front, 0), ink);
  }
  write(picture, {440, 10}, "TIME T", ink);
  write(picture, {40, 310}, "FRONT", ink);
  for (std::size_t i = 1; i < fronts.size() && fronts[i].time <= last; ++i)
    line(picture, spot(fronts[i - 1]), spot(fronts[i]), 2.5, ours);
  for (const Measurement measured : martin_moyce) dot(picture, spot(measured), 4.5, theirs);
  line(picture, {80, 276}, {104, 276}, 2.5, ours);
  write(picture, {114, 270}, "SPH", ink);
  dot(picture, {92, 252}, 4.5, theirs);
  write(picture, {114, 246}, "MARTIN AND MOYCE 1952", ink);
}

void run(const FrontEnd& front, Settings settings, int frames) {
  if (settings.across == 0) settings.across = front.sized(200, 20);
  const double particles = 2.0 * settings.across * settings.across;
  front.require_memory(130 * particles);
  const auto simulation = simulate(front.device(), settings);
  std::printf("%.0f particles. Released at once, the water runs ahead of the experiment.\n",
              particles);
  std::printf("     T   front  Martin and Moyce\n");
  constexpr int measured = std::size(martin_moyce);
  Frame frame{};
  std::vector<Measurement> fronts{{0, 1}};
  double seconds = 0;
  for (int i = 0; i < frames; ++i) {
    const double time = i < measured ? martin_moyce[i].time
                                     : martin_moyce[measured - 1].time + 0.2 * (i + 1 - measured);
    seconds += seconds_of([&] { frame = simulation->advance_to(time); });
    fronts.push_back({time, frame.front});
    Picture picture{920, 690, {1, 1, 1}};
    draw_water(picture, simulation->particles(), settings.across, time);
    plot_front(picture, fronts);
    picture.write(front.picture_path(i + 1));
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
