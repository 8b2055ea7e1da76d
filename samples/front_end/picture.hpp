#pragma once
#include <string>
#include <vector>

#include "kernels/vec3.hpp"

/// Red, green and blue, from 0 to 1.
using Colour = physics::Vec3<double>;

/// From dark blue at 0 through teal to pale yellow at 1.
Colour heat(double level);

/// Pixels with y up.
class Picture {
 public:
  Picture(int width, int height, Colour background = {});

  /// Points outside the picture land in a pixel that is not shown.
  Colour& at(double x, double y);
  void disc(double x, double y, double radius, Colour colour);
  /// Throws if the file cannot be written.
  void write(const std::string& path) const;

 private:
  int width_, height_;
  std::vector<Colour> pixels_;
};
