// One team function under teams of every size, Cooperative and Fuse.
#include "tests/support/engines.cuh"

namespace {

/// It is too wide for a register, and its largest value is no identity of zero bytes.
struct Interval {
  __device__ Interval operator+(const Interval& other) const {
    return {min(low, other.low), max(high, other.high), count + other.count};
  }
  int low, high, count;
};

/// Takes `passes` passes over `n` values, each of which reads what other threads wrote in the one
/// before. It returns a number that any missing barrier or term would change.
template <class Team>
__device__ unsigned churn(Team& team, View<unsigned> a, View<unsigned> b, int passes) {
  const auto n = static_cast<int>(a.size());
  unsigned state = 1;
  team.for_each(n, [&](int j) { a(j) = j; });
  for (int pass = 0; pass < passes; ++pass) {
    state += team.sum(n, [&](int j) { return b(j) = 3 * a(n - 1 - j) + state; });
    const Interval all = team.sum(n, [&](std::int64_t j) {
      const int value = 5 + static_cast<int>((a(j) = b((j + 1) % n)) % 1000);
      return Interval{value, value, 1};
    });
    state += all.low + 7 * all.high + all.count;
    state ^= team.reduce(
        n, [&](int j) { return a(j) >> 3; }, [](unsigned x, unsigned y) { return x ^ y; }, 9);
    team.once([&] {
      if (n > 0) a(n / 2) += state;
    });
  }
  return state;
}

unsigned churn_on_host(int n, int passes) {
  auto a = iota<unsigned>(n);
  auto b = a;
  unsigned state = 1;
  for (int pass = 0; pass < passes; ++pass) {
    for (int j = 0; j < n; ++j) b[j] = 3 * a[n - 1 - j] + state;
    state += std::accumulate(b.begin(), b.end(), 0U);
    unsigned low = n > 0 ? 2000 : 0;
    unsigned high = 0;
    unsigned bits = 9;
    for (int j = 0; j < n; ++j) {
      a[j] = b[(j + 1) % n];
      low = std::min(low, 5 + a[j] % 1000);
      high = std::max(high, 5 + a[j] % 1000);
      bits ^= a[j] >> 3;
    }
    state = (state + low + 7 * high + n) ^ bits;
    if (n > 0) a[n / 2] += state;
  }
  return state;
}

/// World `w` has its own size, which may be 0, and its own number of passes.
struct ChurnWorld {
  static constexpr int most = 300;
  __host__ __device__ static int size_of(int w) { return w * 37 % (most + 1); }

  __device__ unsigned operator()(auto& team, int w) const {
    static_cast<void>(team.template shared<char>(3));
    const View<unsigned> a = team.template shared<unsigned>(size_of(w));
    const unsigned state = churn(team, a, spare.subview(w * most, size_of(w)), w % 4);
    atomicAdd(&results(w), team.rank() == team.size() - 1 ? state : 0);
    return state;
  }

  View<unsigned> spare, results;
};

template <int threads, bool on_device>
void check_teams() {
  const Stream stream;
  const int worlds = scaled(on_device ? 9001 : 333, 21);
  DeviceBuffer<unsigned> spare(worlds * ChurnWorld::most);
  DeviceBuffer<unsigned> results(worlds + 1);
  const DeviceVar<int> count{worlds};
  std::vector<unsigned> expected(worlds + 1);
  for (int w = 0; w < worlds; ++w) expected[w] = churn_on_host(ChurnWorld::size_of(w), w % 4);
  const auto all = [&] {
    constexpr int bytes = 4 + 4 * ChurnWorld::most;
    if constexpr (on_device)
      return teams<threads>(count, bytes);
    else
      return teams<threads>(worlds, bytes);
  }();
  const ChurnWorld body{spare, results};
  if constexpr (threads % 3 != 0) {
    on(stream).then(Graph{ParallelFor{all, body}});
  } else {
    on(stream).then(Sum{all, body, results.view().element(worlds)});
    expected.back() = std::accumulate(expected.begin(), expected.end(), 0U);
  }
  CHECK((results.to_host(stream) == expected));
}

}  // namespace

TEST_CASE("teams of every kind take their own passes over their own items") {
  check_teams<1, false>();
  check_teams<8, true>();
  check_teams<32, false>();
  check_teams<96, true>();
  check_teams<384, false>();
}

