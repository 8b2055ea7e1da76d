// Every view is parallel, so a sphere is a disc in a map of depths. One such map is the camera's.
// The others look from lamps all over the sky, and tell which points each lamp reaches.
#include "samples/front_end/grains.hpp"

#include <algorithm>
#include <cmath>

namespace {

using Vec = physics::Vec3<double>;

constexpr int width = 1000, height = 700;
constexpr int fine = 2;  // The samples along each side of a pixel.

Vec unit(Vec v) { return v * (1 / std::sqrt(v.dot(v))); }

class DepthMap {
 public:
  struct Hit {
    float depth = -9;
    int sphere = -1;
  };

  DepthMap(Vec towards_eye, Vec centre, double span, int columns, int rows,
           const std::vector<Sphere>& spheres, double radius)
      : back{unit(towards_eye)},
        right_{unit(Vec{0, 1, 0}.cross(back))},
        up_{back.cross(right_)},
        centre_{centre},
        scale_{columns / span},
        columns_{columns},
        rows_{rows},
        hits_(static_cast<std::size_t>(columns * rows) + 1) {
    const double reach = radius * scale_;
    for (int number = 0; const Sphere& sphere : spheres) {
      const Vec at = project(sphere.centre);
      for (auto y = static_cast<int>(at.y - reach); y <= at.y + reach; ++y) {
        for (auto x = static_cast<int>(at.x - reach); x <= at.x + reach; ++x) {
          const double left = reach * reach - (x + 0.5 - at.x) * (x + 0.5 - at.x) -
                              (y + 0.5 - at.y) * (y + 0.5 - at.y);
          if (left <= 0) continue;
          const auto depth = static_cast<float>(at.z + std::sqrt(left) / scale_);
          if (Hit& old = hits_[index(x, y)]; depth > old.depth && &old != &hits_.back())
            old = {depth, number};
        }
      }
      ++number;
    }
  }

  [[nodiscard]] Hit hit(int x, int y) const { return hits_[index(x, y)]; }
  [[nodiscard]] Vec point(int x, int y, double depth) const {
    return centre_ + right_ * ((x + 0.5 - columns_ / 2.0) / scale_) +
           up_ * ((y + 0.5 - rows_ / 2.0) / scale_) + back * depth;
  }
  [[nodiscard]] bool sees(Vec point) const {
    const Vec at = project(point);
    return at.z >= hit(static_cast<int>(at.x), static_cast<int>(at.y)).depth;
  }

  Vec back;

 private:
  [[nodiscard]] Vec project(Vec point) const {
    const Vec off = point - centre_;
    return {columns_ / 2.0 + scale_ * off.dot(right_), rows_ / 2.0 + scale_ * off.dot(up_),
            off.dot(back)};
  }
  /// All the points outside share one entry, which stays empty.
  [[nodiscard]] std::size_t index(int x, int y) const {
    return x < 0 || x >= columns_ || y < 0 || y >= rows_
               ? hits_.size() - 1
               : static_cast<std::size_t>(y * columns_ + x);
  }

  Vec right_, up_, centre_;
  double scale_;
  int columns_, rows_;
  std::vector<Hit> hits_;
};

/// What the camera sees at one sample.
struct Surface {
  Vec at, normal;
  Colour colour;
  double gloss;
  Colour lit{};
};

/// Returns the normal of the surface that the spheres round a sample make together.
Vec smooth_normal(const DepthMap& camera, int x, int y, int reach, double radius) {
  const double own = camera.hit(x, y).depth;
  const auto mean = [&](int dx, int dy) {
    Vec sum{};
    for (int k = 0; k < 49; ++k) {
      const int i = x + reach * (3 * dx + k % 7 - 3) / 3;
      const int j = y + reach * (3 * dy + k / 7 - 3) / 3;
      sum += camera.point(
          i, j, std::clamp<double>(camera.hit(i, j).depth, own - 8 * radius, own + 8 * radius));
    }
    return sum;
  };
  return unit((mean(1, 0) - mean(-1, 0)).cross(mean(0, 1) - mean(0, -1)));
}

}  // namespace

Picture draw_spheres(const std::vector<Sphere>& spheres, double radius, double floor) {
  constexpr double span = 1.15;
  const DepthMap camera{
      {-0.3, 0.42, 1}, {0.6, floor + 0.24, 0.5}, span, fine * width, fine * height, spheres,
      radius};
  std::vector<Surface> seen;
  for (int y = 0; y < fine * height; ++y) {
    for (int x = 0; x < fine * width; ++x) {
      const auto [depth, number] = camera.hit(x, y);
      const double to_floor = (floor - camera.point(x, y, 0).y) / camera.back.y;
      if (number < 0 || depth < to_floor) {
        seen.push_back({camera.point(x, y, to_floor), {0, 1, 0}, {0.84, 0.85, 0.87}, 0});
        continue;
      }
      const Sphere& sphere = spheres[static_cast<std::size_t>(number)];
      const Vec at = camera.point(x, y, depth);
      const Vec smooth = smooth_normal(
          camera, x, y, static_cast<int>(2 + 2.5 * radius / span * fine * width), radius);
      seen.push_back({at, unit(smooth + unit(at - sphere.centre) * (0.6 * (1 - sphere.gloss))),
                      sphere.colour, sphere.gloss});
    }
  }
  // The first lamps are a warm sun of some size. The others are a cool sky, along a golden spiral.
  constexpr int suns = 10, lamps = 42;
  for (int lamp = 0; lamp < lamps; ++lamp) {
    const bool is_sun = lamp < suns;
    const double out =
        std::sqrt(is_sun ? (lamp + 0.5) / suns : (lamp - suns + 0.5) / (lamps - suns));
    const Vec round{out * std::cos(2.39996 * lamp), 0, out * std::sin(2.39996 * lamp)};
    const Vec from =
        is_sun ? Vec{-0.8, 1, 0.35} + round * 0.09 : round + Vec{0, std::sqrt(1 - out * out), 0};
    const Colour light = is_sun ? Colour{0.85, 0.78, 0.66} * (1.0 / suns)
                                : Colour{0.66, 0.72, 0.84} * (1.0 / (lamps - suns));
    const DepthMap map{from,    {0.5, floor + 0.25, 0.5}, 1.6, 900, 900,
                       spheres, std::max(radius, 0.0015)};
    const Vec between = unit(map.back + camera.back);
    for (Surface& s : seen) {
      const double facing = s.normal.dot(map.back);
      if (facing <= 0 || !map.sees(s.at + s.normal * (1.5 * radius) + map.back * (0.003 + radius)))
        continue;
      s.lit += light * s.colour * facing;
      if (is_sun && s.gloss > 0)
        s.lit += light * (0.5 * s.gloss * std::pow(std::max(s.normal.dot(between), 0.0), 30));
    }
  }
  Picture picture{width, height};
  for (int k = 0; const Surface& s : seen) {
    const auto [y, x] = std::div(k++, fine * width);
    picture.at(1.0 * x / fine, 1.0 * y / fine) +=
        Colour{std::pow(s.lit.x, 0.5), std::pow(s.lit.y, 0.5), std::pow(s.lit.z, 0.5)} *
        (1.0 / (fine * fine));
  }
  return picture;
}
