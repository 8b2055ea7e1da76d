// Teams, rows, nested work and lists.
#include "tests/support/sides.cuh"

namespace {

/// Gives the sum of the squares below `n`, plus the largest of them or 5.
struct Squares {
  template <class Team>
  __host__ __device__ int in(Team& team, View<int> room) const {
    team.for_each(room.size(), [&](int j) { room(j) = j * j; });
    const auto square = [&](int j) { return room(j); };
    return team.sum(room.size(), square) +
           team.reduce(room.size(), square, [](int a, int b) { return a < b ? b : a; }, 5);
  }
  __host__ __device__ int operator()(auto& team, int n) const {
    const int result = in(team, team.template shared<int>(n));
    team.once([&] { out(n) = result; });
    return result;
  }

  View<int> out;
};

struct SquaresInOne {
  __host__ __device__ void operator()(auto& team) const {
    const int total = Squares{}.in(team, room);
    team.once([&] { *result = total; });
  }

  View<int> room;
  View<int, 0> result;
};

/// Replaces the counts of each world by their prefix sums, twice over.
struct Offsets {
  __host__ __device__ void operator()(auto& team, int w = 0) const {
    const auto n = counts.extent()[0];
    const int total = team.exclusive_sum(
        n, [&](int j) { return counts(j, w); }, [&](int j, int before) { counts(j, w) = before; });
    const double2 again = team.exclusive_sum(
        Region{{-n, 0}}, [&](int j) { return double2{1, 1.0 * counts(-1 - j, w)}; },
        [&](int j, auto before) { MUDA_LIKE_ASSERT(before.x == static_cast<double>(j + n)); });
    if (team.rank() == team.size() - 1) totals(w) = total + again.y;
  }

  View<int, 2> counts;
  View<double> totals;
};

}  // namespace

