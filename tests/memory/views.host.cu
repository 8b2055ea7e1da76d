#include <array>
#include <random>
#include <set>

#include "tests/support/host.cuh"

TEST_CASE("a view of six axes keeps the first index fastest") {
  auto values = iota(720);
  const View v{values.data(), Extent{2, 3, 4, 5, 3, 2}};
  CHECK(v(1, 2, 3, 4, 2, 1) == 719);
  CHECK(v(0, 1L, 0U, short{1}, 0, 1) == 2 + 24 + 360);
  CHECK(v.subview(1, 1)(0, 0, 0, 0, 1, 0) == 480);
  CHECK_ERROR("index 1 is outside size 1 on axis 5", v.subview(1, 1)(0, 0, 0, 0, 0, 1));
  CHECK_ERROR("axis 3 multiplies",
              static_cast<void>(View{values.data(), Extent{1 << 20, 1 << 20, 1 << 20, 16}}));
}

TEST_CASE("origins and slices and elements refer to the same memory") {
  auto values = iota(30);
  const auto u = View{values.data(), Extent{6, 5}}.named("u").with_origin(-2, -1);
  CHECK(u(-2, -1) == 0);
  CHECK(u(3L, 3) == 29);
  CHECK(u.region().lo(0) == -2);
  CHECK(u.region().hi(1) == 4);
  const StridedView<const int, 2> inside = u.slice({{0, 2}, {1, 3}});
  CHECK(inside(0, 0) == 14);
  CHECK(inside(1, 1) == 21);
  CHECK(inside.size() == 4);
  CHECK(inside.stride(1) == 6);
  CHECK(*u.element(1, 2) == 21);
  CHECK(u.slice({{4, 4}, {-1, 4}}).size() == 0);
  CHECK_ERROR("view \"u\": index 4 is outside [-2, 4) on axis 0", u(4, 0));
  CHECK_ERROR("index -2 is outside [-1, 4) on axis 1", u(0L, -2L));
  CHECK_ERROR("index 4294967295 is outside", u(UINT32_MAX, 0));
  CHECK_ERROR("view \"u\": index 2 is outside size 2", inside(2, 0));
  CHECK_ERROR("views.host.cu:", static_cast<void>(u.element(0, 4)));
  CHECK_ERROR("the slice [-3, 1) is outside [-2, 4)",
              static_cast<void>(u.slice({{-3, 1}, {0, 1}})));
  CHECK_ERROR("the bounds [2, 1) of axis 1", static_cast<void>(u.slice({{0, 1}, {2, 1}})));
}

TEST_CASE("an origin may lie beyond the range of an int") {
  auto values = iota(10);
  const View v{values.data(), 10};
  CHECK(v.with_origin(1LL << 40)((1LL << 40) + 3) == 3);
  CHECK(v.with_origin(INT32_MIN - 4LL)(INT32_MIN + 1) == 5);
  CHECK(v.with_origin(INT32_MAX - 2)(INT32_MAX) == 2);
  CHECK_ERROR("index 3 is outside", v.with_origin(1LL << 32)(3));
  CHECK_ERROR("is outside", v.with_origin(INT32_MAX - 2)(INT32_MIN));
  CHECK_ERROR("overflows", static_cast<void>(v.with_origin(INT64_MAX - 5)));
  const View rows{values.data(), Extent{2, 5}};
  CHECK(rows.with_origin(7, INT32_MIN - 3LL)(8, INT32_MIN) == 7);
  CHECK(rows.with_origin(INT32_MIN, INT32_MAX - 2)(INT32_MIN + 1, INT32_MAX) == 5);
  CHECK(rows.with_origin(-1, -2).slice({{0, 1}, {-1, 3}}).with_origin(3, -1)(3, 0) == 5);
}

TEST_CASE("strides come in braces or as an extent or an array and bad ones are refused") {
  auto values = iota(24);
  int* const data = values.data();
  CHECK(StridedView{data, Extent{4, 6}, {6, 1}}(2, 3) == 15);
  CHECK(StridedView{data, Extent{4, 6}, Extent{0, 2}}(2, 3) == 6);
  CHECK(StridedView{data, Extent{4, 2}, std::array{2, 8}}(3, 1) == 14);
  CHECK_ERROR("the stride -1 on axis 1",
              static_cast<void>(StridedView{data, Extent{4, 6}, {1, -1}}));
  CHECK_ERROR("of size 4 overflows", static_cast<void>(StridedView{data, Extent{4}, {1LL << 61}}));
  CHECK_ERROR("-4 is negative", static_cast<void>(StridedView{data, Extent{-4}, {1}}));
}

