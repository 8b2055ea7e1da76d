// Newton's linear system as rows of 3 x 3 blocks, and its solution by conjugate gradients with a
// block-Jacobi preconditioner.
//
// The matrix multiplies the preconditioned residual, and its product with the direction follows by
// the same recurrence as the direction does. A pass then needs two barriers instead of three.
#pragma once
#include <muda_like/muda_like.cuh>

#include "kernels/soft_body/soft_body.hpp"

namespace physics::soft_body {

using muda_like::View;

/// A block of the Hessian. One on the diagonal also carries its node's gradient, so that one sum
/// assembles both.
struct Entry {
  __host__ __device__ Entry operator+(const Entry& o) const {
    return {block + o.block, gradient + o.gradient};
  }

  Mat3 block;
  Vec gradient;
};

struct Solved {
  int passes;
  bool converged;
};

struct LinearSystem {
  [[nodiscard]] __host__ __device__ int nodes() const { return static_cast<int>(solution.size()); }

  /// These three return their node's or their row's share of the next scalar product.
  [[nodiscard]] __host__ __device__ double start(int i) const {
    for (int k = 3 * i; k < 3 * i + 3; ++k) direction(k) = product(k) = 0;
    solution(i) = {};
    return keep_residual(i, gradient(i) * -1);
  }
  [[nodiscard]] __host__ __device__ double multiply(int k, double kept) const {
    const int i = k / 3;
    double sum = product(k) * kept;
    const double own = preconditioned(i)[k % 3] + direction(k) * kept;
    for (int b = row_starts(i), end = row_starts(i + 1); b < end; ++b)
      sum += entries(b).block.row(k % 3).dot(preconditioned(columns(b)));
    return (direction(k) = own) * (product(k) = sum);
  }
  [[nodiscard]] __host__ __device__ double descend(int i, double length) const {
    const auto of_node = [i](View<double> v) { return Vec{v(3 * i), v(3 * i + 1), v(3 * i + 2)}; };
    const Vec moved = solution(i) + of_node(direction) * length;
    const double share = keep_residual(i, residual(i) - of_node(product) * length);
    solution(i) = moved;
    return share;
  }

  [[nodiscard]] __host__ __device__ double keep_residual(int i, Vec left) const {
    const Vec scaled = inverse_diagonal(i) * left;
    residual(i) = left;
    preconditioned(i) = scaled;
    return left.dot(scaled);
  }

  /// Solves the system as one team.
  __host__ __device__ void operator()(auto& team) const {
    double left = team.sum(nodes(), [&](int i) { return start(i); });
    const double goal = left * tolerance * tolerance;
    double kept = 0;  // It is the share of the old direction in the next.
    int pass = 0;
    for (; left > goal && pass < most_passes; ++pass) {
      const double length = left / team.sum(3 * nodes(), [&](int k) { return multiply(k, kept); });
      const double next = team.sum(nodes(), [&](int i) { return descend(i, length); });
      kept = next / left;
      left = next;
    }
    if (team.rank() == 0) *solved = {pass, left <= goal};
  }

  double tolerance;
  int most_passes;
  View<int> row_starts, columns;
  View<Entry> entries;
  View<Mat3> inverse_diagonal;  ///< It is zero for a pinned node, which therefore never moves.
  View<Vec> gradient, solution, residual, preconditioned;
  View<double> direction, product;
  View<Solved, 0> solved;
};

}  // namespace physics::soft_body
