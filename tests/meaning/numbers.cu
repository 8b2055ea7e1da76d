// Folds, scans and sorts give the same values on both sides, for every type of number.
#include <cuda_bf16.h>
#include <cuda_fp16.h>

#include <cmath>
#include <cuda/std/array>

#include "muda_like/algorithms.cuh"
#include "tests/support/sides.cuh"

namespace {

template <class T>
struct ElementOf {
  __host__ __device__ T operator()(int i) const { return values(i); }
  View<const T> values;
};

template <class T>
std::vector<float> as_floats(const std::vector<T>& values) {
  return {values.begin(), values.end()};
}

}  // namespace

TEST_CASE_TEMPLATE("extremes and sorts order zeros and NaNs alike", T, __half, __nv_bfloat16,
                   float) {
  Side side;
  const auto results = side.array<T>(5, "results");
  std::vector<T> values(6000, T(0.F));
  values[3333] = T(-0.F);
  const ElementOf<T> zeros{side.make(values)};
  const auto mixed = side.make(std::vector<T>{3.F, NAN, INFINITY, -2.F, NAN, 0.F, -1.F});
  const ElementOf<T> with_nan{mixed};
  const Sequence folds{Fill{results, T(9.F)},
                       Minimum{6000, zeros, results.element(0)},
                       Maximum{Region{{3333, 6000}}, zeros, results.element(1)},
                       Maximum{0, zeros, results.element(2)},
                       Minimum{Region{{2, 4}}, with_nan, results.element(3)},
                       Maximum{7, with_nan, results.element(4)}};
  for_each_engine(folds, [&](auto go) {
    go();
    const auto got = as_floats(read(results));
    CHECK(std::vector{1 / got[0], 1 / got[1], got[2], got[3]} ==
          std::vector{-INFINITY, INFINITY, -INFINITY, -2.F});
    CHECK(std::isnan(got[4]));
  });
  const auto sorted = side.array<T>(7, "sorted");
  run(SortKeys{mixed, sorted});
  CHECK(as_floats(read(sorted.subview(0, 5))) == std::vector{-2.F, -1.F, 0.F, 3.F, INFINITY});
}

TEST_CASE_TEMPLATE("sums and scans of ones go on past the last exact integer", T, __half,
                   __nv_bfloat16, float) {
  constexpr int n = std::same_as<T, float> ? 1 << 25 : std::same_as<T, __half> ? 1 << 14 : 1 << 11;
  if (scaled(n) != n) return;
  Side side;
  const auto ones = side.array<T>(n, "ones");
  const auto sums = side.array<T>(n, "sums");
  run(Sequence{Fill{ones, T(1.F)}, InclusiveSum{ones, sums},
               Sum{n, ElementOf<T>{ones}, sums.element(0)}});
  for (const int i : {0, n - 1})
    CHECK(static_cast<float>(get(sums.element(i))) == doctest::Approx(n).epsilon(0.05));
}

TEST_CASE("sums add vector types and arrays element by element") {
  using Pair = cuda::std::array<int, 2>;
  Side side;
  const auto vector = side.value<float3>("vector");
  const auto pair = side.value<Pair>("pair");
  const auto point = [] __host__ __device__(int i) { return float3{1, static_cast<float>(i), -2}; };
  const auto both = [] __host__ __device__(int i) { return Pair{i, 3}; };
  const Sequence sums{Fill{vector, float3{}}, Fill{pair, Pair{}}, Sum{3000, point, vector},
                      Sum{3000, both, pair}};
  for_each_engine(sums, [&](auto go) {
    go();
    const float3 sum = get(vector);
    CHECK(std::vector{sum.x, sum.y, sum.z} == std::vector<float>{3000, 4'498'500, -6000});
    CHECK((get(pair) == Pair{4'498'500, 9000}));
  });
}
