// ParallelFor, checked views, Sum and growing buffers.
#define MUDA_LIKE_CHECKS 0
#include <cub/device/device_for.cuh>
#include <cub/device/device_reduce.cuh>

#include "tools/benchmarks/memory_bound.cuh"

namespace bench {
namespace {

constexpr int large = 1 << 28;

void bandwidths(StreamView s, View<const float> a, View<const float> b, View<float> c) {
  const auto plain = [x = a.data(), y = b.data(), z = c.data()]
      __device__(int i) { z[i] = x[i] + 3 * y[i]; };
  const auto is_triad = [=] __device__(int i) { return fabsf(c(i) - a(i) - 3 * b(i)) < 1e-5F; };
  const auto is_stencil = [=] __device__(int i) {
    const int j = i + row_length;
    return fabsf(c(j) + a(j - 1) + a(j + 1) + a(i) + a(j + row_length) - 4 * a(j)) < 1e-5F;
  };
  const auto sample = [&](auto right, int count, auto enqueue) {
    return [=] {
      on(s).then(Fill{c, -9}).synchronize();
      const double us = wall(s, enqueue, 3)();
      verify_each(s, count, right, "a memory-bound loop");
      return us;
    };
  };
  constexpr int inner = large - 2 * row_length;
  const auto [cub_us, triad_us, checked_us, stencil_us, checked_stencil_us] =
      medians(11, sample(is_triad, large, [=] { check(cub::DeviceFor::Bulk(large, plain, s)); }),
              sample(is_triad, large, [=] { triad(s, a, b, c); }),
              sample(is_triad, large, [=] { checked_triad(s, a, b, c); }),
              sample(is_stencil, inner, [=] { stencil(s, a, c); }),
              sample(is_stencil, inner, [=] { checked_stencil(s, a, c); }));
  const auto rates = [](double bytes, Pair us) {
    return Pair{bytes * large / us.library / 1e3, bytes * large / us.baseline / 1e3};
  };
  report("ParallelFor triad, 2^28 / cub::DeviceFor", "GB/s", rates(12, {triad_us, cub_us}),
         at_least(1));
  report("triad, checked / unchecked", "GB/s", rates(12, {checked_us, triad_us}), at_least(0.95));
  report("5-point stencil, checked / unchecked", "GB/s", rates(8, {checked_stencil_us, stencil_us}),
         at_least(0.65, 0.8));
}

void sum(StreamView s, View<const float> a, int log_n) {
  const int n = 1 << log_n;
  DeviceVar<float> ours;
  DeviceVar<float> theirs;
  std::size_t bytes = 0;
  check(cub::DeviceReduce::Sum(nullptr, bytes, a.data(), theirs.data(), n, s));
  DeviceBuffer<char> scratch(bytes);
  const Sum step{n, [a] __device__(int i) { return a(i); }, ours};
  const Pair us =
      compare(51, wall_of(s, step), wall(s, [&] {
                check(cub::DeviceReduce::Sum(scratch.data(), bytes, a.data(), theirs.data(), n, s));
              }));
  verify(std::abs(ours.get(s) / theirs.get(s) - 1) < 1e-4F, "Sum");
  report("Sum, 2^" + std::to_string(log_n) + " / cub::DeviceReduce", "us", us, at_most(1.05));
}

void growth(StreamView s) {
  constexpr std::size_t rounds = 2000;
  constexpr std::size_t more = 64;
  const std::vector<float> first(more, 7);
  const auto grow = [&] {
    DeviceBuffer<float> buffer(first);
    const double us = wall(s, [&] {
      for (std::size_t i = 1; i <= rounds; ++i) buffer.resize((i + 1) * more, s);
    })();
    const auto values = buffer.to_host(s);
    verify(values.size() == (rounds + 1) * more && values[63] == 7 && values.back() == 0, "growth");
    return us;
  };
  const auto reallocate = [&] {
    float* old = nullptr;
    check(cudaMalloc(&old, more * sizeof(float)));
    const double us = wall(s, [&] {
      for (std::size_t i = 1; i <= rounds; ++i) {
        float* larger = nullptr;
        check(cudaMalloc(&larger, (i + 1) * more * sizeof(float)));
        check(cudaMemcpyAsync(larger, old, i * more * sizeof(float), cudaMemcpyDefault, s));
        check(cudaFree(std::exchange(old, larger)));
      }
    })();
    check(cudaFree(old));
    return us;
  };
  report_speedup("growing 2,000 times / allocate, copy, free", "us", compare(3, grow, reallocate),
                 at_least(10));
}

}  // namespace

void loops() {
  const Stream stream = Stream::non_blocking();
  DeviceBuffer<float> a(large);
  DeviceBuffer<float> b(large);
  DeviceBuffer<float> c(large);
  on(stream).then(ParallelFor{large, [x = a.view(), y = b.view()] __device__(int i) {
                                x(i) = 1 + sinf(static_cast<float>(i));
                                y(i) = cosf(static_cast<float>(i));
                              }});
  bandwidths(stream, a, b, c);
  sum(stream, a, 16);
  sum(stream, a, 28);
  growth(stream);
}

}  // namespace bench
