// The bodies that find the contacts, and assemble the gradient and the Hessian without atomics.
//
// The Hessian is first written as triplets, each a row, a column and a block: sixteen for each
// element, one for each node's mass and nine for each contact. They are sorted by row and column,
// and those with the same key are added. The contacts are sorted too, so the order of every sum is
// fixed and each run gives the same bits.
#pragma once
#include "kernels/soft_body/body.cuh"

namespace physics::soft_body {

struct FindContact : Body {
  __host__ __device__ void operator()(int primitive) const {
    if (contact(primitive).distance < model.reach && !triplets.found.push(primitive))
      progress->outcome = Outcome::overflowed;
  }
};

/// Writes the four triplets of one row of one element.
struct DifferentiateElement : Body {
  __host__ __device__ void operator()(int item) const {
    const int a = item % 4;
    const Element& e = elements(item / 4);
    const auto shape = [&](int corner) {
      return corner == 0 ? e.rest_inverse.transposed() * Vec{-1, -1, -1}
                         : e.rest_inverse.row(corner - 1);
    };
    const Mat3 f = deformation(e);
    const Stiffness stiffness{material, f, model.exact_hessian};
    const Vec own = shape(a) * e.volume;
    for (int b = 0; b < 4; ++b) {
      put(4 * item + b, e.corners.node[a], e.corners.node[b],
          {stiffness.between(own, shape(b)), a == b ? material.stress(f) * own : Vec{}});
    }
  }
};

struct DifferentiateNode : Body {
  __host__ __device__ void operator()(int i) const {
    const double inertia = masses(i) / (model.dt * model.dt);
    put(16 * tetrahedra() + i, i, i,
        {Mat3::diagonal({inertia, inertia, inertia}),
         deviation(i) * inertia + Vec{0, masses(i) * model.gravity, 0}});
    if (i == 0) *triplet_count = fixed_triplets() + 9 * static_cast<int>(triplets.found.size());
  }
};

/// The Hessian leaves out how the normal and the nearest point turn, which keeps it positive.
/// That is exact for the ground.
struct DifferentiateContact : Body {
  __host__ __device__ void operator()(int index) const {
    const Contact c = contact(static_cast<int>(triplets.contacts(index)));
    const Barrier barrier{model, c.distance};
    for (int a = 0; a < 3; ++a) {
      for (int b = 0; b < 3; ++b) {
        put(fixed_triplets() + 9 * index + 3 * a + b, c.node[a], c.node[b],
            {Mat3::outer(c.normal, c.normal) * (barrier.curvature * c.weight[a] * c.weight[b]),
             c.normal * (a == b ? barrier.slope * c.weight[a] : 0)});
      }
    }
  }
};

struct SortedTriplet : Body {
  __host__ __device__ Entry operator()(int /*block*/, int k) const {
    return triplets.entries(triplets.order(k));
  }
};

/// Finds a block's place in its row. No row is empty, since each has its node's mass.
struct PlaceBlock : Body {
  __host__ __device__ void operator()(int block) const {
    const auto key = [&](int b) { return triplets.sorted_keys(triplets.starts(b)); };
    const auto row = static_cast<int>(key(block) / nodes());
    const auto first_key = static_cast<std::uint64_t>(row) * nodes();
    const int column = system.columns(block) = static_cast<int>(key(block) - first_key);
    if (block == 0 || key(block - 1) < first_key) system.row_starts(row) = block;
    if (block + 1 == *block_count) system.row_starts(row + 1) = block + 1;
    if (column != row) return;
    system.gradient(row) = system.entries(block).gradient;
    system.inverse_diagonal(row) =
        row < model.pinned ? Mat3{} : system.entries(block).block.inverse();
  }
};

}  // namespace physics::soft_body
