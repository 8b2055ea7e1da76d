#pragma once
#include "kernels/nbody/tree/octree.cuh"

namespace physics::nbody {

/// A step that kicks every body by Barnes-Hut forces, from a tree that it builds afresh.
template <class Real>
class TreeKick {
 public:
  TreeKick(Motion<Real> motion, Real opening_angle);
  void operator()(muda_like::StreamView stream);

 private:
  template <class T>
  using Buffer = muda_like::DeviceBuffer<T>;

  Motion<Real> motion_;
  Real opening_angle_;
  int n_ = motion_.count();
  Buffer<std::uint64_t> keys_{n_}, sorted_keys_{n_};
  Buffer<int> ids_{n_}, order_{n_};
  Buffer<Body<Real>> sorted_{n_, "sorted bodies"};
  Buffer<Cell<Real>> cells_{2 * n_, "cells"};
  Buffer<Box<Real>> boxes_{2 * n_, "boxes"};
  muda_like::DeviceVar<Box<Real>> bounds_;
  muda_like::DeviceVar<int> used_;
};

}  // namespace physics::nbody
