#include "tests/support/gpu.cuh"

namespace {

__device__ unsigned restricted(const unsigned* __restrict__ from, int i) { return from[i]; }

/// Reads far from where it writes, and overwrites what the step before read.
template <int how>
struct Mix {
  __device__ void operator()(int i) const {
    const int far = n - 1 - i;
    const unsigned other = how == 0 ? in[far] : how == 1 ? __ldg(in + far) : restricted(in, far);
    out[i] = other * 1664525U + __ldg(in) + static_cast<unsigned>(i);
  }

  const unsigned* in;
  unsigned* out;
  int n;
};

/// The shape in which the assembler was seen to move a load above the wait.
struct AfterSharedStore {
  __device__ void operator()() const {
    __shared__ volatile unsigned slot;
    slot = 1;
    __syncthreads();
    out[0] = restricted(in, 0) + __ldg(in + 1) + slot;
  }

  const unsigned* in;
  unsigned* out;
};

}  // namespace

TEST_CASE("10000 dependent steps give the same bits with and without overlap") {
  const Stream stream;
  for (const int n : sizes({1000, 65'536, 400'000})) {
    const auto run = [&](bool overlap, bool graph) {
      DeviceBuffer<unsigned> x(iota<unsigned>(static_cast<std::size_t>(n)));
      DeviceBuffer<unsigned> y(n);
      DeviceVar<unsigned> sum;
      const auto maybe = [&](auto step) { return overlap ? step : step.no_overlap(); };
      const Repeat steps{
          scaled(2000, 10),
          maybe(ParallelFor{n, Mix<0>{x.data(), y.data(), n}}),
          maybe(ParallelFor{n, Mix<1>{y.data(), x.data(), n}}),
          maybe(Sum{n, [p = x.data()] __device__(int i) { return __ldg(p + i); }, sum}),
          maybe(Once{AfterSharedStore{sum.data(), y.data()}}),
          maybe(ParallelFor{n, Mix<2>{y.data(), x.data(), n}})};
      graph ? on(stream).then(Graph{steps}) : on(stream).then(steps);
      return x.to_host(stream);
    };
    const auto expected = run(false, false);
    CHECK(run(false, true) == expected);
    CHECK(run(true, false) == expected);
    CHECK(run(true, true) == expected);
  }
}
