#include "tests/support/gpu.cuh"

TEST_CASE("sums are exact and call each term once") {
  const Stream stream;
  DeviceVar<std::int64_t> sum{99};
  for (const int n : sizes({0, 1, 33, 512, 513, 65'536, 1'000'003, 5'000'001})) {
    DeviceBuffer<int> calls(n);
    const DeviceVar<int> count{n};
    const auto term = [v = calls.view()] __device__(int i) { return ++v(i), i; };
    on(stream).then(Sum{n, term, sum});
    CHECK(sum.get(stream) == std::int64_t{n} * (n - 1) / 2);
    on(stream).then(Fill{sum, 99}, Sum{count, term, sum});
    CHECK(sum.get(stream) == std::int64_t{n} * (n - 1) / 2);
    CHECK(all_are(calls.to_host(stream), 2));
  }
}

TEST_CASE("a sum gives the same bits on 100 runs") {
  const Stream stream;
  DeviceVar<float> sum;
  const Sum step{scaled(3'000'017),
                 [] __device__(int i) { return sinf(static_cast<float>(i)) * 1e3F; }, sum};
  std::vector<float> results(scaled(100, 3));
  for (float& result : results) result = sum.get(on(stream).then(step).stream());
  CHECK(results[0] != 0);
  CHECK(all_are(results, results[0]));
}

namespace {

struct Span {
  short low, high;
  char tag;
};

}  // namespace

TEST_CASE("Reduce applies init once and shows terms the old result") {
  const Stream stream;
  DeviceVar<int> result{2};
  const auto plus = [] __device__(int a, int b) { return a + b; };
  const auto old = [r = result.view()] __device__(int) { return *r; };
  on(stream).then(Reduce{scaled(1'000'000), old, plus, 7, result});
  CHECK(result.get(stream) == 2 * scaled(1'000'000) + 7);
  on(stream).then(Reduce{0, old, plus, 7, result});
  CHECK(result.get(stream) == 7);

  DeviceVar<Span> span;
  const auto point = [] __device__(int i) {
    const auto v = static_cast<short>(100 + i % 900);
    return Span{v, v, 'x'};
  };
  const auto hull = [] __device__(Span a, Span b) {
    return Span{a.low < b.low ? a.low : b.low, a.high > b.high ? a.high : b.high, 'x'};
  };
  on(stream).then(Reduce{70'001, point, hull, Span{500, 500, 'x'}, span});
  CHECK(span.get(stream).low == 100);
  CHECK(span.get(stream).high == 999);
}
