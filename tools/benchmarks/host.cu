// Steps on the CPU's cores, against loops in OpenMP and against one thread. It needs no GPU.
#define MUDA_LIKE_CHECKS 0
#include "muda_like/algorithms.cuh"
#include "tools/benchmarks/bench.hpp"
#include "tools/benchmarks/host_bodies.cuh"

namespace bench::cpu {
namespace {

constexpr int side = 256;
constexpr int length = 1 << 26;

void stencil_by_hand(const float* __restrict in, float* __restrict out, int threads) {
  constexpr int row = side + 2;
  constexpr int layer = row * row;
#pragma omp parallel for num_threads(threads) schedule(static)
  for (int z = 0; z < side; ++z) {
    for (int y = 0; y < side; ++y) {
      const float* const c = in + (1 + (y + 1) * row + (z + 1) * layer);
      float* const to = out + side * (y + side * z);
#pragma omp simd
      for (int x = 0; x < side; ++x)
        to[x] =
            c[x - 1] + c[x + 1] + c[x - row] + c[x + row] + c[x - layer] + c[x + layer] - 6 * c[x];
    }
  }
}

void triad_by_hand(const float* __restrict a, const float* __restrict b, float* __restrict c) {
#pragma omp parallel for simd schedule(static)
  for (int i = 0; i < length; ++i) c[i] = a[i] + 3 * b[i];
}

/// It keeps enough sums to hide the latency of an addition.
float dot_by_hand(const float* a, const float* b) {
  float sum = 0;
#pragma omp parallel for simd simdlen(16) schedule(static) reduction(+ : sum)
  for (int i = 0; i < length; ++i) sum += a[i] * b[i];
  return sum;
}

unsigned mixed(std::int64_t i) {
  const unsigned bits = static_cast<unsigned>(i) * 2654435761U;
  return (bits ^ bits >> 15) * 2246822519U;
}

/// Returns small whole numbers, whose sums are exact.
template <class T>
View<T> noise(Arena& memory, std::int64_t n, int bits, int seed = 0) {
  const View<T> values = memory.array<T>(n);
  for (std::int64_t i = 0; i < n; ++i) values(i) = static_cast<T>(mixed(i + seed) >> (32 - bits));
  return values;
}

/// Times ways to write `out`, and checks that they all leave the same there. Returns their medians.
template <class T>
std::vector<double> race(const std::string& name, View<T> out, int runs,
                         const std::vector<std::function<void()>>& ways, double tolerance = 0) {
  std::optional<double> expected;
  std::vector<Sampler> samplers;
  for (const auto& way : ways) {
    on(Executor::host()).then(Fill{out, 77});
    way();
    double digest = 0;
    for (std::int64_t i = 0; i < out.size(); ++i)
      digest += out(i) * static_cast<double>(1 + i % 251);
    if (!expected) expected = digest;
    verify(std::abs(digest - *expected) <= tolerance * std::abs(digest), name);
    samplers.emplace_back([&way] { return time_us(way); });
  }
  return medians(runs, samplers);
}

auto running(const Executor& exec, const AnyPortableStep& step) {
  return [=] { on(exec).then(step); };
}

void against_openmp(const Executor& exec) {
  Arena memory{exec};
  const Extent cube{side, side, side};
  const Extent padded = Region{cube}.grown(1).extent();
  const Stencil stencil{
      memory.array<float>(cube),
      View{noise<float>(memory, padded.size(), 4).data(), padded}.with_origin(-1, -1, -1)};
  const Triad triad{noise<float>(memory, length, 1), noise<float>(memory, length, 1, 5),
                    memory.array<float>(length)};
  const View<float> dot = memory.array<float>(1);
  const Three functors{ParallelFor{cube, stencil}, ParallelFor{length, triad},
                       Sum{length, Product{triad.a, triad.b}, dot.element(0)}};
  const Three of_nvcc = lambdas_of_nvcc(stencil, triad, dot.element(0));
  const Three of_clang = lambdas_of_clang(stencil, triad, dot.element(0));
  const std::string names[] = {"a stencil over 256^3", "a triad of 2^26", "a dot product of 2^26"};
  const View<float> outs[] = {detail::flat(stencil.out), triad.c, dot};
  const std::function<void()> by_hand[] = {
      [&] { stencil_by_hand(stencil.in.data(), stencil.out.data(), exec.threads()); },
      [&] { triad_by_hand(triad.a.data(), triad.b.data(), triad.c.data()); },
      [&] { dot(0) = dot_by_hand(triad.a.data(), triad.b.data()); }};
  for (int k = 0; k < 3; ++k) {
    const auto us = race(names[k], outs[k], 15,
                         {by_hand[k], running(exec, functors[k]), running(exec, of_clang[k]),
                          running(exec, of_nvcc[k])},
                         k == 2 ? 1e-5 : 0);
    report(names[k] + " on all cores, a functor / OpenMP", "us", {us[1], us[0]}, at_most(1.15));
    report(names[k] + ", a lambda of clang's", "us", {us[2], us[0]}, at_most(1.15));
    report(names[k] + ", a lambda of nvcc's", "us", {us[3], us[0]});
  }
  const auto us =
      race(names[0], outs[0], 7,
           {[&] { stencil_by_hand(stencil.in.data(), stencil.out.data(), 1); },
            running(Executor::host(1), functors[0]), [&] { on_host(ParallelFor{cube, stencil}); }});
  report("the stencil on one thread / a plain loop", "us", {us[1], us[0]}, at_most(1.15));
  report("the stencil under on_host / a plain loop", "us", {us[2], us[0]}, at_most(1.15));
}

struct Entry {
  __host__ __device__ double operator()(int /*row*/, int k) const {
    return values(k) * x(columns(k));
  }
  View<const int> columns;
  View<const double> values, x;
};

void against_one_thread(const Executor& exec) {
  constexpr int rows = 625'000;
  Arena memory{exec};
  const auto row = [&](const std::string& name, auto out, int runs, const AnyPortableStep& step,
                       Target target = at_least(6)) {
    const auto us = race(name, out, runs, {running(exec, step), running(Executor::host(1), step)});
    report_speedup(name + " on " + std::to_string(exec.threads()) + " threads / on one", "us",
                   {us[0], us[1]}, target);
  };
  const auto starts = memory.array<int>(rows + 1);
  for (int i = 0; i < rows; ++i) starts(i + 1) = starts(i) + 4 + static_cast<int>(mixed(i) % 57);
  const auto columns = memory.array<int>(starts(rows));
  for (int i = 0; i < rows; ++i) {
    for (int k = starts(i); k < starts(i + 1); ++k) columns(k) = (i + 4 * (k - starts(i))) % rows;
  }
  const Entry entry{columns, noise<double>(memory, columns.size(), 4),
                    noise<double>(memory, rows, 4)};
  const auto y = memory.array<double>(rows);
  row("a sparse product of 20 million", y, 7, SegmentedSum{rows, starts, entry, y});
  const auto numbers = noise<unsigned>(memory, length, 32);
  const auto out = memory.array<unsigned>(length);
  row("a sort of 2^22", out.subview(0, 1 << 22), 3, SortKeys{numbers, out}.count(1 << 22));
  row("a scan of 2^26", out, 7, ExclusiveSum{numbers, out});
  row("a copy of 2^26, which is the memory's limit,", out, 7, Copy{numbers, out}, {});
}

}  // namespace
}  // namespace bench::cpu

void bench::host() {
  cpu::against_openmp(muda_like::Executor::host());
  cpu::against_one_thread(muda_like::Executor::host());
}
