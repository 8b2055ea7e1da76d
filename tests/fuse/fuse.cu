#include "muda_like/fuse.cuh"
#include "tests/support/gpu.cuh"

namespace {

struct Moments {
  __device__ Moments operator+(const Moments& o) const { return {n + o.n, sum + o.sum}; }
  std::int64_t n, sum;
};

}  // namespace

TEST_CASE("fused steps see each other's writes with every kind of barrier") {
  const Stream stream;
  const int passes = scaled(20, 1);
  const int last = 1 + 2 * passes;
  for (const int n : sizes({0, 1, 100, 1024, 1025, 8192, 16'384, 16'385, 70'000, 1'000'000})) {
    CAPTURE(n);
    DeviceBuffer<int> a(n);
    DeviceBuffer<int> b(n);
    DeviceVar<int> pass;
    DeviceVar<int> size{n};
    DeviceVar<Moments> moments{Moments{-1, -1}};
    DeviceVar<int> most;
    const auto x = a.view();
    const auto y = b.view();
    const Sequence steps{
        Fill{pass, 0}, Fill{a, 1},
        While{Below{pass.view(), passes},
              ParallelFor{n, [=] __device__(int i) { y(i) = x(n - 1 - i) + 1; }},
              ParallelFor{Extent{1, n}, [=] __device__(int, int i) { x(i) = y(n - 1 - i) + 1; }},
              Once{Add{pass.view()}}},
        Sum{n, [=] __device__(int i) { return Moments{1, x(i)}; }, moments},
        Reduce{n, [=] __device__(int i) { return x(i) + i; },
               [] __device__(int p, int q) { return max(p, q); }, -1, most}};
    const Fuse fused{steps};
    for (const int width : {0, 700, 5000, 40'000}) {
      if (n > 70'000 && width < 5000) continue;
      on(stream).then(Fill{moments, Moments{}}, fused.width(width));
      CHECK(moments.get(stream).sum == last * n);
    }
    on(stream).then(fused, Graph{fused, fused},
                    Fuse{fused, ParallelFor{size, [=] __device__(int i) { ++x(i); }}});
    CHECK(all_are(a.to_host(stream), last + 1));
    CHECK(moments.get(stream).n == n);
    CHECK(moments.get(stream).sum == last * n);
    CHECK(most.get(stream) == (n == 0 ? -1 : last - 1 + n));
  }
}

TEST_CASE("narrow steps in a wide kernel see the wide ones, and are seen by them") {
  const Stream stream;
  for (const int n : sizes({3000, 16'000, 70'000})) {
    CAPTURE(n);
    DeviceBuffer<int> wide(n);
    DeviceBuffer<int> narrow(27);
    DeviceVar<int> pass;
    DeviceVar<int> sum;
    const auto x = wide.view();
    const auto y = narrow.view();
    const auto total = sum.view();
    const ParallelFor gather{Extent{9, 3}, [=] __device__(int i, int j) {
                               y(i + 9 * j) = x(n - 1 - 100 * (i + 9 * j));
                             }};
    const Sum add{27, [=] __device__(int i) { return ++y(26 - i); }, sum};
    const ParallelFor spread{n, [=] __device__(int i) { x(i) += *total / 27 - y(i % 27) + 1; }};
    const While settle{Below{pass.view(), 3}, add, Once{Add{pass.view()}}};
    on(stream).then(
        Fuse{Fill{wide, 0}, Repeat{5, Fill{pass, 0}, gather, settle, spread, gather, add, spread}});
    CHECK(all_are(wide.to_host(stream), 10));
    CHECK(sum.get(stream) == 27 * 10);
    const auto too_narrow = [] __device__(signed char) {};
    CHECK_ERROR("200 is too large",
                on(stream).then(Fuse{spread, ParallelFor{200, too_narrow}, spread}).synchronize());
    CHECK(all_are(wide.to_host(stream), 11));
  }
}

TEST_CASE("a short loop takes all its items in a kernel of any width") {
  const Stream stream;
  for (const int n : {27, 300}) {
    for (const int width : {32, 700, 5000, 40'000}) {
      DeviceBuffer<int> values(n);
      DeviceVar<int> sum;
      const auto x = values.view();
      const Repeat loop{5, Sum{n, [=] __device__(int i) { return ++x(n - 1 - i); }, sum}};
      static_assert(detail::TightLoop<decltype(detail::part_of(loop))>);
      CHECK(sum.get(on(stream).then(Fuse{loop, loop}.width(width)).stream()) == 10 * n);
    }
  }
}

TEST_CASE("fused sums give the same bits on 100 runs and in a loop body" *
          doctest::test_suite("loops")) {
  const Stream stream;
  DeviceVar<float> sum;
  DeviceVar<int> pass;
  const Fuse step{Sum{500'017, [] __device__(int i) { return sinf(static_cast<float>(i)); }, sum}};
  std::vector<float> results(100);
  for (float& result : results) result = sum.get(on(stream).then(step).stream());
  on(stream).then(Fill{sum, 0}, While{Below{pass.view(), 3}, step, Once{Add{pass.view()}}});
  CHECK(results[0] != 0);
  CHECK(all_are(results, sum.get(stream)));
}

TEST_CASE("bad counts in a fused step are reported") {
  const Stream stream;
  const DeviceVar<int> negative{-1};
  const auto body = [] __device__(int) {};
  CHECK_ERROR("-1 is negative", on(stream).then(Fuse{ParallelFor{negative, body}}).synchronize());
  CHECK_ERROR("-2 is negative", on(stream).then(Fuse{ParallelFor{-2, body}}));
}

TEST_CASE("FusableStep is false for what Fuse refuses") {
  using Fine = decltype(Once{Pause{0}});
  const auto in_team = [] __device__(auto&, int) {};
  using WithTeams = decltype(ParallelFor{teams<32>(1), in_team});
  static_assert(FusableStep<Fine> && FusableStep<decltype(Repeat{2, Once{Pause{0}}})>);
  static_assert(!FusableStep<WithTeams> && !FusableStep<AnyStep> && !FusableStep<Graph>);
  static_assert(!FusableStep<decltype(Fork{Once{Pause{0}}})> && !FusableStep<int>);
  CHECK_FALSE(FusableStep<decltype(While{Below{}, Once{Pause{0}}, std::declval<WithTeams>()})>);
}
