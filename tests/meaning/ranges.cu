// Every step and every member of a team takes the same counts and regions, and refuses the same.
#include <cuda/atomic>
#include <cuda/functional>
#include <random>

#include "tests/support/sides.cuh"

namespace {

/// Counts its calls and adds up their indices, which it takes as `short`.
struct Tally {
  __host__ __device__ int operator()(short i) const {
    cuda::atomic_ref{*calls}.fetch_add(1, cuda::memory_order_relaxed);
    cuda::atomic_ref{*total}.fetch_add(i, cuda::memory_order_relaxed);
    return 1;
  }
  View<int, 0> calls, total;
};

struct TallyOnce {
  __host__ __device__ int operator()(auto team, short i) const {
    team.once([&] { tally(i); });
    return 1;
  }
  Tally tally;
};

struct TallyInList {
  __host__ __device__ void operator()(short i, int /*item*/) const { tally(i); }
  Tally tally;
};

/// Gives the range to one member of its team.
template <class Range>
struct TallyInTeam {
  __host__ __device__ void operator()(auto& team, int /*world*/ = 0) const {
    if (member == 0) team.for_each(range, tally);
    if (member == 1) static_cast<void>(team.sum(range, tally));
    if (member == 2) static_cast<void>(team.reduce(range, tally, cuda::maximum<>{}, 0));
  }
  Range range;
  Tally tally;
  int member;
};

struct FailsInOneWorld {
  __host__ __device__ int operator()(auto& team, int w) const {
    return team.sum(w == 1234 ? -1 : 3, [](int) { return 1; });
  }
};

/// Checks that every way to loop over `range` calls the body once for each index from `lo` to `hi`,
/// or else throws and never calls it.
template <class Range>
void check_every_loop(Range range, std::int64_t lo, std::int64_t hi) {
  CAPTURE(lo);
  CAPTURE(hi);
  const bool is_valid = lo <= hi && lo >= SHRT_MIN && hi <= SHRT_MAX + 1;
  const std::int64_t n = is_valid ? hi - lo : 0;
  const std::int64_t total = is_valid ? n * (lo + hi - 1) / 2 : 0;
  Side side;
  const Tally tally{side.value<int>("calls"), side.value<int>("total")};
  const auto sum = side.value<int>("sum");
  int way = 0;
  const auto check = [&](const std::function<void()>& loop, bool folds = false) {
    CAPTURE(++way);
    run(Sequence{Fill{tally.calls, 0}, Fill{tally.total, 0}, Fill{sum, 0}});
    CHECK((error_of(loop).code() == cudaSuccess) == is_valid);
    CHECK(get(tally.calls) == n);
    CHECK(get(tally.total) == total);
    CHECK(get(sum) == (folds ? n : 0));
  };
  const auto one = [] __host__ __device__(short) { return 1; };
  check([&] { run(ParallelFor{range, tally}); });
  check([&] { run(Fuse{ParallelFor{range, tally}}); });
  check([&] { run(Sum{range, tally, sum}); }, true);
  check([&] { run(Fuse{Sum{range, tally, sum}}); }, true);
  check([&] { run(ParallelFor{teams<4>(range), TallyOnce{tally}}); });
  check([&] { run(Sum{teams<64>(range), TallyOnce{tally}, sum}); }, true);
  check([&] { run(NestedFor{range, 1 << 17, one, TallyInList{tally}}); });
  for (const int member : {0, 1, 2}) {
    const TallyInTeam<Range> body{range, tally, member};
    check([&] { run(ParallelFor{teams<8>(1), body}); });
    check([&] { run(ParallelFor{teams<96>(1), body}); });
    for (const int width : {32, 5000, 100'000}) check([&] { run(Cooperative{width, body}); });
  }
}

}  // namespace

TEST_CASE("every loop takes the same regions") {
  constexpr std::int64_t bounds[] = {INT64_MIN, INT_MIN,  SHRT_MIN - 1, SHRT_MIN,     -70,
                                     0,         3,        200,          SHRT_MAX + 1, SHRT_MAX + 2,
                                     INT_MAX,   INT64_MAX};
  std::mt19937 random{1};  // NOLINT(bugprone-random-generator-seed)
  for (const auto& [lo, hi] : {std::pair{5, 3}, {4, 4}, {-70, 200}, {SHRT_MAX - 9, SHRT_MAX + 1}})
    check_every_loop(Region{{lo, hi}}, lo, hi);
  for (int round = 0; round < scaled(40, 2); ++round) {
    const std::int64_t lo = bounds[random() % std::size(bounds)];
    const std::int64_t hi = bounds[random() % std::size(bounds)];
    if (lo != hi) check_every_loop(Region{{lo, hi}}, lo, hi);
  }
}

TEST_CASE("every loop takes the same counts in memory") {
  Side side;
  for (const std::int64_t n : {INT64_MIN, -1L, 0L, 77L, SHRT_MAX + 2L, (1L << 32) + 1, INT64_MAX})
    check_every_loop(side.holding(n), 0, n);
}

TEST_CASE("a fold of teams that end early gives the result of no terms") {
  Side side;
  const auto result = side.value<int>("result");
  for_each_engine<false>(Sum{teams<32>(2000), FailsInOneWorld{}, result}, [&](auto go) {
    run(Fill{result, is_on_host ? 0 : 5});
    CHECK_ERROR("-1 is negative", go());
    CHECK(get(result) == 0);
  });
}

TEST_CASE("regions grow, shrink, gain an axis and intersect") {
  const auto bounds = [](const auto& region) {
    return std::vector{region.lo(0), region.hi(0), region.lo(1),
                       region.hi(1), region.lo(2), region.hi(2)};
  };
  using All = std::vector<std::int64_t>;
  constexpr Region box{{-2, 3}, {10, 20}};
  static_assert(Region<3>{}.size() == 0 && box.grown(1).size() == 84);
  CHECK(bounds(box.grown(2U).with_axis(3)) == All{-4, 5, 8, 22, 0, 3});
  CHECK(bounds(box.grown(-2)) == All{0, 1, 12, 18, 0, 1});
  CHECK(bounds(box.grown(-3)) == All{0, 0, 13, 17, 0, 1});
  CHECK(bounds(box.grown(INT64_MIN)) == All{0, 0, 15, 15, 0, 1});
  CHECK(bounds(box.intersection(Extent{9, 12})) == All{0, 3, 10, 12, 0, 1});
  CHECK_ERROR("overflow 64 bits when they grow", static_cast<void>(box.grown(INT64_MAX - 5)));

  Side side;
  const Region far{{50, 55}, {-9, 1}};
  const auto a = side.array<int>(box.extent(), "a").with_origin(-2, 10);
  const auto b = side.array<int>(far.extent(), "b").with_origin(50, -9);
  CHECK(box.intersection(far).size() == 0);
  run(Copy{a.slice(box.intersection(far)), b.slice(box.intersection(far))});
  const Region backward{{3, 2}, {10, 20}};
  for (const auto& still :
       {backward.grown(5), backward.intersection(box), box.intersection(backward)})
    CHECK_ERROR("[3, 2) of axis 0", static_cast<void>(a.slice(still)));
}
