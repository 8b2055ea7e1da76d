// What `on_host` adds to a loop written by hand. It needs no GPU.
#include <numeric>

#include "tools/benchmarks/plain.cuh"

namespace bench {
namespace {

constexpr int side = 40;
constexpr int n = side * side * side;

struct Bump {
  __host__ __device__ void operator()(int i) const { values(i) += 1; }
  View<float> values;
};

/// Reports the nanoseconds that an item takes.
void row(const std::string& name, const Step auto& step, const std::function<void()>& by_hand) {
  const auto sample = [](const std::function<void()>& work) {
    return [work] { return 1e3 * time_us(work) / n; };
  };
  const Pair ns = compare(21, sample([&] { on_host(step); }), sample(by_hand));
  report("on_host, " + name + " / a loop by hand, for each item", "ns", ns);
}

}  // namespace

void host() {
  std::vector<float> values(n);
  float* const p = values.data();
  const View<float> flat{p, n};
  const View box{p, Extent{side, side, side}};
  const auto bump_all = [p] {
    for (int i = 0; i < n; ++i) p[i] += 1;
  };
  row("a functor", ParallelFor{n, Bump{flat}}, bump_all);
  row("a lambda", ParallelFor{n, [=] __host__ __device__(int i) { flat(i) += 1; }}, bump_all);
  row("a lambda over a box",
      ParallelFor{box.extent(),
                  [=] __host__ __device__(int x, int y, int z) { box(x, y, z) += 1; }},
      bump_all);
  double ours = 0;
  double theirs = 0;
  row("a Sum", Sum{n, [=] __host__ __device__(int i) { return flat(i); }, View<double, 0>{&ours}},
      [&] { theirs = std::accumulate(p, p + n, 0.0); });
  verify(ours == theirs && ours == 3.0 * 2 * 23 * n, "on_host");
}

}  // namespace bench
