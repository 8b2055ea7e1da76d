// CellList against brute force, on the side under test.
#include <cuda/std/array>
#include <random>

#include "muda_like/particles.cuh"
#include "tests/support/sides.cuh"

namespace {

template <class Real>
using Spot = cuda::std::array<Real, 3>;

struct Found {
  int count;
  unsigned items;     ///< It is a hash of their numbers that does not depend on their order.
  unsigned sequence;  ///< This one does.
  double off;         ///< The most by which a vector differs from `displacement`.
};

__host__ __device__ unsigned hash_of(int j) { return (j + 1U) * (j + 7U) * 2654435761U; }

template <class Real, int Dim>
struct Searches {
  __host__ __device__ Spot<Real> operator()(int i) const { return points(i); }
  struct Query {
    __host__ __device__ void operator()(int k) const {
      const int i = all.cells.order()(k);
      Found sum{};
      all.cells.for_each_near(all.points(i), [&](int j, const Spot<Real>& d) {
        const Spot<Real> nearest = all.cells.displacement(all.points(i), all.points(j));
        sum = {sum.count + 1, sum.items + hash_of(j), sum.sequence * 31 + j, sum.off};
        for (int a = 0; a < 3; ++a) sum.off = fmax(sum.off, fabs(0.0 + d[a] - nearest[a]));
      });
      all.found(i) = sum;
    }
    Searches all;
  };

  CellList<Real, Dim> cells;
  View<const Spot<Real>> points;
  View<Found> found;
};

/// The points are multiples of 1/64, and no two are a radius apart. So no distance is in doubt.
template <class Real, int Dim>
void check_search(int n, Real radius, Spot<Real> lo, Spot<Real> hi,
                  cuda::std::array<bool, 3> periodic,
                  const std::function<double(int, double)>& place) {
  std::mt19937 random{9};  // NOLINT(bugprone-random-generator-seed)
  std::vector<Spot<Real>> points(n);
  for (int i = 0; i < n; ++i) {
    for (int a = 0; a < 3; ++a) {
      const double share = place(i, std::uniform_real_distribution<>{}(random));
      points[i][a] = static_cast<Real>(std::round(64 * (lo[a] + share * (hi[a] - lo[a]))) / 64);
    }
  }
  std::vector<Found> expected(n);
  for (int i = 0; i < n; ++i) {
    const Real* const p = points[i].data();
    for (int j = 0; j < n; ++j) {
      const Real* const q = points[j].data();
      double squared = 0;
      for (int a = 0; a < Dim && squared < radius * radius; ++a) {
        const double d =
            periodic[a] ? std::remainder(0.0 + q[a] - p[a], hi[a] - lo[a]) : q[a] - p[a];
        squared += d * d;
      }
      if (squared < radius * radius) ++expected[i].count, expected[i].items += hash_of(j);
    }
  }
  Side side;
  const Searches<Real, Dim> all{
      {side, n + 3, {radius, lo, hi, periodic}}, side.make(points), side.array<Found>(n)};
  std::vector<Found> first;
  for_each_engine<false>(Sequence{Fill{all.found, Found{}}, all.cells.build(side.holding(n), all),
                                  ParallelFor{n, typename Searches<Real, Dim>::Query{all}}},
                         [&](const auto& go) {
                           go();
                           const std::vector<Found> got = read(all.found);
                           if (first.empty()) first = got;
                           CHECK(std::ranges::all_of(iota(n), [&](int i) {
                             return got[i].count == expected[i].count &&
                                    got[i].items == expected[i].items &&
                                    got[i].sequence == first[i].sequence && got[i].off == 0;
                           }));
                         });
}

}  // namespace

