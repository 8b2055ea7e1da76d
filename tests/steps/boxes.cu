// Loops and folds over an Extent or a Region.
#include <cmath>

#include "tests/support/engines.cuh"

TEST_CASE("each point of a region runs once under each engine") {
  const Stream stream;
  const int many = scaled(300'001, 9);
  for (const Region<3> box :
       {Region{{-2, 3}, {4, 9}, {-7, -1}}, Region{{0, 3}, {-1, 0}, {-5, many}},
        Region{{-1, 130}, {0, 67}, {3, scaled(140, 5)}}, Region{{0, many}, {0, 3}, {1, 3}},
        Region{{3, 3}, {0, 9}, {0, 9}}}) {
    DeviceBuffer<int> hits(box.size());
    const auto v = hits.view(box.extent()).with_origin(box.lo(0), box.lo(1), box.lo(2));
    const ParallelFor loop{box,
                           [v] __device__(int x, long y, int z) { atomicAdd(&v(x, y, z), 1); }};
    int runs = 0;
    under_each_engine(Sequence{loop, loop.block(33)}, [&](const AnyStep& step) {
      on(stream).then(step);
      CHECK(all_are(hits.to_host(stream), runs += 2));
    });
  }
}

TEST_CASE("boxes of one axis and of six give their indices in order") {
  const Stream stream;
  DeviceBuffer<int> ids(720);
  const auto six = ids.view(Extent{2, 3, 4, 5, 3, 2});
  on(stream).then(
      ParallelFor{six.extent(), [six] __device__(int a, int b, int c, int d, int e, int f) {
                    six(a, b, c, d, e, f) = a + 2 * b + 6 * c + 24 * d + 120 * e + 360 * f;
                  }});
  CHECK(ids.to_host(stream) == iota(720));
  constexpr std::int64_t far = 1LL << 40;
  const auto line = ids.view().with_origin(far);
  const auto rows = ids.view(Extent{8, 90}).with_origin(0, -9);
  on(stream).then(ParallelFor{line.region(), [line]
                              __device__(std::int64_t i) { line(i) += static_cast<int>(i - far); }},
                  NestedFor{Region{{-9, 81}}, [] __device__(int) { return 8; },
                            [rows] __device__(int y, int x) { rows(x, y) -= x + 8 * (y + 9); }});
  CHECK(ids.to_host(stream) == iota(720));
}

TEST_CASE("bounds that the body's index cannot hold run nothing") {
  const Stream stream;
  DeviceVar<int> ran;
  DeviceVar<int> sum;
  const auto body = [r = ran.view()] __device__(int, unsigned) { return *r = 1; };
  const auto refused = [&](const AnyStep& step) {
    CHECK_ERROR("do not fit the body's index type", on(stream).then(step).synchronize());
  };
  for (const auto box : {Region{{0, 4}, {-1, 4}}, Region{{INT32_MAX, INT32_MAX + 2LL}, {0, 4}}}) {
    under_each_engine(ParallelFor{box, body}, refused);
    under_each_engine(Sum{box, body, sum}, refused);
  }
  CHECK(ran.get(stream) == 0);
}

TEST_CASE("boxes and offsets past 2^32 stay right" * doctest::test_suite("large")) {
  const Stream stream;
  const Extent box{65'537, 65'536, 2};
  DeviceBuffer<unsigned char> bytes(box.size());
  DeviceVar<std::int64_t> sum;
  const auto dense = bytes.view(box);
  const auto shifted = dense.with_origin(-5, -5, -1);
  on(stream).then(
      ParallelFor{box, [dense] __device__(int x, int y, int z) { dense(x, y, z) += 1 + z; }},
      Fuse{ParallelFor{shifted.region(),
                       [shifted] __device__(int x, int y, int z) { ++shifted(x, y, z); }}},
      Sum{box, [dense] __device__(int x, int y, int z) { return dense(x, y, z) == 2 + z; }, sum});
  CHECK(sum.get(stream) == box.size());
  on(stream).then(
      Fill{dense.slice({{1, 3}, {0, 65'536}, {1, 2}}), 4},
      Sum{box.size(), [v = bytes.view()] __device__(std::int64_t i) { return v(i); }, sum});
  CHECK(sum.get(stream) == box.size() / 2 * 5 + 2LL * 65'536);
}

TEST_CASE("folds over a region write to elements of a view under each engine") {
  const Stream stream;
  DeviceBuffer<double> results(5);
  const auto r = results.view();
  const auto term = [] __device__(int x, int y) { return x + 0.5 * y; };
  const auto plus = [] __device__(double a, double b) { return a + b; };
  for (const int n : {3, 40, scaled(1500, 150)}) {
    const Region box{{-n, n + 1}, {1, n + 1}};
    const Sequence folds{Fill{r, -1}, Sum{box, term, r.element(0)},
                         Minimum{box, term, r.element(1)}, Maximum{box, term, r.element(2)},
                         Reduce{box, term, plus, 7, r.element(3)}};
    const double sum = 0.25 * (2 * n + 1) * n * (n + 1);
    under_each_engine(folds, [&](const AnyStep& step) {
      on(stream).then(step, step);
      CHECK(results.to_host(stream) == std::vector{sum, 0.5 - n, 1.5 * n, sum + 7, -1.0});
    });
  }
}

TEST_CASE("a fold takes each point of a box once, in tiles and in flat boxes too") {
  const Stream stream;
  DeviceVar<std::int64_t> sum;
  for (const Extent<3> box :
       {Extent{97, 70, 3}, Extent{200, 33, scaled(150, 9)}, Extent{5, 3, scaled(90'001, 901)},
        Extent{scaled(4001, 301), scaled(3001, 67), 1}}) {
    DeviceBuffer<int> calls(box.size());
    const Sum step{
        box, [v = calls.view(box)] __device__(int x, int y, int z) { return ++v(x, y, z); }, sum};
    CHECK(sum.get(on(stream).then(step).stream()) == box.size());
    CHECK(sum.get(on(stream).then(Graph{step}).stream()) == 2 * box.size());
    CHECK(all_are(calls.to_host(stream), 2));
    // A term of 32 bits with no view takes so few registers that it is asked for in batches.
    DeviceVar<unsigned> wrapped;
    on(stream).then(Sum{box, [] __device__(int, int, int z) { return z + 1U; }, wrapped});
    CHECK(wrapped.get(stream) == static_cast<unsigned>(box.size() * (box[2] + 1) / 2));
  }
}

TEST_CASE("Minimum and Maximum pass on a NaN and start from the type's limits") {
  const Stream stream;
  DeviceVar<float> least;
  DeviceVar<float> most;
  for (const int n : sizes({1, 700, 1'000'003})) {
    for (const int bad : {0, n / 2, n - 1}) {
      const auto term = [bad]
          __device__(int i) { return i == bad ? nanf("") : static_cast<float>(i); };
      under_each_engine(
          Sequence{Fill{least, 0}, Fill{most, 0}, Minimum{n, term, least}, Maximum{n, term, most}},
          [&](const AnyStep& step) {
            on(stream).then(step);
            CHECK(std::isnan(least.get(stream)));
            CHECK(std::isnan(most.get(stream)));
          });
    }
  }
  DeviceVar<int> whole;
  const auto negative = [] __device__(int i) { return -5 - i; };
  on(stream).then(Minimum{0, negative, least}, Maximum{0, negative, most},
                  Maximum{0, negative, whole});
  CHECK(least.get(stream) == INFINITY);
  CHECK(most.get(stream) == -INFINITY);
  CHECK(whole.get(stream) == INT32_MIN);
  CHECK(whole.get(on(stream).then(Maximum{9, negative, whole}).stream()) == -5);
}
