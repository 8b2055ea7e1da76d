// scatter_add and FixedPoint, on the side under test.
#include <cuda/std/array>

#include "muda_like/particles.cuh"
#include "tests/support/sides.cuh"

namespace {

using Fixed = FixedPoint<30>;

struct Triple {
  double along[2], mass;
};

/// Item `i` adds to this element, in runs of every length from 1 to 70 and then at random.
__host__ __device__ int target_of(int i) {
  return i < 3000 ? static_cast<int>(sqrtf(2.F * static_cast<float>(i))) : i * 7919 % 101;
}
/// Some items take no part, and some come from another branch.
__host__ __device__ bool takes_part(int i) { return i < 1000 || i % 37 != 0; }

template <class T, class Scalar>
struct Scatters {
  static constexpr int n = sizeof(T) / sizeof(Scalar);  // NOLINT(bugprone-sizeof-expression)

  __host__ __device__ void add(T& to, int i) const {
    Scalar numbers[n];
    for (int c = 0; c < n; ++c) numbers[c] = Scalar((i + c) % 5);
    T value;
    memcpy(static_cast<void*>(&value), numbers, sizeof value);
    scatter_add<std::conditional_t<std::same_as<T, Triple>, Scalar, void>>(to, value);
  }
  __host__ __device__ void operator()(int i) const {
    if (i > 2000 && i % 11 == 0 && takes_part(i)) return add(sums(target_of(i)), i + 5);
    if (takes_part(i)) add(sums(target_of(i)), i);
  }
  /// The even items go through the team's shared memory.
  __host__ __device__ void operator()(auto& team, int /*world*/) const
    requires(!std::integral<std::remove_cvref_t<decltype(team)>>)
  {
    const View<T> near = team.template shared<T>(sums.size());
    team.for_each(sums.size(), [&](int k) { memset(static_cast<void*>(&near(k)), 0, sizeof(T)); });
    team.for_each(items, [&](int i) {
      if (takes_part(i)) add(i % 64 < 41 ? near(target_of(i)) : sums(target_of(i)), i);
    });
    team.for_each(sums.size(), [&](int k) { scatter_add<Scalar>(sums(k), near(k)); });
  }

  View<T> sums;
  int items;
};

template <class T, class Scalar>
void check_scatter() {
  constexpr int items = 5003, n = Scatters<T, Scalar>::n;
  Side side;
  const Scatters<T, Scalar> body{side.array<T>(101), items};
  run(Sequence{ParallelFor{items, body}, ParallelFor{items, body}.block(50),
               ParallelFor{teams<96>(1, 101 * sizeof(T)), body}});
  std::vector<double> expected(101 * n);
  for (int i = 0; i < items; ++i) {
    for (int c = 0; c < n && takes_part(i); ++c)
      expected[n * target_of(i) + c] += 3 * ((i + c) % 5);
  }
  const std::vector<T> got = read(body.sums);
  const auto* const numbers = reinterpret_cast<const Scalar*>(got.data());
  CHECK(std::equal(expected.begin(), expected.end(), numbers,
                   [](double a, Scalar b) { return a == static_cast<double>(b); }));
}

struct Wobbly {
  __host__ __device__ double operator()(int i) const { return (i * 7919 % 1000 - 500) / 7.0; }
};

struct AddsWobbly {
  __host__ __device__ void operator()(int i) const { scatter_add(*total, Wobbly{}(i)); }
  View<Fixed, 0> total;
};

struct Stores {
  __host__ __device__ void operator()() const { *to = value; }
  View<Fixed, 0> to;
  double value;
};

}  // namespace

TEST_CASE("scatter_add loses nothing in divergent code or on shared memory") {
  check_scatter<float, float>();
  check_scatter<long, long>();
  check_scatter<float2, float>();
  check_scatter<float3, float>();
  check_scatter<float4, float>();
  check_scatter<int2, int>();
  check_scatter<Triple, double>();
  check_scatter<cuda::std::array<double, 9>, double>();
  check_scatter<cuda::std::array<float4, 3>, float>();
  check_scatter<cuda::std::array<unsigned, 14>, unsigned>();
  check_scatter<cuda::std::array<Fixed, 4>, Fixed>();
}

TEST_CASE("FixedPoint rounds to the nearest unit, and compares and adds exactly") {
  CHECK(static_cast<double>(FixedPoint<2>{1.3F}) == 1.25);
  CHECK(static_cast<float>(FixedPoint<2>{-1.4}) == -1.5);
  CHECK(static_cast<double>(FixedPoint<-3>{13}) == 16);
  CHECK(Fixed{1e9} + 0x1p-30 - 1e9 == Fixed{0x1p-30});
  CHECK((-Fixed{1} < Fixed{} && Fixed{2} >= 2 && Fixed{2} != 3 && Fixed{3} > 2 && Fixed{2} <= 2));
  CHECK_ERROR("FixedPoint<30> cannot hold nan", static_cast<void>(Fixed{NAN}));
  CHECK_ERROR("cannot hold -4.29497e+09, which is not a number below 2^32",
              static_cast<void>(Fixed{-0x1p32}));
  CHECK_ERROR("has overflowed", static_cast<void>(static_cast<double>(Fixed{3e9} + 3e9)));
}

TEST_CASE("sums of FixedPoint have the same bits under every engine") {
  constexpr int n = 20'011;
  Fixed expected{};
  for (int i = n - 1; i >= 0; --i) expected += Wobbly{}(i);
  Side side;
  const auto totals = side.array<Fixed>(2);
  for_each_engine(Sequence{Fill{totals, 0}, ParallelFor{n, AddsWobbly{totals.element(0)}},
                           Sum{n, Wobbly{}, totals.element(1)}},
                  [&](const auto& go) {
                    go();
                    CHECK(all_are(read(totals), expected));
                  });
}

TEST_CASE("a step that makes a FixedPoint from too large a number fails" *
          doctest::test_suite("faults")) {
  if (!is_on_host && ran_in_own_process()) return;
  Side side;
  CHECK_ERROR("FixedPoint<30> cannot hold 1e+20", run(Once{Stores{side.value<Fixed>(), 1e20}}));
}
