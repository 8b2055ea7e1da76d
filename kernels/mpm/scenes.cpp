#include <algorithm>
#include <cmath>
#include <functional>
#include <numbers>
#include <optional>
#include <random>
#include <stdexcept>

#include "kernels/mpm/mpm.hpp"

namespace physics::mpm {
namespace {

/// Offers `make` each point of a lattice of two to a cell's edge, which is shaken by up to `jitter`
/// of its spacing.
void fill(Scene& scene, float jitter, const std::function<std::optional<Grain>(Vec)>& make) {
  std::mt19937 random{1};
  std::uniform_real_distribution<float> shake{-0.5F, 0.5F};
  const auto place = [&](int i) {
    return (static_cast<float>(i) + 0.5F + jitter * shake(random)) /
           static_cast<float>(2 * scene.cells);
  };
  const int past = 2 * (scene.cells - margin);
  for (int z = 2 * margin; z < past; ++z) {
    for (int y = 2 * margin; y < past; ++y) {
      for (int x = 2 * margin; x < past; ++x) {
        if (const auto grain = make({place(x), place(y), place(z)})) scene.grains.push_back(*grain);
      }
    }
  }
}

}  // namespace

float Scene::time_step() const {
  float fastest = 0;
  for (const Material& m : materials) {
    const float stiffness = m.young * (1 - m.poisson) / (1 + m.poisson) / (1 - 2 * m.poisson);
    fastest = std::max(fastest, std::sqrt(stiffness / m.density));
  }
  return 0.4F / static_cast<float>(cells) / fastest;
}

Scene ring_and_tower(int cells) {
  Scene scene{cells, 9.81F, {{2500, 2.5e5F, 0.35F}, {1500, 2e5F, 0.3F, 35}}, {}};
  const float floor = static_cast<float>(margin) / static_cast<float>(cells);
  fill(scene, 0.9F, [&](Vec at) -> std::optional<Grain> {
    const Vec off = at - Vec{0.27F, floor + 0.36F, 0.5F};
    if (std::hypot(std::hypot(off.x, off.y) - 0.115F, off.z) < 0.05F)
      return Grain{at, Vec{3, 0.3F, 0} + Vec{0, 0, -6}.cross(off), 0, 0};
    const float height = at.y - floor;
    if (std::hypot(at.x - 0.58F, at.z - 0.5F) > 0.125F || height > 0.54F) return {};
    return Grain{at, {}, 1, 1 + static_cast<int>(height / 0.09F)};
  });
  return scene;
}

Bar::Bar(int cells) : scene{cells, 0, {{1000, 1e5F, 0}, {1000, 1e5F, 0}}, {}}, length{0.5} {
  const auto width = 2.F / static_cast<float>(cells);
  fill(scene, 0, [&](Vec at) -> std::optional<Grain> {
    if (std::abs(at.x - 0.5) > length / 2 || std::abs(at.y - 0.5F) > width ||
        std::abs(at.z - 0.5F) > width)
      return {};
    return Grain{
        at,
        {static_cast<float>(0.02 * std::sin(std::numbers::pi * (at.x - 0.5) / length)), 0, 0},
        0,
        0};
  });
  period = 2 * length / std::sqrt(scene.materials[0].young / scene.materials[0].density);
}

double Bar::amplitude(const std::vector<Grain>& grains) const {
  double sum = 0;
  for (const Grain& grain : grains)
    sum += grain.velocity.x * std::sin(std::numbers::pi * (grain.at.x - 0.5) / length);
  return 2 * sum / static_cast<double>(grains.size());
}

double measured_period(Device device, const Bar& bar, bool reproducible) {
  constexpr int stride = 4;
  const auto simulation = simulate(device, bar.scene, reproducible);
  const double lapse = stride * bar.scene.time_step();
  std::vector<double> rests;
  double before = bar.amplitude(bar.scene.grains);
  for (int sample = 1; rests.size() < 3; ++sample) {
    if (sample * lapse > 3 * bar.period) throw std::runtime_error{"the bar does not swing"};
    simulation->advance(stride);
    const double now = bar.amplitude(simulation->grains());
    if (now * before < 0) rests.push_back(lapse * (sample - now / (now - before)));
    before = now;
  }
  return rests[2] - rests[0];
}

}  // namespace physics::mpm
