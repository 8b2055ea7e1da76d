// Loops, folds and control flow.
#include <cmath>

#include "tests/support/sides.cuh"

TEST_CASE("a loop calls its body once for each index and each point") {
  Side side;
  const Region box{{-2, 3}, {4, 11}, {-1, 40}};
  const auto hits = side.array<int>(box.extent(), "hits");
  const auto at = hits.with_origin(-2, 4, -1);
  const View<int> flat{hits.data(), hits.size()};
  const auto number = [=] __host__ __device__(int x, long y, short z) {
    at(x, y, z) += static_cast<int>(x + 2 + 5 * (y - 4) + 35L * (z + 1));
  };
  const auto bump = [=] __host__ __device__(unsigned i) { ++flat(i); };
  for_each_engine(Sequence{Fill{hits, 0}, ParallelFor{box, number}, ParallelFor{flat.size(), bump},
                           ParallelFor{side.holding(hits.size()), bump}, ParallelFor{0, bump}},
                  [&](auto go) {
                    go();
                    CHECK(read(hits) == iota(1435, 2));
                  });
}

TEST_CASE("folds apply init once and pass on a NaN") {
  Side side;
  const auto r = side.array<double>(7, "results");
  const Region box{{-40, 41}, {1, 41}};
  const auto term = [] __host__ __device__(int x, int y) { return x * x + 0.5 * y; };
  const auto plus = [] __host__ __device__(double a, double b) { return a + b; };
  const auto broken = [] __host__ __device__(int i) { return i == 1500 ? NAN : 1.F; };
  const Sequence folds{Fill{r, -1},
                       Sum{box, term, r.element(0)},
                       Minimum{box, term, r.element(1)},
                       Maximum{box, term, r.element(2)},
                       Reduce{box, term, plus, 7, r.element(3)},
                       Sum{0, broken, r.element(4)},
                       Minimum{0, broken, r.element(5)},
                       Maximum{3000, broken, r.element(6)}};
  for_each_engine(folds, [&](auto go) {
    go();
    constexpr double sum = 40.0 * 40 * 41 * 27 + 81 * 410;
    CHECK(read(r.subview(0, 6)) == std::vector<double>{sum, 0.5, 1620, sum + 7, 0, INFINITY});
    CHECK(std::isnan(read(r)[6]));
  });
}

TEST_CASE("a limit on registers changes nothing but the kernel") {
  Side side;
  const int n = scaled(600'000);
  const auto x = side.array<int>(n, "x");
  const auto r = side.array<int>(3, "results");
  const auto at = [=] __host__ __device__(int i) { return x(i); };
  const ParallelFor number{n, [=] __host__ __device__(int i) { x(i) = i % 7; }};
  const Sequence steps{Fill{x, 9}, Fill{r, 0}, number.block(96).registers<1>().named("lean"),
                       Sum{n, at, r.element(0)}.registers<40>(),
                       Maximum{Region{{1, 6}}, at, r.element(1)}.named("most").registers<999>()};
  for_each_engine(steps, [&](auto go) {
    go();
    CHECK(read(r) == std::vector{n / 7 * 21 + n % 7 * (n % 7 - 1) / 2, 5, 0});
  });
  CHECK_ERROR("(Sum \"kept\"", run(Sum{-1, at, r.element(2)}.named("kept").registers<32>()));
}

TEST_CASE("a long sum in float does not stall") {
  Side side;
  const auto sum = side.value<float>("sum");
  const int n = scaled(1 << 25);
  run(Sum{n, [] __host__ __device__(int) { return 1.F; }, sum});
  CHECK(get(sum) == static_cast<float>(n));
}

TEST_CASE("loops and branches run their steps in order") {
  Side side;
  const auto order = side.value<int>("order");
  const auto digit = [&](int d) { return Once{Digit{order, d}}; };
  const If choose{Below{order, 100}, digit(2), digit(3)};
  const Sequence steps{Fill{order, 0},
                       digit(1),
                       choose,
                       While{Below{order, 1000}, digit(4)},
                       choose,
                       If{Below{order, 0}, digit(9)},
                       Repeat{2, digit(5)},
                       Repeat{0, digit(9)}};
  if (!can_loop()) return;
  for_each_engine(steps, [&](auto go) {
    go();
    CHECK(get(order) == 1244355);
  });
  int calls = 0;
  run(Sequence{Fill{order, 0}, Sequence{std::vector{digit(6), digit(7)}},
               Fork{digit(8), HostCall{[&] { ++calls; }}}});
  CHECK(get(order) == 678);
  CHECK(calls == 1);
}

TEST_CASE("Fill and Copy reach exactly their elements") {
  using Triple = std::array<short, 3>;
  Side side;
  const auto cells = side.array<Triple>(Extent{4, 300}, "cells");
  const auto copy = side.array<Triple>(1200, "copy");
  const Triple one{1, 2, 3};
  const Triple two{4, 5, 6};
  std::vector<Triple> expected(1200);
  for (int i = 1; i < 1199; ++i) expected[i] = i % 2 == 0 ? one : two;
  const Sequence steps{Fill{cells, one}, Fill{copy, Triple{}},
                       Fill{cells.slice({{1, 2}, {0, 300}}), two},
                       Copy{cells.slice({{1, 2}, {0, 300}}), cells.slice({{3, 4}, {0, 300}})},
                       Copy{View{cells.data() + 1, 1198}, copy.subview(1, 1198)}};
  for_each_engine(steps, [&](auto go) {
    go();
    CHECK((read(copy) == expected));
  });
}

TEST_CASE("bad counts are errors that give the values") {
  Side side;
  const auto ran = side.value<int>("ran");
  const auto body = [=] __host__ __device__(signed char) { *ran = 1; };
  for_each_engine(ParallelFor{side.holding(-3), body},
                  [](auto go) { CHECK_ERROR("the count -3 is negative", go()); });
  CHECK_ERROR("129 is too large for the body's index", run(ParallelFor{129, body}));
  CHECK_ERROR("the size -2 is negative", run(ParallelFor{-2, body}));
  CHECK_ERROR("[-200, 0) do not fit", run(ParallelFor{Region{{-200, 0}}, body}));
  CHECK(get(ran) == 0);
}
