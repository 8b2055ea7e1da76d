#include <algorithm>
#include <array>

#include "kernels/soft_body/soft_body.hpp"

namespace physics::soft_body {

// Each tetrahedron is one of the six paths along three edges from a cube's first corner to its
// last. The first and the last two edges of a path span its two faces that lie in faces of the
// cube.
Mesh block(int nx, int ny, int nz, double cell, Vec corner) {
  Mesh mesh;
  const std::array<int, 3> cubes{nx, ny, nz};
  const std::array<int, 3> stride{(ny + 1) * (nz + 1), nz + 1, 1};
  for (int first = 0; first < (nx + 1) * stride[0]; ++first) {
    const std::array<int, 3> at{first / stride[0], first / stride[1] % (ny + 1), first % (nz + 1)};
    mesh.positions.push_back(corner + Vec{1.0 * at[0], 1.0 * at[1], 1.0 * at[2]} * cell);
    if (at[0] == nx || at[1] == ny || at[2] == nz) continue;
    std::array<std::size_t, 3> axes{0, 1, 2};
    do {
      const int second = first + stride[axes[0]];
      const int third = second + stride[axes[1]];
      const int last = third + stride[axes[2]];
      mesh.tetrahedra.push_back({{first, second, third, last}});
      if (at[axes[2]] == 0) mesh.surface.push_back({{first, second, third}});
      if (at[axes[0]] == cubes[axes[0]] - 1) mesh.surface.push_back({{second, third, last}});
    } while (std::ranges::next_permutation(axes).found);
  }
  return mesh;
}

Scene slab(int size) {
  const double cell = 1.0 / size;
  const int layers = std::max(1, (size + 3) / 7);
  return {block(size, layers, size, cell, {-0.5, 0.6, -0.5}),
          {.young = 4e4, .centre = {0, 0.25, 0}, .radius = 0.25, .barrier = 1e5 * cell}};
}

}  // namespace physics::soft_body
