// Thousands of small cloths, each of which solves (I + c L) x = b by conjugate gradients with its
// own stiffness c, and so in its own number of passes.
#define MUDA_LIKE_CHECKS 0
#include "kernels/vec3.hpp"
#include "tools/benchmarks/plain.cuh"

namespace bench {
namespace {

using Vec = ::physics::Vec3<float>;

constexpr float tolerance = 1e-8F;
constexpr int most_passes = 400;

template <int side>
__device__ Vec multiply(const Vec* p, int j, float c) {
  const int x = j % side;
  const int y = j / side;
  const Vec own = p[j];
  Vec sum{};
  if (x > 0) sum += own - p[j - 1];
  if (x < side - 1) sum += own - p[j + 1];
  if (y > 0) sum += own - p[j - side];
  if (y < side - 1) sum += own - p[j + side];
  return own + sum * c;
}

struct Cloths {
  [[nodiscard]] __device__ static float stiffness(int w) {
    return 0.05F * powf(4000, static_cast<float>(w * 61 % 256) / 256);
  }

  View<const Vec> b;
  View<Vec> x;
};

template <int threads>
__device__ float block_sum(float value, float* room) {
  for (int distance = 16; distance > 0; distance /= 2)
    value += __shfl_xor_sync(~0U, value, distance);
  if (threads == 32) return value;
  if (threadIdx.x % 32 == 0) room[threadIdx.x / 32] = value;
  __syncthreads();
  value = 0;
  for (int warp = 0; warp < threads / 32; ++warp) value += room[warp];
  return value;
}

/// A block for each cloth, with only the direction in shared memory and the rest in registers.
template <int side, int threads>
__global__ void __launch_bounds__(threads) by_hand(Cloths cloths) {
  constexpr int n = side * side;
  constexpr int each = n / threads;
  __shared__ Vec p[n];
  __shared__ float room[2][32];
  const auto w = static_cast<int>(blockIdx.x);
  const auto at = [](int k) { return k * threads + static_cast<int>(threadIdx.x); };
  const float c = Cloths::stiffness(w);
  plain_wait(false);
  Vec x[each]{};
  Vec r[each];
  Vec q[each];
  float sum = 0;
  for (int k = 0; k < each; ++k) sum += (p[at(k)] = r[k] = cloths.b(w * n + at(k))).dot(r[k]);
  float rr = block_sum<threads>(sum, room[0]);
  const float goal = rr * tolerance;
  for (int pass = 0; rr > goal && pass < most_passes; ++pass) {
    __syncthreads();
    sum = 0;
    for (int k = 0; k < each; ++k) sum += (q[k] = multiply<side>(p, at(k), c)).dot(p[at(k)]);
    const float alpha = rr / block_sum<threads>(sum, room[1]);
    sum = 0;
    for (int k = 0; k < each; ++k) {
      x[k] += p[at(k)] * alpha;
      r[k] = r[k] - q[k] * alpha;
      sum += r[k].dot(r[k]);
    }
    const float next = block_sum<threads>(sum, room[0]);
    const float beta = next / rr;
    rr = next;
    __syncwarp();
    for (int k = 0; k < each; ++k) p[at(k)] = r[k] + p[at(k)] * beta;
  }
  for (int k = 0; k < each; ++k) cloths.x(w * n + at(k)) = x[k];
}

template <int side, int threads>
struct ByHand {
  void operator()(StreamView stream) const {
    launch(by_hand<side, threads>, count, threads, stream, true, cloths);
  }

  Cloths cloths;
  int count;
};

/// A team for each cloth, with its four vectors in shared memory.
template <int side>
struct InTeam {
  static constexpr int n = side * side;

  __device__ void operator()(auto& team, int w) const {
    const View<Vec> x = team.template shared<Vec>(n);
    const View<Vec> r = team.template shared<Vec>(n);
    const View<Vec> p = team.template shared<Vec>(n);
    const View<Vec> q = team.template shared<Vec>(n);
    const float c = Cloths::stiffness(w);
    float rr = team.sum(n, [&](int j) {
      const Vec b = cloths.b(w * n + j);
      x(j) = {};
      p(j) = r(j) = b;
      return b.dot(b);
    });
    const float goal = rr * tolerance;
    for (int pass = 0; rr > goal && pass < most_passes; ++pass) {
      const float alpha = rr / team.sum(n, [&](int j) {
        const Vec own = p(j);
        const Vec product = multiply<side>(p.data(), j, c);
        q(j) = product;
        return product.dot(own);
      });
      const float next = team.sum(n, [&](int j) {
        const Vec left = r(j) - q(j) * alpha;
        r(j) = left;
        return left.dot(left);
      });
      const float beta = next / rr;
      rr = next;
      team.for_each(n, [&](int j) {
        const Vec own = p(j);
        x(j) += own * alpha;
        p(j) = r(j) + own * beta;
      });
    }
    team.for_each(n, [&](int j) { cloths.x(w * n + j) = x(j); });
  }

  Cloths cloths;
};

struct Load {
  __device__ void operator()(unsigned i) const {
    const auto noise = [i](unsigned salt) {
      return static_cast<float>((i * i * 2654435761U + i * salt) >> 16) / 65536;
    };
    b(i) = {noise(40503), noise(2246822519U), noise(3266489917U) - 0.5F};
  }
  View<Vec> b;
};

template <int side>
struct IsSolved {
  __device__ bool operator()(int i) const {
    constexpr int n = side * side;
    const Vec left =
        multiply<side>(&cloths.x(i / n * n), i % n, Cloths::stiffness(i / n)) - cloths.b(i);
    return left.dot(left) < 1e-5F;
  }
  Cloths cloths;
};

/// The kernel by hand gets the best of the block sizes `tried`.
template <int side, int threads, int... tried>
Pair solve(StreamView stream, int count) {
  constexpr int n = side * side;
  DeviceBuffer<Vec> b(count * n);
  DeviceBuffer<Vec> x(count * n);
  on(stream).then(ParallelFor{b.size(), Load{b}});
  const Cloths cloths{b, x};
  const auto sample = [&](const AnyStep& step) {
    return [&, step] {
      on(stream).then(Fill{x, Vec{}}).synchronize();
      const double us = wall_of(stream, step, 4)();
      verify_each(stream, count * n, IsSolved<side>{cloths}, "small solves");
      return us;
    };
  };
  return against_best(
      7, {sample(ParallelFor{teams<threads>(count, 4 * n * sizeof(Vec)), InTeam<side>{cloths}}),
          sample(ByHand<side, tried>{cloths, count})...});
}

}  // namespace

void worlds() {
  const Stream stream = Stream::non_blocking();
  report("4,096 solves of 64 points / by hand", "us", solve<8, 32, 32, 64>(stream, 4096));
  report("4,096 solves of 256 points / by hand", "us",
         solve<16, 64, 32, 64, 128, 256>(stream, 4096));
  report("4,096 solves of 1,024 points / by hand", "us",
         solve<32, 256, 128, 256, 512>(stream, 4096));
}

}  // namespace bench