TEST_CASE("the same function runs in a block and a cluster and the whole GPU") {
  const Stream stream;
  DeviceVar<unsigned> result;
  for (const int n : sizes({0, 5, 1000, 5000, 300'001, 2'000'003})) {
    DeviceBuffer<unsigned> a(n);
    DeviceBuffer<unsigned> b(n);
    const Cooperative solve{
        n, [a = a.view(), b = b.view(), out = result.view()] __device__(auto& team) {
          const unsigned state = churn(team, a, b, 3);
          if (team.rank() == team.size() - 1) *out = state;
        }};
    under_each_engine(Sequence{Fill{result, 0}, solve}, [&](const AnyStep& step) {
      CHECK(result.get(on(stream).then(step).stream()) == churn_on_host(n, 3));
    });
  }
}

TEST_CASE("the sums of teams give the same bits on every run and work in a While" *
          doctest::test_suite("loops")) {
  const Stream stream;
  DeviceBuffer<float> sums(3 * 20);
  DeviceVar<int> pass;
  DeviceVar<float> largest;
  const auto total = [] __device__(auto& team, int n) {
    return team.sum(n, [](int j) { return 1e3F * sinf(static_cast<float>(j)); });
  };
  const auto keep = [out = sums.view(Extent{20, 3}), pass = pass.view()]
      __device__(int which, float sum) { out(*pass, which) = sum; };
  on(stream).then(While{
      Below{pass, 20},
      Cooperative{500'000,
                  [=] __device__(auto& team) {
                    const float sum = total(team, 500'000);
                    team.once([&] { keep(0, sum); });
                  }},
      ParallelFor{teams<64>(1), [=] __device__(auto& team, int) { keep(1, total(team, 5000)); }},
      Maximum{teams<4>(999), total, largest},
      Once{[=, most = largest.view()] __device__ { keep(2, *most); }}, Once{Add{pass}}});
  const auto all = sums.to_host(stream);
  for (const int first : {0, 20, 40}) {
    CHECK(all[first] != 0);
    CHECK(all_are(std::vector<float>(&all[first], &all[first] + 20), all[first]));
  }
}

TEST_CASE("a team's shared memory can have an origin") {
  const Stream stream;
  DeviceBuffer<int> sums(9);
  const auto tile_sum = [sums = sums.view()] __device__(auto& team, int w) {
    const View<int> memory = team.template shared<int>(12);
    const auto tile = View{memory.data(), Extent{4, 3}}.with_origin(100'000 * w, -1);
    team.for_each(12, [&](int j) { tile(100'000 * w + j % 4, j / 4 - 1) = j; });
    const int sum = team.sum(12, [&](int j) { return j * memory(j); });
    team.once([&] { sums(w) = sum; });
  };
  on(stream).then(ParallelFor{teams<4>(9, 48), tile_sum});
  CHECK(all_are(sums.to_host(stream), 506));
}

TEST_CASE("a team's bad count and too much shared memory are errors that give the values") {
  const Stream stream;
  DeviceVar<int> ran;
  const auto greedy = [r = ran.view()] __device__(auto& team, int w) {
    const auto memory = team.template shared<double>(w == 77 ? 9 : 8);
    team.for_each(w == 78 ? -3 : 8, [&](int j) { memory(j) = j; });
    team.once([&] { atomicAdd(r.data(), 1); });
  };
  CHECK_ERROR(
      "9 elements of 8 bytes do not fit in a team's shared memory, of which 0 bytes are in use and "
      "64",
      on(stream).then(ParallelFor{teams<4>(78, 64), greedy}).synchronize());
  CHECK_ERROR("the count -3 is negative",
              on(stream).then(ParallelFor{teams<4>(100, 72), greedy}).synchronize());
  CHECK(ran.get(stream) == 77 + 99);
  CHECK_ERROR("1000000 bytes of shared memory",
              on(stream).then(ParallelFor{teams<4>(1, 1'000'000), greedy}));
  CHECK_ERROR("-1 bytes of shared memory", on(stream).then(ParallelFor{teams<4>(1, -1), greedy}));
  on(stream).then(ParallelFor{teams<4>(3, 200'000), greedy});
  CHECK(ran.get(stream) == 77 + 99 + 3);
  const DeviceVar<std::int64_t> too_many{(1LL << 31) + 1};
  CHECK_ERROR("too large for the body's index",
              on(stream).then(ParallelFor{teams<4>(too_many), greedy}).synchronize());
}

TEST_CASE("a step after a fused sum may overwrite its result") {
  const Stream stream;
  DeviceVar<int> sum;
  DeviceVar<int> wrong;
  const int n = scaled(200'000, 9000);
  on(stream).then(
      Fuse{Repeat{scaled(3000, 3), Sum{n, [] __device__(int) { return 1; }, sum},
                  ParallelFor{1,
                              [s = sum.view(), w = wrong.view(), n] __device__(int) {
                                *w += *s != n;
                                *s = 0;
                              }},
                  Once{[s = sum.view(), w = wrong.view()] __device__ { *w += *s != 0; }}}});
  CHECK(wrong.get(stream) == 0);
}