TEST_CASE_TEMPLATE("a CellList finds what brute force does", Case,
                   std::pair<float, std::integral_constant<int, 3>>,
                   std::pair<double, std::integral_constant<int, 2>>) {
  const auto check = check_search<typename Case::first_type, Case::second_type::value>;
  const auto uniform = [](int, double u) { return u; };
  const auto on_faces_and_outside = [](int i, double u) {
    return i % 2 == 0 ? std::round(4 * u) / 4 : 3 * u - 1;
  };
  const auto clustered = [](int i, double u) {
    return i % 4 == 0 ? u : i % 4 == 1 ? 0.97 + u / 16 : 0.5;
  };
  constexpr float radius = 0.99F;
  check(0, radius, {0, 0, 0}, {4, 4, 4}, {}, uniform);
  check(1, radius, {0, 0, 0}, {0, 0, 0}, {}, uniform);
  for (int mix = 0; mix < 8; ++mix) {
    const cuda::std::array periodic{(mix & 1) != 0, (mix & 2) != 0, (mix & 4) != 0};
    check(300, radius, {-3, 100, 0}, {5, 104, 3.5}, periodic, on_faces_and_outside);
    check(60, radius, {0, 0, -1}, {2, 2, 1}, periodic, uniform);
  }
  check(1100, radius, {0, 0, 0}, {8, 8, 8}, {true, false, true}, clustered);
  // These boxes have far more cells than the table has slots.
  check(700, radius, {0, 0, 0}, {4096, 4096, 4096}, {true, true, true},
        [](int, double u) { return (u - 0.5) / 512; });
  check(700, radius, {0, 0, 0}, {3000, 4, 4}, {false, true, false}, uniform);
  check(200, radius, {-1e30F, -1e30F, -1e30F}, {1e30F, 1e30F, 1e30F}, {},
        [](int i, double) { return i % 2 * 0.5; });
}

TEST_CASE("a periodic side of exactly two radii gives no point twice") {
  Side side;
  for (const float radius : {0.1F, 0.3F, 0.7F, 1.1F}) {
    const CellList<float, 2> cells(
        side, 200,
        {.radius = radius, .lo = {0, 0}, .hi = {2 * radius, 9}, .periodic = {true, false}});
    const auto point = [=]
        __host__ __device__(int i) { return float2{radius * static_cast<float>(i) / 100, 0}; };
    const auto most = side.value<int>();
    const auto opposites = [=] __host__ __device__(int i) {
      int found = 0;
      cells.for_each_near(point(i), [&](int j, float2) { found += j == (i + 100) % 200 ? 1 : 0; });
      return found;
    };
    run(Sequence{cells.build(200, point), Maximum{200, opposites, most}});
    CHECK(get(most) <= 1);
  }
}

TEST_CASE("a CellList names what is wrong with its input") {
  Side side;
  using Cells = CellList<float, 2>;
  const auto refuses = [&](const std::string& message, const Cells::Options& options,
                           int capacity = 9) {
    CHECK_ERROR(message, static_cast<void>(Cells(side, capacity, options)));
  };
  refuses("the radius 0 must be positive", {0, {0, 0}, {1, 1}});
  refuses("the radius nan", {NAN, {0, 0}, {1, 1}});
  refuses("from 2 to 1 on axis 1", {1, {0, 2}, {1, 1}});
  refuses("from 0 to inf on axis 0", {1, {0, 0}, {INFINITY, 1}});
  refuses("side of 1.5 on axis 1 is shorter than twice", {1, {0, 0}, {1, 1.5}, {false, true}});
  refuses("the periodic axis 0 goes from 0 to 1e+07", {1, {0, 0}, {1e7, 1}, {true, false}});
  refuses("the capacity -1", {1, {0, 0}, {1, 1}}, -1);
  const Cells cells(side, 9, {1, {0, 0}, {4, 4}, {true, false}});
  const auto point = [] __host__ __device__(int i) { return float2{i == 7 ? INFINITY : 0, 0}; };
  CHECK_ERROR("the position of item 7 is not finite", run(cells.build(9, point)));
  const auto found = side.value<int>();
  const auto search = [=] __host__ __device__(int) {
    cells.for_each_near(float2{NAN, 0}, [&](int, float2) { ++*found; });
  };
  CHECK_ERROR("got a point that is not finite",
              run(Sequence{cells.build(7, point), ParallelFor{1, search}}));
  CHECK(get(found) == 0);
  CHECK_ERROR("the count 10 is past", run(cells.build(10, point)));
  CHECK_ERROR("the count 10 is past", run(cells.build(side.holding(10), point)));
}
