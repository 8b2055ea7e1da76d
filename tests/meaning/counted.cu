// Steps that take `.count(n)`. Past the count the inputs hold values that would change the result.
#include <random>

#include "muda_like/algorithms.cuh"
#include "tests/support/sides.cuh"

namespace {

struct Ordered {
  __host__ __device__ bool operator<(const Ordered& other) const { return rank < other.rank; }
  int rank, tag;
};

std::vector<int> keys_then_junk(int n, int capacity) {
  std::mt19937 random{3};  // NOLINT(bugprone-random-generator-seed)
  std::vector<int> keys(capacity, -1'000'000);
  for (int i = 0; i < n; ++i) keys[i] = static_cast<int>(random() % 300) - 100;
  return keys;
}

template <class T>
std::vector<T> first(std::vector<T> values, int n) {
  values.resize(n);
  return values;
}

/// Calls `check(n, capacity)` for counts at and around the ends of size classes.
void for_each_count(const std::function<void(int, int)>& check) {
  for (const int n : {0, 1, 1250, 1251, 4999, 5000}) check(n, 5000);
  if (!sanitized() && !is_on_host) {
    for (const int n : {70'001, 800'001, 1'000'000}) check(n, 1'000'000);
  }
}

/// Checks that `step` gives `expected` at the front of `out`, with the count on either side. If the
/// step also gives a `number`, that must be the `expected_number`.
template <bool fusable = false, class T, class N = int>
void check_front(const auto& step, int n, View<T> out, const std::vector<T>& expected,
                 View<N, 0> number = {}, std::ptrdiff_t expected_number = 0) {
  Side side;
  const auto check = [&](auto go) {
    run(Fill{out, T{77}});
    if (number.data() != nullptr) run(Fill{number, -1});
    go();
    if (number.data() != nullptr) CHECK(get(number) == expected_number);
    const auto got = read(out);
    CHECK((first(got, static_cast<int>(expected.size())) == expected));
    if (n == 0 && expected.empty()) CHECK(all_are(got, T{77}));
  };
  CAPTURE(n);
  check([&] { run(step.count(n)); });
  for_each_engine<fusable>(step.count(side.holding(n)), check);
}

}  // namespace

TEST_SUITE_BEGIN("loops");

TEST_CASE("Fill and Copy and Transform leave what is past the count") {
  for_each_count([](int n, int capacity) {
    Side side;
    const auto keys = keys_then_junk(n, capacity);
    const auto in = side.make(keys);
    const auto out = side.array<int>(capacity, "out");
    std::vector<int> expected(capacity, 77);
    std::fill_n(expected.begin(), n, 5);
    check_front<true>(Fill{out, 5}, n, out, expected);
    std::copy_n(keys.begin(), n, expected.begin());
    check_front<true>(Copy{in, out}, n, out, expected);
    for (int i = 0; i < n; ++i) expected[i] *= 3;
    check_front(Transform{[] __host__ __device__(int a, int b) { return 2 * a + b; }, out, in, in},
                n, out, expected);
  });
}

TEST_CASE("a count is in elements however many words they have and however far apart they are") {
  using Wide = std::array<short, 3>;
  Side side;
  const auto wide = side.array<Wide>(6, "wide");
  const StridedView<Wide> even{wide.data(), Extent{3}, {2}};
  const StridedView<Wide> odd{wide.data() + 1, Extent{3}, {2}};
  const Wide v{1, 2, 3};
  run(Sequence{Fill{even, v}.count(side.holding(2)), Copy{even, odd}.count(1)});
  CHECK((read(wide) == std::vector<Wide>{v, v, v, {}, {}, {}}));
  std::vector<Wide> pageable(6);
  run(Copy{wide, pageable}.count(2));
  CHECK((pageable == std::vector<Wide>{v, v, {}, {}, {}, {}}));
}

