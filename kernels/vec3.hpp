#pragma once
#include <cuda_runtime_api.h>

namespace physics {

template <class Real>
struct Vec3 {
  Real x, y, z;

  __host__ __device__ Vec3 operator+(Vec3 o) const { return {x + o.x, y + o.y, z + o.z}; }
  __host__ __device__ Vec3 operator-(Vec3 o) const { return {x - o.x, y - o.y, z - o.z}; }
  __host__ __device__ Vec3 operator*(Real s) const { return {x * s, y * s, z * s}; }
  /// Axis by axis.
  __host__ __device__ Vec3 operator*(Vec3 o) const { return {x * o.x, y * o.y, z * o.z}; }
  __host__ __device__ void operator+=(Vec3 o) { *this = *this + o; }
  [[nodiscard]] __host__ __device__ Real dot(Vec3 o) const { return x * o.x + y * o.y + z * o.z; }
  [[nodiscard]] __host__ __device__ Vec3 cross(Vec3 o) const {
    return {y * o.z - z * o.y, z * o.x - x * o.z, x * o.y - y * o.x};
  }
  __host__ __device__ Real operator[](int axis) const { return axis == 0 ? x : axis == 1 ? y : z; }
};

}  // namespace physics
