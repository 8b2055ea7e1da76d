#include <random>
#include <span>

#include "tests/support/engines.cuh"

namespace {

struct Moments {
  __device__ Moments operator+(const Moments& other) const {
    return {rows + other.rows, items + other.items, count + other.count};
  }
  bool operator==(const Moments&) const = default;
  std::int64_t rows, items, count;
};

struct MomentsOf {
  __device__ Moments operator()(int row, int k) const {
    return {row, k, atomicAdd(&calls(k), 1) + 1};
  }
  View<int> calls;
};

/// Returns starts from 3 on, for rows whose lengths `length` draws.
std::vector<int> starts_of(int rows, const std::function<int(unsigned)>& length) {
  std::mt19937 random{5};  // NOLINT(bugprone-random-generator-seed)
  std::vector<int> starts{3};
  for (int row = 0; row < rows; ++row) starts.push_back(starts.back() + length(random()));
  return starts;
}

}  // namespace

TEST_CASE("SegmentedSum adds each item once into its row however uneven the rows are") {
  const Stream stream;
  const int many = scaled(100'003, 701);
  for (const auto& starts :
       {starts_of(1, [](unsigned) { return 0; }), starts_of(3, [&](unsigned) { return 20 * many; }),
        starts_of(many, [](unsigned) { return 1; }), starts_of(many, [](unsigned) { return 32; }),
        starts_of(many, [](unsigned) { return 255; }),
        starts_of(many, [](unsigned r) { return static_cast<int>(r % 9); }),
        starts_of(many, [](unsigned r) { return static_cast<int>(4 + r % 57); }),
        starts_of(many, [](unsigned r) { return r % 41 == 0 ? 300 : 11; }),
        starts_of(30 * many, [](unsigned r) { return r % 500 == 0 ? 40 : 0; }),
        starts_of(many, [&](unsigned r) {
          return static_cast<int>(r % 5000 == 0 ? r % many : r % 3 * (r % 29));
        })}) {
    const auto rows = static_cast<int>(starts.size()) - 1;
    std::vector<Moments> expected(rows + 1, {-1, -1, -1});
    for (int row = 0; row < rows; ++row) {
      const std::int64_t n = starts[row + 1] - starts[row];
      expected[row] = {row * n, n * starts[row] + n * (n - 1) / 2, n};
    }
    const DeviceBuffer<int> bounds(starts);
    const DeviceVar<int> count{rows};
    DeviceBuffer<int> calls(starts.back());
    DeviceBuffer<Moments> out(rows + 1);
    // A result of eight bytes takes another way, through shared memory.
    DeviceBuffer<std::int64_t> small(rows);
    on(stream).then(
        Fill{small, -1},
        SegmentedSum{rows, bounds, [] __device__(int row, int k) { return std::int64_t{row} + k; },
                     small});
    CHECK(std::ranges::equal(small.to_host(stream), std::span{expected}.first(rows), {}, {},
                             [](const Moments& m) { return m.rows + m.items; }));
    under_each_engine(Sequence{Fill{calls, 0}, Fill{out, expected.back()},
                               SegmentedSum{count, bounds, MomentsOf{calls}, out}},
                      [&](const AnyStep& step) {
                        CHECK((out.to_host(on(stream).then(step).stream()) == expected));
                      });
  }
}

TEST_CASE("SegmentedSum gives the same bits on every run and works in a While" *
          doctest::test_suite("loops")) {
  const Stream stream;
  const DeviceBuffer<int> starts(
      starts_of(5000, [](unsigned r) { return static_cast<int>(r % scaled(2000, 90)); }));
  DeviceBuffer<float> out(5000);
  DeviceVar<int> pass;
  const SegmentedSum sum{
      5000, starts, [] __device__(int, int k) { return 1e3F * sinf(static_cast<float>(k)); }, out};
  const auto first = out.to_host(on(stream).then(sum).stream());
  CHECK(first[7] != 0);
  on(stream).then(While{Below{pass, 5}, Fill{out, 0}, sum, Once{Add{pass}}});
  CHECK((out.to_host(stream) == first));
}

TEST_CASE("SegmentedSum finds long rows among tens of millions" * doctest::test_suite("large")) {
  const Stream stream;
  constexpr int rows = 1 << 25;
  const auto length = [](unsigned r) { return static_cast<int>(r % 50'000 == 0 ? 30'000 : r % 3); };
  const DeviceBuffer<int> starts(starts_of(rows, length));
  DeviceBuffer<int> out(rows);
  DeviceVar<int> right;
  const auto is_right = [s = starts.view(), out = out.view()]
      __device__(int row) { return static_cast<int>(out(row) == s(row + 1) - s(row)); };
  on(stream).then(Fill{out, -1},
                  SegmentedSum{rows, starts, [] __device__(int, int) { return 1; }, out},
                  Sum{rows, is_right, right});
  CHECK(right.get(stream) == rows);
}

TEST_CASE("SegmentedSum takes items past 2^32" * doctest::test_suite("large")) {
  const Stream stream;
  const DeviceBuffer<std::int64_t> starts(std::vector<std::int64_t>{0, 5, (1LL << 32) + 9});
  DeviceBuffer<std::int64_t> out(2);
  on(stream).then(
      SegmentedSum{2, starts, [] __device__(int, std::int64_t k) { return k >> 32; }, out});
  CHECK(out.to_host(stream) == std::vector<std::int64_t>{0, 9});
  CHECK_ERROR("the start 4294967305 is too large",
              on(stream)
                  .then(SegmentedSum{2, starts, [] __device__(int, int) { return 1; }, out})
                  .synchronize());
}

TEST_CASE("bad starts and bad counts of rows are errors that give the values") {
  const Stream stream;
  const int rows = scaled(50'000, 999);
  DeviceBuffer<int> out(rows);
  const DeviceBuffer<int> items(3 + 4 * rows);
  const auto term = [v = items.view()]
      __device__(int, int k) { return v(k); };  // It traps out of bounds.
  const auto check = [&](int row, int start, const std::string& message) {
    auto starts = starts_of(rows, [](unsigned) { return 4; });
    starts[row] = start;
    const DeviceBuffer<int> bounds(starts);
    under_each_engine(SegmentedSum{rows, bounds, term, out}, [&](const AnyStep& step) {
      CHECK_ERROR(message, on(stream).then(step).synchronize());
    });
  };
  check(0, -2, "the start -2 of row 0 is negative");
  check(rows, 1, "decrease from 3 at row 0 to 1");
  check(700, -9, "decrease from 2799 to -9 after row 699");
  check(64, 2'000'000'000, "decrease from 2000000000 to 263 after row 64");
  const DeviceBuffer<int> few(4);
  const DeviceVar<int> four{4};
  CHECK_ERROR("4 rows need one more start", on(stream).then(SegmentedSum{4, few, term, out}));
  CHECK_ERROR("but there are 4 starts",
              on(stream).then(SegmentedSum{four, few, term, out}).synchronize());
}
