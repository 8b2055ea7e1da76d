// Contact by the logarithmic barrier of Li and others (2020). The ground meets the nodes, and the
// sphere meets the triangles of the surface, so that it cannot slip in between nodes.
#pragma once
#include "kernels/soft_body/soft_body.hpp"

namespace physics::soft_body {

/// The point of a node or a triangle that is nearest to its obstacle.
struct Contact {
  int node[3];
  double weight[3];  ///< The point's barycentric coordinates.
  Vec normal;        ///< It points out of the obstacle.
  double distance;
};

inline __host__ __device__ Contact ground_contact(const Model& model, int node, Vec at) {
  return {{node, node, node}, {1, 0, 0}, {0, 1, 0}, at.y - model.ground};
}

/// `corner` holds the triangle's corners, relative to the sphere's centre.
inline __host__ __device__ Contact sphere_contact(const Model& model, Triangle triangle,
                                                  const Vec (&corner)[3]) {
  const Vec face = (corner[1] - corner[0]).cross(corner[2] - corner[0]);
  const auto share = [&](int a) {
    return corner[(a + 1) % 3].cross(corner[(a + 2) % 3]).dot(face) / face.dot(face);
  };
  Vec weight{share(0), share(1), share(2)};
  const auto point_at = [&](Vec w) { return corner[0] * w.x + corner[1] * w.y + corner[2] * w.z; };
  if (!(weight.x >= 0 && weight.y >= 0 && weight.z >= 0)) {  // The point is on an edge.
    double least = INFINITY;
    for (int a = 0; a < 3; ++a) {
      const Vec edge = corner[(a + 1) % 3] - corner[a];
      const double t = fmin(fmax(-corner[a].dot(edge) / edge.dot(edge), 0.0), 1.0);
      const Vec tried = a == 0 ? Vec{1 - t, t, 0} : a == 1 ? Vec{0, 1 - t, t} : Vec{t, 0, 1 - t};
      if (const double squared = point_at(tried).dot(point_at(tried)); squared < least) {
        least = squared;
        weight = tried;
      }
    }
  }
  const Vec point = point_at(weight);
  const double length = sqrt(point.dot(point));
  return {{triangle.node[0], triangle.node[1], triangle.node[2]},
          {weight.x, weight.y, weight.z},
          point * (1 / length),
          length - model.radius};
}

/// The barrier's energy at a distance, and its first two derivatives.
struct Barrier {
  __host__ __device__ Barrier(const Model& model, double distance) {
    if (distance >= model.reach) return;
    const double depth = distance - model.reach;
    const double ratio = model.reach / distance;
    const double logarithm = -log(ratio);
    energy = -model.barrier * depth * depth * logarithm;
    slope = -model.barrier * depth * (2 * logarithm + 1 - ratio);
    curvature = model.barrier * ((ratio + 2) * ratio - 2 * logarithm - 3);
  }

  double energy = 0, slope = 0, curvature = 0;
};

}  // namespace physics::soft_body