TEST_CASE("a stride that is never used may be anything") {
  auto values = iota(12);
  for (const std::int64_t unused : {std::int64_t{-4}, INT64_MIN, INT64_MAX}) {
    CHECK(StridedView{values.data(), Extent{4, 1, 3}, {1, unused, 4}}(2, 0, 1) == 6);
    CHECK(StridedView{values.data(), Extent{4, 0}, {unused, unused}}.size() == 0);
  }
  CHECK(StridedView{values.data(), Extent{1, 3}, {7, 4}}.stride(0) == 7);
}

TEST_CASE("a view of a misaligned address is refused where it is made") {
  alignas(16) char bytes[64] = {};
  auto* const odd = reinterpret_cast<double*>(bytes + 4);
  const Error error = error_of([&] { static_cast<void>(View{odd, 2}); });
  CHECK_MENTIONS(error, "views.host.cu:" + std::to_string(__LINE__ - 1));
  CHECK_MENTIONS(error, "misaligned: it is 4 past a multiple of the 8 bytes");
  CHECK_ERROR("misaligned", static_cast<void>(View{odd, Extent{2, 2}}));
  CHECK_ERROR("misaligned", static_cast<void>(View<double, 0>{odd}));
  CHECK_ERROR("misaligned", static_cast<void>(StridedView{odd, Extent{2}, {2}}));
  CHECK(View{odd, 0}.size() == 0);
  CHECK(View{reinterpret_cast<float3*>(bytes + 4), 2}.size() == 2);
}

TEST_CASE("steps refuse bad bounds and empty results") {
  const auto body = [] __device__(int, int) { return 1; };
  DeviceVar<int> sum;
  CHECK_ERROR("the bounds [5, 3) of axis 1",
              on({}).then(ParallelFor{Region{{0, 0}, {5, 3}}, body}));
  CHECK_ERROR("overflows 64 bits", on({}).then(Sum{Region{{INT64_MIN, 1}, {0, 1}}, body, sum}));
  CHECK_ERROR("an empty view", on({}).then(Maximum{Extent{1, 1}, body, View<int, 0>{}}));
}

TEST_CASE("the address of an element of device memory draws one warning") {
  if (std::string output; ran_in_own_process(&output)) {
    CHECK(output.starts_with("muda_like: warning: view \"b\" is of device memory"));
    CHECK(std::ranges::count(output, '\n') == 1);
    return;
  }
  DeviceBuffer<int> b(4, "b");
  DeviceVar<int> one;
  const View<int> v = b;
  CHECK(&v(1) == b.data() + 1);
  CHECK(&v.with_origin(1)(3) == b.data() + 2);
  CHECK(&*one.view() == one.data());
  CHECK_ERROR("cannot index", on_host(Once{[=] __host__ __device__ { v(0) = 1; }}));
}

TEST_CASE("a strided Copy is refused exactly if elements are shared or repeated") {
  std::vector<int> values(200);
  std::mt19937 random{1};  // NOLINT(bugprone-random-generator-seed)
  int refused = 0;
  for (int trial = 0; trial < 2000; ++trial) {
    const Extent shape{1 + random() % 3, 1 + random() % 4};
    const auto any = [&] {
      return StridedView{&values[random() % 30], shape, {random() % 5, random() % 14}};
    };
    const auto from = any();
    const auto to = any();
    std::set<const int*> read;
    std::set<const int*> touched;
    for (int i = 0; i < shape.size(); ++i) read.insert(&from(i % shape[0], i / shape[0]));
    touched = read;
    for (int i = 0; i < shape.size(); ++i) touched.insert(&to(i % shape[0], i / shape[0]));
    const bool throws = error_of([&] { static_cast<void>(Copy{from, to}); }).code() != cudaSuccess;
    REQUIRE(throws == (std::ssize(touched) != std::ssize(read) + shape.size()));
    refused += throws ? 1 : 0;
  }
  CHECK(refused > 200);
  CHECK(refused < 1800);
  const View grid{values.data(), Extent{10, 20}};
  CHECK_ERROR("size 2 to size 3 on axis 0",
              static_cast<void>(Copy{grid.slice({{0, 2}, {0, 3}}), grid.slice({{5, 8}, {0, 2}})}));
}
