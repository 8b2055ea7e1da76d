#include "kernels/cloth/cloth.hpp"

#include "samples/front_end/camera.hpp"
#include "samples/front_end/front_end.hpp"

namespace {

using namespace physics::cloth;

Picture draw(const Model& model, const std::vector<Vec>& at) {
  Camera camera{2.6};
  camera.sphere({}, 0.95 * model.sphere_radius, {0.6, 0.62, 0.68});
  const int n = model.width;
  const auto node = [&](int x, int y) {
    return at[std::clamp(y, 0, n - 1) * n + std::clamp(x, 0, n - 1)];
  };
  const auto normal = [&](int x, int y) {
    return (node(x + 1, y) - node(x - 1, y)).cross(node(x, y + 1) - node(x, y - 1));
  };
  constexpr int samples = 1200;  // Across the cloth: a few to a pixel.
  for (int row = 0; row < samples; ++row) {
    for (int column = 0; column < samples; ++column) {
      const double s = (n - 1.0) * column / samples;
      const double t = (n - 1.0) * row / samples;
      const auto blend = [&, x = static_cast<int>(s), y = static_cast<int>(t)](const auto& of) {
        return (of(x, y) * (1 + x - s) + of(x + 1, y) * (s - x)) * (1 + y - t) +
               (of(x, y + 1) * (1 + x - s) + of(x + 1, y + 1) * (s - x)) * (t - y);
      };
      const bool dark = (row / 100 + column / 100) % 2 == 0;
      camera.plot(blend(node), blend(normal),
                  dark ? Colour{0.8, 0.2, 0.2} : Colour{0.95, 0.85, 0.75});
    }
  }
  return camera.picture;
}

void run(const FrontEnd& front, int size, int frames) {
  constexpr int steps = 24;
  if (size == 0) size = front.sized(128, 24);
  front.require_memory(150.0 * size * size);
  const Scene scene = drape(size);
  const auto simulation = simulate(front.device(), scene, front.engine());
  std::printf("%d x %d masses, %d steps a frame\n", size, size, steps);
  for (int frame = 1; frame <= frames; ++frame) {
    std::int64_t iterations = 0;
    const double seconds = seconds_of([&] { iterations = simulation->advance(steps); });
    draw(scene.model, simulation->positions()).write(front.picture_path(frame));
    std::printf("%s: %lld iterations in %.2f ms\n", front.picture_path(frame).c_str(),
                static_cast<long long>(iterations), 1e3 * seconds);
  }
}

}  // namespace

int main(int argc, char** argv) {
  FrontEnd front{"cloth", "An implicit mass-spring cloth drapes over a sphere"};
  int size = 0;
  int frames = 15;
  front.offer_engines();
  front.number("--size", size, 2, 40'000, "Masses along an edge; 128 on the GPU by default");
  front.number("--frames", frames, 1, 9999, "Of a tenth of a second; 15 by default");
  return front.run(argc, argv, [&] { run(front, size, frames); });
}
