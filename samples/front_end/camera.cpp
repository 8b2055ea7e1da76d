#include "samples/front_end/camera.hpp"

#include <cmath>

void Camera::plot(Vec at, Vec normal, Colour colour) {
  constexpr Vec right{0.8, 0, -0.6};
  constexpr Vec up{-0.168, 0.96, -0.224};
  constexpr Vec back{0.576, 0.28, 0.768};
  const double x = pixels * (0.5 + (at - centre_).dot(right) / span_);
  const double y = pixels * (0.5 + (at - centre_).dot(up) / span_);
  double& nearest = depth_.at(x, y).x;
  if (at.dot(back) < nearest) return;
  nearest = at.dot(back);
  const double lit = std::abs(normal.dot({-0.1, 0.7, 0.7})) / std::sqrt(normal.dot(normal) + 1e-30);
  picture.at(x, y) = colour * (0.25 + 0.75 * lit);
}

void Camera::sphere(Vec centre, double radius, Colour colour) {
  for (int ring = 0; ring < 600; ++ring) {
    for (int turn = 0; turn < 1200; ++turn) {
      const double a = M_PI * ring / 600;
      const double b = M_PI * turn / 600;
      const Vec normal{std::sin(a) * std::cos(b), std::cos(a), std::sin(a) * std::sin(b)};
      plot(centre + normal * radius, normal, colour);
    }
  }
}
