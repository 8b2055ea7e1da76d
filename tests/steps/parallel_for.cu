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

TEST_CASE("a mutable body is copied for each index") {
  const Stream stream;
  DeviceBuffer<int> values(scaled(3'000'000));
  on(stream).then(ParallelFor{values.size(), [v = values.view(), calls = 0]
                              __device__(auto i) mutable { v(i) = ++calls; }});
  CHECK(all_are(values.to_host(stream), 1));
}
