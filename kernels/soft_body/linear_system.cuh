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
struct alignas(16) Entry {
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

/// Its vectors have three numbers for each node.
struct LinearSystem {
  /// This many neighbouring threads share a row of blocks, so that its loads are in flight
  /// together.
  static constexpr int row_threads = 8;

  [[nodiscard]] __host__ __device__ int unknowns() const {
    return static_cast<int>(solution.size());
  }
  [[nodiscard]] __host__ __device__ int width() const { return unknowns() / 3 * row_threads; }
  [[nodiscard]] __host__ __device__ static Vec at(View<const double> vector, int node) {
    return {vector(3 * node), vector(3 * node + 1), vector(3 * node + 2)};
  }

  // These three return their item's share of the next scalar product.

  [[nodiscard]] __host__ __device__ double start(int k) const {
    solution(k) = direction(k) = product(k) = 0;
    const Vec left = gradient(k / 3) * -1;
    return (residual(k) = left[k % 3]) *
           (preconditioned(k) = inverse_diagonal(k / 3).row(k % 3).dot(left));
  }

  /// Each node has `threads` items, of which the first three finish one number each.
  template <int threads = row_threads>
  [[nodiscard]] __host__ __device__ double multiply(int item, double kept) const {
    const int node = item / threads;
    const int lane = item % threads;
    const int k = 3 * node + (lane < 3 ? lane : 0);
    const double own = preconditioned(k) + direction(k) * kept;
    const double old = product(k) * kept;
#ifdef __CUDA_ARCH__
    Vec sum = row_product(node, lane, threads);
    const unsigned mask = ~0U >> (32 - threads) << (threadIdx.x % 32 - lane);
    for (int distance = 1; distance < threads; distance *= 2) {
      const auto other = [&](double value) { return __shfl_xor_sync(mask, value, distance); };
      sum += {other(sum.x), other(sum.y), other(sum.z)};
    }
#else
    const Vec sum = lane < 3 ? row_product(node, 0, 1) : Vec{};
#endif
    return lane < 3 ? (direction(k) = own) * (product(k) = sum[lane] + old) : 0;
  }

  [[nodiscard]] __host__ __device__ double descend(int k, double length) const {
    const double moved = solution(k) + direction(k) * length;
    const double left = residual(k) - product(k) * length;
    const double scaled =
        preconditioned(k) - inverse_diagonal(k / 3).row(k % 3).dot(at(product, k / 3)) * length;
    solution(k) = moved;
    return (residual(k) = left) * (preconditioned(k) = scaled);
  }

  /// Multiplies every `stride`th block of a row, from its `first`, by the preconditioned residual.
  [[nodiscard]] __host__ __device__ Vec row_product(int node, int first, int stride) const {
    Vec sum{};
    for (int b = row_starts(node) + first, end = row_starts(node + 1); b < end; b += stride)
      sum += entries(b).block * at(preconditioned, columns(b));
    return sum;
  }

  /// Solves the system as one team.
  __host__ __device__ void operator()(auto& team) const {
    double left = team.sum(unknowns(), [&](int k) { return start(k); });
    const double goal = left * tolerance * tolerance;
    double kept = 0;  // It is the share of the old direction in the next.
    int pass = 0;
    for (; left > goal && pass < most_passes; ++pass) {
      const double length =
          left / team.sum(width(), [&](int item) { return multiply(item, kept); });
      const double next = team.sum(unknowns(), [&](int k) { return descend(k, length); });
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
  View<Vec> gradient;
  View<double> solution, residual, preconditioned, direction, product;
  View<Solved, 0> solved;
};

}  // namespace physics::soft_body
