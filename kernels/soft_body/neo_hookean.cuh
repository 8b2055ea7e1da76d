// The stable neo-Hookean material of Smith, de Goes and Kim (2018), in the form without a
// logarithm. Its energy is finite for an element that is inside out, and pulls it back.
#pragma once
#include "kernels/soft_body/soft_body.hpp"

namespace physics::soft_body {

struct Material {
  /// These parameters match linear elasticity at small strains.
  explicit Material(const Model& model)
      : mu{model.young / (2 + 2 * model.poisson)}, lambda{mu / (1 - 2 * model.poisson)} {}

  /// Returns the energy in a unit of volume at the deformation gradient `f`.
  [[nodiscard]] __host__ __device__ double energy(const Mat3& f) const {
    const double growth = f.determinant() - 1;
    const double squares = f.row(0).dot(f.row(0)) + f.row(1).dot(f.row(1)) + f.row(2).dot(f.row(2));
    return mu * ((squares - 3) / 2 - growth) + lambda / 2 * growth * growth;
  }
  /// Returns its derivative by the determinant.
  [[nodiscard]] __host__ __device__ double pressure(const Mat3& f) const {
    return lambda * (f.determinant() - 1) - mu;
  }
  /// Returns its derivative by `f`.
  [[nodiscard]] __host__ __device__ Mat3 stress(const Mat3& f) const {
    return f * mu + f.cofactors() * pressure(f);
  }

  double mu, lambda;
};

/// The second derivative of the energy by `f`. In the frames of f's singular vectors it falls into
/// a block for the three stretches, and a flip and a twist about each axis. That makes it cheap to
/// drop the negative eigenvalues, without which Newton's direction might lead uphill.
class Stiffness {
 public:
  __host__ __device__ Stiffness(const Material& material, const Mat3& f, bool exact) {
    Mat3 squared = f.transposed() * f;
    right_ = diagonalize(squared);
    const Mat3 turned = f * right_;
    const auto unit = [](Vec v) { return v * (1 / sqrt(v.dot(v))); };
    const Vec u[] = {unit(turned.column(0)), unit(turned.column(1))};
    left_ = Mat3::of_rows(u[0], u[1], u[0].cross(u[1])).transposed();
    double stretch[3];
    for (int k = 0; k < 3; ++k) stretch[k] = left_.column(k).dot(turned.column(k));

    const double mu = material.mu;
    const double pressure = material.pressure(f);
    const Vec areas{stretch[1] * stretch[2], stretch[0] * stretch[2], stretch[0] * stretch[1]};
    stretches_ = Mat3::outer(areas, areas) * material.lambda + Mat3::diagonal({mu, mu, mu});
    for (int k = 0; k < 3; ++k) {
      const double coupling = pressure * stretch[k];
      stretches_.at[(k + 1) % 3][(k + 2) % 3] += coupling;
      stretches_.at[(k + 2) % 3][(k + 1) % 3] += coupling;
      twist_[k] = exact ? mu + coupling : fmax(mu + coupling, 0.0);
      flip_[k] = exact ? mu - coupling : fmax(mu - coupling, 0.0);
    }
    if (exact || (stretches_.cofactors().at[2][2] > 0 && stretches_.determinant() > 0)) return;
    const Mat3 modes = diagonalize(stretches_);
    const auto kept = [this](int k) { return fmax(stretches_.at[k][k], 0.0); };
    stretches_ = modes * Mat3::diagonal({kept(0), kept(1), kept(2)}) * modes.transposed();
  }

  /// Returns the block of the Hessian for two nodes, given the gradients of their shape functions.
  [[nodiscard]] __host__ __device__ Mat3 between(Vec first, Vec second) const {
    const Mat3 shapes = Mat3::outer(right_.transposed() * first, right_.transposed() * second);
    Mat3 block{};
    for (int k = 0; k < 3; ++k) {
      const int i = (k + 1) % 3;
      const int j = (k + 2) % 3;
      const double plus = (flip_[k] + twist_[k]) / 2;
      const double minus = (flip_[k] - twist_[k]) / 2;
      block.at[k][k] += stretches_.at[k][k] * shapes.at[k][k];
      block.at[i][i] += plus * shapes.at[j][j];
      block.at[j][j] += plus * shapes.at[i][i];
      block.at[i][j] = stretches_.at[i][j] * shapes.at[i][j] + minus * shapes.at[j][i];
      block.at[j][i] = stretches_.at[j][i] * shapes.at[j][i] + minus * shapes.at[i][j];
    }
    return left_ * block * left_.transposed();
  }

 private:
  Mat3 left_, right_, stretches_;
  double twist_[3], flip_[3];
};

}  // namespace physics::soft_body
