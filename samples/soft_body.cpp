#include "kernels/soft_body/soft_body.hpp"

#include "samples/front_end/camera.hpp"
#include "samples/front_end/front_end.hpp"

namespace {

using namespace physics::soft_body;

/// Draws the body with a chequer that is fixed to its material, on a chequered ground.
Picture draw(const Scene& scene, int size, const std::vector<Vec>& at) {
  const Model& model = scene.model;
  const auto is_dark = [](Vec p, double squares) {
    return std::lround(std::floor(p.x * squares) + std::floor(p.z * squares)) % 2 == 0;
  };
  Camera camera{1.5, {0, 0.3, 0}};
  for (int i = 0; i < 1400 * 1400; ++i) {
    const int row = i / 1400;
    const Vec p{i % 1400 / 700.0 - 1, model.ground, row / 700.0 - 1};
    camera.plot(p, {0, 1, 0}, Colour{1.1, 1.1, 1.08} * (is_dark(p, 4) ? 0.92 : 1));
  }
  camera.sphere(model.centre, model.radius, {0.6, 0.62, 0.68});
  for (const Triangle triangle : scene.mesh.surface) {
    const auto corner = [&](const std::vector<Vec>& of, int a) { return of[triangle.node[a]]; };
    const Vec u = corner(at, 1) - corner(at, 0);
    const Vec v = corner(at, 2) - corner(at, 0);
    const std::vector<Vec>& rest = scene.mesh.positions;
    const Vec middle = (corner(rest, 0) + corner(rest, 1) + corner(rest, 2)) * (0.999 / 3);
    const Colour colour = is_dark(middle + Vec{0.5, 0, 0.5}, size / std::ceil(size / 6.0))
                              ? Colour{0.15, 0.55, 0.75}
                              : Colour{0.75, 0.92, 0.98};
    const int n = 1 + static_cast<int>(Camera::pixels * std::sqrt(u.dot(u) + v.dot(v)));
    for (int i = 0; i <= n; ++i) {
      for (int j = 0; i + j <= n; ++j)
        camera.plot(corner(at, 0) + (u * i + v * j) * (1.0 / n), u.cross(v), colour);
    }
  }
  return camera.picture;
}

void print_times(const Statistics& spent, double seconds) {
  constexpr const char* names[stages] = {"finding contacts", "derivatives", "assembly",
                                         "conjugate gradients", "line search"};
  const auto row = [&](const char* name, double ms) {
    std::printf("  %-20s %10.2f %6.1f%%\n", name, ms, 0.1 * ms / seconds);
  };
  std::printf("  %-20s %10s %7s\n", "where the time went", "ms", "share");
  double rest = 1e3 * seconds;
  for (int stage = 0; stage < stages; ++stage) {
    row(names[stage], spent.milliseconds[stage]);
    rest -= spent.milliseconds[stage];
  }
  row("the rest", rest);
}

void run(const FrontEnd& front, int size, std::int64_t steps, const Model& chosen) {
  if (size == 0) size = front.sized(30, 6);
  front.require_memory(2500.0 * size * size * (size + 7));
  Scene scene = slab(size);
  scene.model.young = chosen.young;
  scene.model.most_iterations = chosen.most_iterations;
  std::printf("%zu tetrahedra, %zu nodes\n", scene.mesh.tetrahedra.size(),
              scene.mesh.positions.size());
  const auto body = simulate(front.device(), scene);
  const double seconds = FrontEnd::in_parts(steps, [&](std::int64_t part) { body->advance(part); });
  const Statistics spent = body->statistics();
  std::printf("%lld steps of %.3g ms each took %lld Newton iterations and %lld passes\n",
              static_cast<long long>(steps), 1e3 * seconds / static_cast<double>(steps),
              static_cast<long long>(spent.iterations), static_cast<long long>(spent.passes));
  std::printf("steps done again with a longer list of contacts: %d\n", spent.regrowths);
  print_times(spent, seconds);
  draw(scene, size, body->positions()).write(front.picture_path());
  std::printf("wrote %s\n", front.picture_path().c_str());
}

}  // namespace

int main(int argc, char** argv) {
  FrontEnd front{"soft_body", "A soft slab falls onto a sphere, by implicit finite elements"};
  int size = 0;
  std::int64_t steps = 50;
  Model chosen = slab(1).model;
  front.number("--size", size, 2, 400, "Cubes along an edge; 30 on the GPU by default");
  front.number("--steps", steps, 1, 1e9, "Time steps of 0.01 s; 50 by default");
  front.number("--stiffness", chosen.young, 1, 1e12, "Young's modulus in Pa; 40000 by default");
  front.number("--iterations", chosen.most_iterations, 1, 1e6,
               "The most of Newton's in a step; 200 by default");
  return front.run(argc, argv, [&] { run(front, size, steps, chosen); });
}