TEST_CASE("every kind of team makes prefix sums") {
  Side side;
  for (const int n : sizes({0, 1, 37, 1000, 5001, 300'001})) {
    CAPTURE(n);
    const Offsets body{side.array<int>(Extent{n, 3}, "counts"), side.array<double>(3, "totals")};
    const auto check = [&](const auto& step, int worlds) {
      run(Sequence{Fill{body.counts, 1}, Fill{body.totals, -1}, step});
      CHECK((read(body.counts.subview(worlds - 1, 1)) == iota(n)));
      CHECK(all_are(read(body.totals.subview(0, worlds)), n * (n + 1.0) / 2));
    };
    check(ParallelFor{teams<8>(3), body}, 3);
    check(ParallelFor{teams<96>(3), body}, 3);
    check(Cooperative{n, body}, 1);
    check(Cooperative{n / 9, body}, 1);
  }
}

TEST_CASE("one team function serves many small teams and one large one") {
  Side side;
  const auto out = side.array<int>(5, "out");
  const auto total = side.value<int>("total");
  for_each_engine<false>(Sequence{Fill{out, 0}, Sum{teams<4>(5, 16), Squares{out}, total}},
                         [&](auto go) {
                           go();
                           CHECK(read(out) == std::vector{5, 5, 6, 10, 23});
                           CHECK(get(total) == 49);
                         });
  run(Cooperative{100, SquaresInOne{side.array<int>(100, "room"), total}});
  CHECK(get(total) == 328'350 + 9801);
  CHECK_ERROR("4 elements of 4 bytes do not fit", run(ParallelFor{teams<4>(5, 12), Squares{out}}));
  CHECK_ERROR("-1 bytes of shared memory", run(ParallelFor{teams<4>(5, -1), Squares{out}}));
}

TEST_CASE("each row gets the sum of its own items") {
  Side side;
  const auto out = side.array<int>(4, "out");
  const auto term = [] __host__ __device__(int row, int k) { return row + k; };
  const auto starts = side.make(std::vector{2, 5, 5, 3005});
  for_each_engine(Sequence{Fill{out, -1}, SegmentedSum{side.holding(3), starts, term, out}},
                  [&](auto go) {
                    go();
                    CHECK(read(out) == std::vector{9, 0, 1500 * 3009 + 6000, -1});
                  });
  CHECK_ERROR("decrease from 7 to 3 after row 1",
              run(SegmentedSum{3, side.make(std::vector{0, 7, 3, 9}), term, out}));
  CHECK_ERROR("but there are 4 starts", run(SegmentedSum{side.holding(4), starts, term, out}));
}

TEST_CASE("the results of rows keep their origin and stride or are refused") {
  Side side;
  const auto all = side.array<int>(8, "all");
  const auto term = [] __host__ __device__(int row, int) { return 10 + row; };
  const auto starts = side.make(std::vector{0, 1, 2, 3});
  const auto sums = [&](auto rows, int origin, int size, int stride) {
    const StridedView<int> out{all.data(), Extent{size}, {stride}};
    return SegmentedSum{rows, starts, term, out.with_origin(origin)};
  };
  CHECK_ERROR("indices are [1, 4)", run(sums(3, 1, 3, 1)));
  CHECK_ERROR("stride of 0", run(sums(3, 0, 3, 0)));
  for_each_engine(sums(side.holding(3), -1, 3, 1),
                  [](auto go) { CHECK_ERROR("indices are [-1, 2)", go()); });
  CHECK(all_are(read(all), 0));
  run(sums(3, -1, 4, 2));
  CHECK(read(all) == std::vector{0, 0, 10, 0, 11, 0, 12, 0});
}

TEST_CASE("nested lists run each item once") {
  Side side;
  const auto hits = side.array<int>(Extent{3, 3}, "hits");
  const auto length = [] __host__ __device__(int i) { return i + 1; };
  const auto hit = [=] __host__ __device__(int i, int j) { hits(j, i + 1) += i + 2; };
  for_each_engine<false>(Sequence{Fill{hits, 0}, NestedFor{Region{{-1, 2}}, length, hit}},
                         [&](auto go) {
                           go();
                           CHECK(read(hits) == std::vector{0, 0, 0, 2, 0, 0, 3, 3, 0});
                         });
  CHECK_ERROR("-1 is negative", run(NestedFor{Region{{-2, -1}}, length, hit}));
}

TEST_CASE("a list is cleared and grown and read in one program") {
  Side side;
  const auto list = side.list<int>(15);
  const auto sum = side.value<int>("sum");
  const auto seed = [=] __host__ __device__ { list.push(1); };
  const auto split = [=] __host__ __device__(int i) {
    if (list(i) < 8) list.push(2 * list(i)), list.push(2 * list(i) + 1);
  };
  const auto item = [=] __host__ __device__(int i) { return list(i); };
  const Sequence steps{Fill{sum, 0}, Clear{list}, Once{seed}, Recurse{list, split},
                       Sum{list, item, sum}};
  for_each_engine(steps, [&](auto go) {
    go();
    CHECK(get(sum) == 120);
  });
  CHECK_ERROR("room for 15 items, and at least 16",
              run(Sequence{Once{seed}, Recurse{list, split}}));
}

TEST_CASE("Clear keeps the peak of a list that overflowed") {
  Side side;
  const auto counts = side.value<AppendCounts>("counts");
  const AppendView list{side.array<int>(4, "items"), counts};
  const auto push = [=] __host__ __device__(int i) { list.push(i); };
  for_each_engine(Sequence{Fill{counts, AppendCounts{}}, ParallelFor{7, push}, Clear{list},
                           ParallelFor{2, push}},
                  [&](auto go) {
                    go();
                    CHECK(get(counts).size == 2);
                    CHECK(get(counts).overflow == 0);
                    CHECK(get(counts).peak() == 7);
                  });
}

namespace {

/// Works on a copy of the team, and returns the sum of 1 to `n`.
template <class Team>
__host__ __device__ int sum_in_copy(Team team, View<int> room) {
  team.for_each(room.size(), [&](int j) { room(j) = j + 1; });
  return team.sum(room.size(), [&](int j) { return room(room.size() - 1 - j); });
}

struct FoldsInCopies {
  __host__ __device__ void operator()(auto team) const {
    int sum = 0;
    for (int pass = 1; pass <= 5; ++pass) sum += sum_in_copy(team, room.subview(0, 4000 * pass));
    team.once([&] { *out = sum; });
  }
  View<int> room;
  View<int, 0> out;
};

struct SharesInCopies {
  __host__ __device__ void operator()(auto& team, int /*world*/) const {
    const View<int> first = [team] { return team.template shared<int>(100); }();
    const int sum = sum_in_copy(team, first) + sum_in_copy(team, team.template shared<int>(3));
    const auto used = team.template shared<int>(0).data() - first.data();
    team.once([&] { *out = sum + static_cast<int>(used); });
  }
  View<int, 0> out;
};

struct SumsABox {
  __host__ __device__ int operator()(auto& team, int x, int y) const {
    return team.sum(Region{{0, 2}, {-1, 2}, {x, x + 1}},
                    [&](int i, int j, int k) { return i + j + k * y; });
  }
};

}  // namespace

TEST_CASE("a copy of a team acts as the same team") {
  Side side;
  const auto room = side.array<int>(20'000, "room");
  const auto out = side.array<int>(2, "out");
  for (const int width : {100, 5000, 20'000}) {
    const Sequence steps{
        Fill{out, 0}, Cooperative{width, FoldsInCopies{room, out.element(0)}},
        ParallelFor{teams<64>(1, 103 * sizeof(int)), SharesInCopies{out.element(1)}}};
    for_each_engine<false>(steps, [&](auto go) {
      go();
      CHECK(read(out) == std::vector{440'030'000, 5050 + 6 + 103});
    });
  }
}

TEST_CASE("teams and their members take boxes") {
  Side side;
  const auto sum = side.value<int>("sum");
  const Sum of_teams{teams<4>(Region{{1, 4}, {10, 12}}), SumsABox{}, sum};
  for_each_engine<false>(Sequence{Fill{sum, 0}, of_teams}, [&](auto go) {
    go();
    CHECK(get(sum) == 6 * 3 + 6 * 6 * 21);
  });
}

TEST_CASE("a default list is empty, and loses no push in silence") {
  Side side;
  const AppendView<int> list;
  const auto calls = side.holding(5);
  const auto call = [=] __host__ __device__(int) { return ++*calls; };
  CHECK(list.size() == 0);
  CHECK(list.count().size() == 0);
  for_each_engine(
      Sequence{Sum{list, call, calls}, Clear{list}, ParallelFor{list, call}, Recurse{list, call}},
      [&](auto go) {
        go();
        CHECK(get(calls) == 0);
      });
  CHECK_ERROR("pushed to a default AppendView",
              run(Once{[=] __host__ __device__ { list.push(1); }}));
}
