#include "tests/support/gpu.cuh"

TEST_CASE("each index runs once at any size and block") {
  const Stream stream;
  for (const int n : sizes({0, 1, 31, 257, 65'536, 300'001, 3'000'001})) {
    DeviceBuffer<int> hits(n);
    const DeviceVar<unsigned> count{static_cast<unsigned>(n)};
    const auto hit = [v = hits.view()] __device__(int i) { v(i) += 1; };
    on(stream).then(ParallelFor{n, hit}, ParallelFor{n, hit}.block(33).named("odd").no_overlap(),
                    ParallelFor{count, hit}, ParallelFor{count.view(), hit}.block(1024));
    CHECK(all_are(hits.to_host(stream), 4));
  }
}

TEST_CASE("extents cover each point once") {
  const Stream stream;
  for (const auto e : {Extent{3, 5, 7}, Extent{1, 1, scaled(70'000, 9)},
                       Extent{300, scaled(70'000, 9), 1}, Extent{1000, 3, 2}, Extent{4, 0, 2}}) {
    DeviceBuffer<int> ids(e.size());
    const auto plane = ids.view(Extent{e[0], e[1] * e[2]});
    on(stream).then(
        ParallelFor{e,
                    [v = ids.view(e), e] __device__(int x, long y, unsigned z) {
                      v(x, y, z) += static_cast<int>(x + e[0] * (y + e[1] * z));
                    }},
        ParallelFor{plane.extent(), [plane] __device__(int x, int y) { ++plane(x, y); }});
    CHECK(ids.to_host(stream) == iota(static_cast<std::size_t>(e.size()), 1));
  }
}

TEST_CASE("counts around 2^31 and 2^32 run each index once" * doctest::test_suite("large")) {
  const Stream stream;
  DeviceBuffer<unsigned char> hits((1LL << 32) + 6);
  DeviceVar<std::int64_t> wrong;
  const auto v = hits.view();
  const auto check = [&](std::int64_t n) {
    on(stream).then(
        Sum{v.size(), [v, n] __device__(std::int64_t i) { return v(i) != (i < n); }, wrong},
        Fill{v, 0});
    CHECK(wrong.get(stream) == 0);
  };
  for (const std::int64_t n : {(1LL << 31) - 1, 1LL << 31, (1LL << 32) + 5}) {
    on(stream).then(ParallelFor{n, [v] __device__(std::int64_t i) { v(i) += 1; }});
    check(n);
  }
  on(stream).then(ParallelFor{1LL << 31, [v] __device__(int i) { v(i) += 1; }});
  check(1LL << 31);
}

TEST_CASE("a count that the body cannot index runs nothing") {
  const Stream stream;
  DeviceVar<int> ran;
  const auto body = [r = ran.view()] __device__(int) { *r = 1; };
  const auto narrow = [r = ran.view()] __device__(int, signed char) { *r = 1; };
  const std::string line = "parallel_for.cu:" + std::to_string(__LINE__ + 1);
  on(stream).then(ParallelFor{(1LL << 31) + 1, body});
  CHECK_ERROR(line + ": the count 2147483649 is too large", stream.synchronize());
  CHECK_ERROR("limit is 127", on(stream).then(ParallelFor{Extent{2, 129}, narrow}).synchronize());
  const DeviceVar<int> negative{-3};
  CHECK_ERROR("-3 is negative", on(stream).then(ParallelFor{negative, body}).synchronize());
  CHECK(ran.get(stream) == 0);
}

TEST_CASE("a mutable body is copied for each index") {
  const Stream stream;
  DeviceBuffer<int> values(scaled(3'000'000));
  on(stream).then(ParallelFor{values.size(), [v = values.view(), calls = 0]
                              __device__(auto i) mutable { v(i) = ++calls; }});
  CHECK(all_are(values.to_host(stream), 1));
}
