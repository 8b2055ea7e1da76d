// BinBy, on the side under test.
#include <random>

#include "muda_like/particles.cuh"
#include "tests/support/sides.cuh"

namespace {

struct TakesByte {
  __host__ __device__ int operator()(std::uint8_t /*i*/) const { return 0; }
};

void check_bins(const std::vector<int>& keys, int bins) {
  std::vector<int> expected;
  std::vector<int> expected_starts(bins + 1);
  for (int i = 0; i < std::ssize(keys); ++i) {
    if (keys[i] >= 0) expected.push_back(i), ++expected_starts[keys[i] + 1];
  }
  std::ranges::stable_sort(expected, {}, [&](int i) { return keys[i]; });
  std::partial_sum(expected_starts.begin(), expected_starts.end(), expected_starts.begin());
  Side side;
  const View<const int> bin = side.make(keys);
  const auto starts = side.array<int>(bins + 1);
  const auto order = side.array<int>(keys.size() + 9);
  const auto check = [&](const auto& go) {
    run(Sequence{Fill{starts, -7}, Fill{order, -7}});
    go();
    CHECK((read(starts) == expected_starts));
    CHECK((read(order.subview(0, expected.size())) == expected));
  };
  const auto of = [=] __host__ __device__(int i) { return bin(i); };
  check([&] { run(BinBy{keys.size(), of, starts, order}); });
  for_each_engine<false>(BinBy{side.holding(static_cast<int>(keys.size())), of, starts, order},
                         check);
}

}  // namespace

TEST_CASE("BinBy is stable however the items crowd") {
  std::mt19937 random{7};  // NOLINT(bugprone-random-generator-seed)
  const auto keys = [&](int n, const std::function<int(int, int)>& key) {
    std::vector<int> all(n);
    for (int i = 0; i < n; ++i) all[i] = key(i, static_cast<int>(random() >> 1));
    return all;
  };
  const int many = scaled(70'001, 30'001);
  check_bins({}, 0);
  check_bins({}, 3);
  check_bins({-1, -5}, 0);
  check_bins({2}, 3);
  check_bins(keys(5000, [](int, int r) { return r % 4 - 1; }), 4);
  check_bins(keys(5000, [](int i, int) { return i / 45; }), 9000);
  check_bins(keys(1025, [](int i, int) { return i % 2; }), 1000);
  // Two bins are merged, in an even and an odd number of rounds, and one is picked out of all.
  check_bins(
      keys(many,
           [](int, int r) {
             return r % 100 < 30 ? 7 : r % 100 < 35 ? 900 : r % 100 < 37 ? 0 : r / 100 % 1001 - 1;
           }),
      1000);
}

TEST_CASE("BinBy names a bad bin and a bad count") {
  Side side;
  const auto bin = [] __host__ __device__(int i) { return i == 700 ? 1LL << 32 : 0; };
  const auto order = side.array<int>(1000);
  for (const int bins : {2, 500}) {
    const auto starts = side.array<int>(bins + 1);
    CHECK_ERROR("item 700 has the bin 4294967296, but there are",
                run(BinBy{1000, bin, starts, order}));
    CHECK_ERROR("(BinBy \"mine\"", run(BinBy{1000, bin, starts, order}.named("mine")));
    CHECK_ERROR("the count 1001 is past", run(BinBy{side.holding(1001), bin, starts, order}));
    CHECK_ERROR("too large for the body's index type",
                run(BinBy{1000, TakesByte{}, starts, order}));
  }
  CHECK_ERROR("the count -1 is negative", run(BinBy{-1, bin, side.array<int>(1), order}));
  CHECK_ERROR("starts", run(BinBy{0, bin, View<int>{}, order}));
  CHECK_ERROR("overlap", run(BinBy{0, bin, order, order}));
}
