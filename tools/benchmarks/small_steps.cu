// The launch shape of ParallelFor, judged on bodies of several kinds. The baseline is the fastest
// of all block sizes and of all moments to trigger the next kernel, chosen anew for each body and
// size.
#define MUDA_LIKE_CHECKS 0
#include "tools/benchmarks/plain.cuh"

namespace bench {
namespace {

struct Arrays {
  const float* in;
  float* out;
  const int* indices;
  int n;
};

struct Light : Arrays {
  __device__ void operator()(int i) const { out[i] = 0.5F * in[i] + 1; }
};

struct Gathering : Arrays {
  __device__ void operator()(int i) const { out[i] = 0.5F * in[indices[i]] + 1; }
};

struct Stencil : Arrays {
  __device__ void operator()(int i) const {
    out[i] = 0.25F * (in[(i + 1) % n] + in[max(i - 1, 0)] + in[max(i - 256, 0)] +
                      in[min(i + 256, n - 1)]) +
             1;
  }
};

/// It keeps 64 values alive at once.
struct Heavy : Arrays {
  __device__ void operator()(int i) const {
    float v[64];
    float x = in[i];
#pragma unroll
    for (int k = 0; k < 64; ++k) v[k] = x = fmaf(x, 0.99F, 0.001F * static_cast<float>(k));
#pragma unroll
    for (int k = 0; k < 192; ++k)
      v[k % 64] = fmaf(0.01F * v[k % 64], v[(7 * k + k / 64 + 1) % 64], v[63 - k % 64]);
#pragma unroll
    for (const float value : v) x += value;
    out[i] = 1e-3F * x;
  }
};

/// It adds integers, so that the result does not depend on their order.
struct Atomic : Arrays {
  __device__ void operator()(int i) const {
    atomicAdd(reinterpret_cast<unsigned*>(out) + indices[i], __float_as_uint(in[i]) % 8 + 1);
  }
};

struct InDouble : Arrays {
  __device__ void operator()(int i) const {
    const double x = reinterpret_cast<const double*>(in)[i];
    reinterpret_cast<double*>(out)[i] = sqrt(fma(x, x, 1.0)) / fma(x, x, 2.0);
  }
};

struct Scramble {
  __device__ void operator()(unsigned i) const {
    indices(i) = static_cast<int>((i * 2654435761U >> 7) % n);
  }
  View<int> indices;
  unsigned n;
};

template <class Body>
Pair in_a_graph(StreamView stream, int n) {
  constexpr int steps = 200;
  DeviceBuffer<float> values(4 * n);
  DeviceBuffer<int> indices(n);
  on(stream).then(ParallelFor{n, Scramble{indices, static_cast<unsigned>(n)}});
  float* const a = values.data();
  float* const b = a + 2 * std::ptrdiff_t{n};
  const Body bodies[] = {{{a, b, indices.data(), n}}, {{b, a, indices.data(), n}}};
  const Graph graph{Repeat{steps / 2, ParallelFor{n, bodies[0]}, ParallelFor{n, bodies[1]}}};
  std::vector<std::function<void()>> replays{[&] { graph(stream); }};
  const auto by_hand = [&](auto kernel, int items) {
    for (int block = 128; block <= detail::properties_of(kernel, 0, {}).most_threads; block *= 2) {
      replays.emplace_back(replay(stream, capture(stream, [&] {
                                    for (int k = 0; k < steps; ++k) {
                                      launch(kernel, (n - 1) / (block * items) + 1, block, stream,
                                             true, bodies[k % 2], n);
                                    }
                                  })));
    }
  };
  by_hand(plain_loop<Trigger::never, 1, Body>, 1);
  by_hand(plain_loop<Trigger::before_wait, 1, Body>, 1);
  by_hand(plain_loop<Trigger::after_wait, 1, Body>, 1);
  by_hand(plain_loop<Trigger::at_end, 1, Body>, 1);
  if (n > 250'000) by_hand(plain_loop<Trigger::never, 4, Body>, 4);
  const View bits{reinterpret_cast<const unsigned*>(a), values.size()};
  std::vector<Sampler> samplers;
  std::uint64_t expected = 0;
  for (const auto& run : replays) {
    on(stream).then(Fill{values, 0});
    run();
    if (expected == 0) expected = checksum(stream, bits);
    verify(checksum(stream, bits) == expected, "small steps");
    samplers.emplace_back(wall(stream, run, 2));
  }
  return against_best(5, samplers).per(steps);
}

template <class Body>
Pair over_sizes(StreamView stream, const std::string& name) {
  std::vector<Pair> figures;
  for (const int n : {1000, 5003, 20'011, 41'003, 65'536, 131'000, 300'007}) {
    figures.push_back(in_a_graph<Body>(stream, n));
  }
  report("small steps, " + name + " / the best by hand", "us", geometric_mean(figures));
  return geometric_mean(figures);
}

/// Adds the 12 by 12 matrix of a tetrahedron to those of its vertices, as a finite-element code
/// does.
struct Scatter {
  __device__ void operator()(int t) const {
    double g[6][12];
    int vertices[4];
#pragma unroll
    for (int a = 0; a < 4; ++a)
      vertices[a] = t / 6 + (a & 1) + 45 * (a / 2) + 2025 * (t % 6 > a ? 1 : 0);
#pragma unroll
    for (int k = 0; k < 72; ++k) g[k / 12][k % 12] = positions[18 * vertices[k % 4] + k / 4];
#pragma unroll
    for (int k = 0; k < 144; ++k) {
      const int row = k / 12;
      const int column = k % 12;
      double entry = 0;
#pragma unroll
      for (const auto& mode : g) entry += mode[row] * mode[column];
      atomicAdd(&blocks[(16 * vertices[row / 3] + 4 * (t % 4) + column / 3) * 9 + row % 3 * 3 +
                        column % 3],
                entry);
    }
  }
  const double* positions;
  double* blocks;
};

struct Element {
  __device__ double operator()(int i) const { return values[i]; }
  const double* values;
};

void scatter(StreamView stream) {
  constexpr int n = 6 * 44 * 44 * 44;
  constexpr int vertices = n / 6 + 2100;
  DeviceBuffer<double> positions(18 * vertices);
  DeviceBuffer<double> blocks(144 * vertices);
  DeviceVar<double> total;
  const Scatter body{positions.data(), blocks.data()};
  const auto sample = [&](auto enqueue) {
    return [&, enqueue] {
      on(stream).then(Fill{positions, 1}, Fill{blocks, 0}).synchronize();
      const double us = wall(stream, enqueue, 4)();
      on(stream).then(Sum{blocks.size(), Element{blocks.data()}, total});
      verify(total.get(stream) == 4.0 * n * 144 * 6, "a heavy body");
      return us;
    };
  };
  std::vector<Sampler> samplers{sample([&] { on(stream).then(ParallelFor{n, body}); })};
  for (const int block : {64, 128, 256}) {
    samplers.emplace_back(sample([&, block] {
      launch(plain_loop<Trigger::never, 1, Scatter>, (n - 1) / block + 1, block, stream, true, body,
             n);
    }));
  }
  report("a heavy body with atomics / the best plain kernel", "us", against_best(5, samplers));
}

}  // namespace

void small_steps() {
  const Stream stream = Stream::non_blocking();
  const std::vector all{
      over_sizes<Light>(stream, "light"),     over_sizes<Gathering>(stream, "gathering"),
      over_sizes<Stencil>(stream, "stencil"), over_sizes<Heavy>(stream, "heavy in registers"),
      over_sizes<Atomic>(stream, "atomic"),   over_sizes<InDouble>(stream, "double precision")};
  report("small steps, all six bodies / the best by hand", "us", geometric_mean(all));
  scatter(stream);
}

}  // namespace bench
