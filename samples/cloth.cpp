#include "kernels/cloth/cloth.hpp"

#include "samples/front_end/front_end.hpp"
#include "samples/front_end/picture.hpp"

namespace {

using namespace physics::cloth;

/// Shaded points under a depth test, seen from above and to one side.
class Camera {
 public:
  void plot(Vec at, Vec normal, Colour colour) {
    const double x = pixels * (0.5 + at.dot(right) / 2.6);
    const double y = pixels * (0.5 + at.dot(up) / 2.6);
    double& nearest = depth_.at(x, y).x;
    if (at.dot(back) < nearest) return;
    nearest = at.dot(back);
    const double lit =
        std::abs(normal.dot({-0.1, 0.7, 0.7})) / std::sqrt(normal.dot(normal) + 1e-30);
    picture.at(x, y) = colour * (0.25 + 0.75 * lit);
  }

  static constexpr int pixels = 600;
  Picture picture{pixels, pixels, {0.96, 0.96, 0.94}};

 private:
  static constexpr Vec right{0.8, 0, -0.6}, up{-0.168, 0.96, -0.224}, back{0.576, 0.28, 0.768};
  Picture depth_{pixels, pixels, {-9, 0, 0}};
};

Picture draw(const Model& model, const std::vector<Vec>& at) {
  Camera camera;
  for (int ring = 0; ring < 600; ++ring) {
    for (int turn = 0; turn < 1200; ++turn) {
      const double a = M_PI * ring / 600;
      const double b = M_PI * turn / 600;
      const Vec normal{std::sin(a) * std::cos(b), std::cos(a), std::sin(a) * std::sin(b)};
      camera.plot(normal * (0.95 * model.sphere_radius), normal, {0.6, 0.62, 0.68});
    }
  }
  const int n = model.width;
  const auto node = [&](int x, int y) {
    return at[std::clamp(y, 0, n - 1) * n + std::clamp(x, 0, n - 1)];
  };
  const auto normal = [&](int x, int y) {
    const Vec u = node(x + 1, y) - node(x - 1, y);
    const Vec v = node(x, y + 1) - node(x, y - 1);
    return Vec{u.y * v.z - u.z * v.y, u.z * v.x - u.x * v.z, u.x * v.y - u.y * v.x};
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
