#pragma once
#include "samples/front_end/picture.hpp"

/// Draws shaded points under a depth test, seen from above and to one side.
class Camera {
 public:
  using Vec = physics::Vec3<double>;

  /// The picture is `span` wide, with `centre` in its middle.
  explicit Camera(double span, Vec centre = {}) : span_{span}, centre_{centre} {}

  void plot(Vec at, Vec normal, Colour colour);
  void sphere(Vec centre, double radius, Colour colour);

  static constexpr int pixels = 600;
  Picture picture{pixels, pixels, {0.96, 0.96, 0.94}};

 private:
  double span_;
  Vec centre_;
  Picture depth_{pixels, pixels, {-99, 0, 0}};
};
