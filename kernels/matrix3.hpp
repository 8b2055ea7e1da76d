#pragma once
#include <cmath>

#include "kernels/vec3.hpp"

namespace physics {

template <class Real>
struct Matrix3 {
  using Vec = Vec3<Real>;

  [[nodiscard]] __host__ __device__ static Matrix3 diagonal(Vec d) {
    return {{{d.x, 0, 0}, {0, d.y, 0}, {0, 0, d.z}}};
  }
  [[nodiscard]] __host__ __device__ static Matrix3 of_rows(Vec a, Vec b, Vec c) {
    return {{{a.x, a.y, a.z}, {b.x, b.y, b.z}, {c.x, c.y, c.z}}};
  }
  [[nodiscard]] __host__ __device__ static Matrix3 outer(Vec a, Vec b) {
    return of_rows(b * a.x, b * a.y, b * a.z);
  }

  [[nodiscard]] __host__ __device__ Vec row(int i) const { return {at[i][0], at[i][1], at[i][2]}; }
  [[nodiscard]] __host__ __device__ Vec column(int j) const {
    return {at[0][j], at[1][j], at[2][j]};
  }
  [[nodiscard]] __host__ __device__ Matrix3 transposed() const {
    return of_rows(column(0), column(1), column(2));
  }
  /// Returns the derivative of the determinant.
  [[nodiscard]] __host__ __device__ Matrix3 cofactors() const {
    return of_rows(row(1).cross(row(2)), row(2).cross(row(0)), row(0).cross(row(1)));
  }
  [[nodiscard]] __host__ __device__ Real determinant() const {
    return row(0).dot(row(1).cross(row(2)));
  }
  [[nodiscard]] __host__ __device__ Matrix3 inverse() const {
    return cofactors().transposed() * (1 / determinant());
  }

  __host__ __device__ Matrix3 operator+(const Matrix3& o) const {
    return of_rows(row(0) + o.row(0), row(1) + o.row(1), row(2) + o.row(2));
  }
  __host__ __device__ Matrix3 operator*(Real s) const {
    return of_rows(row(0) * s, row(1) * s, row(2) * s);
  }
  __host__ __device__ Vec operator*(Vec v) const {
    return {row(0).dot(v), row(1).dot(v), row(2).dot(v)};
  }
  __host__ __device__ Matrix3 operator*(const Matrix3& o) const {
    const Matrix3 t = o.transposed();
    return of_rows(t * row(0), t * row(1), t * row(2));
  }

  Real at[3][3];
};

/// Makes the symmetric matrix `a` diagonal by Jacobi's rotations, and returns its eigenvectors as
/// columns.
template <class Real>
__host__ __device__ Matrix3<Real> diagonalize(Matrix3<Real>& a) {
  constexpr Real rounding = sizeof(Real) == 8 ? Real(1e-14) : Real(1e-7);
  auto vectors = Matrix3<Real>::diagonal({1, 1, 1});
  for (int sweep = 0; sweep < 8; ++sweep) {
    const Real off = fabs(a.at[0][1]) + fabs(a.at[0][2]) + fabs(a.at[1][2]);
    if (off <= rounding * fabs(a.at[0][0] + a.at[1][1] + a.at[2][2])) break;
    for (int k = 0; k < 3; ++k) {
      const int p = (k + 1) % 3;
      const int q = (k + 2) % 3;
      const Real pq = a.at[p][q];
      if (pq * pq == 0) continue;
      const Real gap = a.at[q][q] - a.at[p][p];
      const Real tangent = 2 * pq / (gap + copysign(sqrt(gap * gap + 4 * pq * pq), gap));
      const Real cosine = 1 / sqrt(1 + tangent * tangent);
      const auto rotate = [&](Real(&row)[3]) {
        const Real old = row[p];
        row[p] = cosine * (old - tangent * row[q]);
        row[q] = cosine * (row[q] + tangent * old);
      };
      a.at[p][p] -= tangent * pq;
      a.at[q][q] += tangent * pq;
      a.at[p][q] = a.at[q][p] = 0;
      rotate(a.at[k]);
      a.at[p][k] = a.at[k][p];
      a.at[q][k] = a.at[k][q];
      for (auto& row : vectors.at) rotate(row);
    }
  }
  return vectors;
}

}  // namespace physics
