// ParallelFor and Sum over a count.
#define MUDA_LIKE_CHECKS 0
#include <cub/device/device_reduce.cuh>
#include <cub/device/device_transform.cuh>

#include "tools/benchmarks/stencils.cuh"

namespace bench {
namespace {

constexpr int large = 1 << 28;

struct AddThrice {
  __host__ __device__ float operator()(float a, float b) const { return a + 3 * b; }
};

void triad(StreamView s, View<const float> a, View<const float> b, View<float> c) {
  const auto is_triad = [=] __device__(int i) { return fabsf(c(i) - a(i) - 3 * b(i)) < 1e-5F; };
  const auto rate = [&](const AnyStep& step) {
    return [=] {
      on(s).then(Fill{c, -9}).synchronize();
      const double us = wall_of(s, step, 3)();
      verify_each(s, large, is_triad, "a triad");
      return 12e-3 * large / us;
    };
  };
  const auto transform = [=](StreamView stream) {
    check(cub::DeviceTransform::Transform(cuda::std::tuple{a.data(), b.data()}, c.data(), large,
                                          AddThrice{}, stream));
  };
  const auto [by_cub, unchecked, checked] = medians(
      7, rate(transform), rate(ParallelFor{large, Triad{a, b, c}}), rate(checked_triad(a, b, c)));
  report("ParallelFor triad, 2^28 / cub::DeviceTransform", "GB/s", {unchecked, by_cub});
  report("triad, checked / unchecked", "GB/s", {checked, unchecked});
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
  report("Sum, 2^" + std::to_string(log_n) + " / cub::DeviceReduce", "us", us);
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
  triad(stream, a, b, c);
  sum(stream, a, 16);
  sum(stream, a, 28);
}

}  // namespace bench
