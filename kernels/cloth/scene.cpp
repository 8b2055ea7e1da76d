#include "kernels/cloth/cloth.hpp"

physics::cloth::Scene physics::cloth::drape(int size) {
  Scene scene{{.width = size,
               .height = size,
               .spacing = 2.0 / (size - 1),
               .mass = 1.0 / size / size,
               .stretch = 100,
               .shear = 2,
               .bend = 2,
               .dt = 1.0 / 240,
               .drag = 1.5,
               .sphere_radius = 0.5},
              {}};
  const double spacing = scene.model.spacing;
  for (int row = 0; row < size; ++row) {
    for (int column = 0; column < size; ++column) {
      scene.positions.push_back({column * spacing - 1, 0.55, row * spacing - 1});
    }
  }
  return scene;
}