TEST_CASE("scans and selections work on the first elements") {
  for_each_count([](int n, int capacity) {
    Side side;
    const auto in = side.make(keys_then_junk(n, capacity));
    const auto keys = keys_then_junk(n, n);
    const auto out = side.array<int>(capacity, "out");
    const auto wide = side.array<long>(capacity, "wide");
    std::vector<long> sums(n);
    std::exclusive_scan(keys.begin(), keys.end(), sums.begin(), 0L);
    check_front(ExclusiveSum{in, wide}, n, wide, sums);
    std::vector<int> expected(n);
    std::inclusive_scan(keys.begin(), keys.end(), expected.begin());
    check_front(InclusiveSum{in, out}, n, out, expected);

    const auto is_even = [] __host__ __device__(int key) {
      MUDA_LIKE_ASSERT(key >= -100);
      return key % 2 == 0;
    };
    expected.clear();
    std::ranges::copy_if(keys, std::back_inserter(expected), is_even);
    const auto count = side.holding(-1);
    check_front(SelectIf{in, out, count, is_even}, n, out, expected, count, std::ssize(expected));
    run(Sequence{Fill{count, n}, SelectIf{in, out, count, is_even}.count(count)});
    CHECK(get(count) == std::ssize(expected));
  });
}

TEST_CASE("sorts are stable and take a count and a number of bits") {
  for_each_count([](int n, int capacity) {
    Side side;
    auto keys = keys_then_junk(n, capacity);
    if (n > 0) keys[n / 2] = INT32_MAX;
    const auto in = side.make(keys);
    const auto ids = side.make(iota(capacity));
    const auto out = side.array<int>(capacity, "out");
    const auto moved = side.array<int>(capacity, "moved");
    const auto order_by = [&](int mask) {
      auto order = iota(n);
      std::ranges::stable_sort(order, {}, [&](int i) { return keys[i] & mask; });
      return order;
    };
    check_front(SortPairs{in, out, ids, moved}, n, moved, order_by(-1));
    check_front(SortPairs{in, out, ids, moved}.bits(5), n, moved, order_by(31));
    check_front(SortPairs{in, out, ids, moved}.bits(0), n, moved, order_by(0));
    std::vector<Ordered> others(capacity);
    for (int i = 0; i < capacity; ++i) others[i] = {keys[i], i};
    check_front(SortPairs{side.make(others), side.array<Ordered>(capacity, "sorted"), ids, moved},
                n, moved, order_by(-1));
    std::sort(keys.begin(), keys.begin() + n);
    check_front(SortKeys{in, out}, n, out, first(keys, n));
  });
}

TEST_CASE("floating-point keys keep infinities and NaNs under a count") {
  Side side;
  const auto in = side.make(std::vector<float>{NAN, 2, INFINITY, -1, -9, -9});
  const auto out = side.array<float>(6, "out");
  run(SortKeys{in, out}.count(side.holding(4)));
  CHECK(first(read(out), 3) == std::vector<float>{-1, 2, INFINITY});
  CHECK(std::isnan(read(out)[3]));
}

TEST_CASE("Runs gives the starts that SegmentedSum takes") {
  for_each_count([](int n, int capacity) {
    Side side;
    auto keys = keys_then_junk(n, capacity);
    std::sort(keys.begin(), keys.begin() + n);
    std::vector<int> expected;
    for (int i = 0; i <= n; ++i) {
      if (i == 0 || i == n || keys[i] != keys[i - 1]) expected.push_back(i);
    }
    const auto starts = side.array<int>(capacity + 1, "starts");
    const auto runs = side.holding(-1L);
    check_front(Runs{side.make(keys), starts, runs}, n, starts, expected, runs,
                std::ssize(expected) - 1);
  });
}

TEST_CASE("a bad count or number of bits is an error and writes nothing") {
  Side side;
  const auto in = side.make(iota(10, 1));
  const auto out = side.array<int>(10, "out");
  const auto refuses = [&](const auto& step) {
    for (const int n : {-1, 11}) {
      const char* const message =
          n < 0 ? "count -1 is negative" : "11 is past the views' size of 10";
      CHECK_ERROR(message, static_cast<void>(step.count(n)));
      for_each_engine<false>(step.count(side.holding(n)),
                             [&](auto go) { CHECK_ERROR(message, go()); });
    }
  };
  refuses(Fill{out, 1});
  refuses(Copy{in, out});
  refuses(InclusiveSum{in, out});
  refuses(SortKeys{in, out});
  CHECK_ERROR("11 is past", run(Fuse{Fill{out, 1}.count(side.holding(11))}));
  CHECK_ERROR("size of 0", run(Fill{out.subview(0, 0), 1}.count(side.holding(1))));
  CHECK(all_are(read(out), 0));
  CHECK_ERROR("33 bits is outside 0 to the 32", static_cast<void>(SortKeys{in, out}.bits(33)));
  CHECK_ERROR("need 11 starts, but there is room for 10", run(Runs{in, out, side.holding(0)}));
}

TEST_SUITE_END();
