// Draws many small spheres on a floor, with soft shadows.
#pragma once
#include "samples/front_end/picture.hpp"

struct Sphere {
  physics::Vec3<double> centre;
  Colour colour;
  double gloss;  ///< From 0 for a matt grain to 1 for one that is part of a smooth, shiny surface.
};

/// Returns a view of the cube from 0 to 1, whose floor is at the height `floor`.
Picture draw_spheres(const std::vector<Sphere>& spheres, double radius, double floor);
