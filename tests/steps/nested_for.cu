#include <random>

#include "tests/support/gpu.cuh"

TEST_CASE("uneven and empty lists run each item once in every engine") {
  const Stream stream;
  std::mt19937 random{1};
  for (const int n : sizes({0, 1, 255, 256, 257, 5000, 300'000})) {
    std::vector<int> starts{0};
    std::vector<int> expected;
    for (int i = 0; i < n; ++i) {
      const bool in_a_gap = i > n / 2 && i < n - n / 4;
      const auto count = in_a_gap ? 0 : i % 4999 == 0 ? random() % 20'000 : random() % 4;
      expected.insert(expected.end(), count, 5 * (i + 1));
      starts.push_back(static_cast<int>(expected.size()));
    }
    const DeviceBuffer<int> start(starts);
    DeviceBuffer<int> owners(expected.size());
    const DeviceVar<int> lists{n};
    DeviceVar<int> pass;
    const auto count = [s = start.view()] __device__(int i) { return s(i + 1) - s(i); };
    const auto mark = [s = start.view(), o = owners.view()]
        __device__(int i, int j) { o(s(i) + j) += i + 1; };
    const NestedFor on_host{n, count, mark};
    const NestedFor on_device{lists, 2 * n + 1, count, mark};
    on(stream).then(on_host, on_device, Graph{on_host});
    const While twice{Below{pass.view(), 2}, on_device, Once{Add{pass.view()}}};
    can_loop() ? on(stream).then(twice) : on(stream).then(on_device, on_device);
    CHECK(owners.to_host(stream) == expected);
  }
}

TEST_CASE("more than 2^32 nested items" * doctest::test_suite("large")) {
  const Stream stream;
  constexpr std::int64_t length = (1LL << 31) + 3;
  DeviceBuffer<unsigned char> hits(2 * length);
  DeviceVar<std::int64_t> ones;
  const auto v = hits.view();
  on(stream).then(NestedFor{3, [] __device__(int i) { return i == 1 ? 0 : length; },
                            [v] __device__(int i, std::int64_t j) { v(i / 2 * length + j) += 1; }},
                  Sum{v.size(), [v] __device__(std::int64_t i) { return v(i) == 1; }, ones});
  CHECK(ones.get(stream) == 2 * length);
}

TEST_CASE("bad nested counts are reported") {
  const Stream stream;
  DeviceVar<int> ran;
  const DeviceVar<int> eleven{11};
  const auto count = [] __device__(int i) { return i - 1; };
  const auto run = [r = ran.data()] __device__(int, int) { atomicAdd(r, 1); };
  CHECK_ERROR("upper bound of 10",
              on(stream).then(NestedFor{eleven, 10, count, run}).synchronize());
  CHECK_ERROR("-1 is negative", on(stream).then(NestedFor{4, count, run}).synchronize());
  CHECK_ERROR("-2 is negative", on(stream).then(NestedFor{-2, count, run}));
  CHECK(ran.get(stream) == 3);
}
