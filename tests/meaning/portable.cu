// Executor, Arena, AnyPortableStep, FieldView and the atomics, on the side under test.
#include <array>

#include "tests/support/sides.cuh"

namespace {

AnyPortableStep digits_down_from(int digit, View<int, 0> to) {
  if (digit == 0) return {};
  return Sequence{Once{Digit{to, digit}}, digits_down_from(digit - 1, to)};
}

struct NumberCells {
  __host__ __device__ void operator()(int x, int y) const { u(x, y) = 10 * y + x; }
  FieldView<int, 2> u;
};

struct PushEven {
  __host__ __device__ void operator()(int i) const {
    if (i % 2 == 0) list.push(i);
  }
  AppendView<int> list;
};

template <class T>
struct Contend {
  __host__ __device__ void operator()(int i) const {
    const T value = static_cast<T>(i) - (std::is_signed_v<T> ? 300 : 0);
    tickets(static_cast<int>(atomic_add(cells(0), 1))) = 1;
    atomic_min(cells(1), value);
    atomic_max(cells(2), value);
    atomic_add(cells(4), atomic_exchange(cells(3), 2));
    if (atomic_compare_exchange(cells(5), 0, i + 1) == 0) atomic_add(cells(6), 1);
  }
  View<T> cells;
  View<int> tickets;
};

template <class T>
struct KeepBoth {
  __host__ __device__ void operator()(int a, int b) const {
    least(a, b) = most(a, b) = values(a);
    const T old = atomic_min(least(a, b), values(b));
    MUDA_LIKE_ASSERT(old == values(a) || old != old);
    atomic_max(most(a, b), values(b));
  }
  View<T> values;
  View<T, 2> least, most;
};

}  // namespace

TEST_CASE("an arena gives zeroed views of every kind, and an executor reads them") {
  Side side;
  const Executor exec = side.executor();
  CHECK(exec.is_gpu() == !is_on_host);
  CHECK(exec.read(side.array<double>(100'003)) == std::vector<double>(100'003));
  CHECK(exec.read(side.array<bool>(Extent{2, 3})) == std::vector<bool>(6));
  CHECK(exec.read(side.array<int>(0)).empty());
  CHECK(exec.read(side.array(iota(100'003))) == iota(100'003));
  CHECK(exec.read(side.array<short>(std::array<short, 2>{4, 5}).element(1)) == 5);
  CHECK(exec.read(side.value<float>()) == 0);

  const FieldView<int, 2> u = side.array<int>(Region{{-1, 2}, {5, 7}}, "u");
  on(exec).then(ParallelFor{u.region(), NumberCells{u}}).synchronize();
  const FieldView<const int, 2> seen = u;
  CHECK(exec.read(seen) == std::vector{49, 50, 51, 59, 60, 61});
  CHECK(exec.read(u.slice({{0, 2}, {5, 7}})) == std::vector{50, 51, 60, 61});
  const FieldView<const int> from_dense = side.array(iota(3));
  CHECK(exec.read(from_dense) == iota(3));
  CHECK(exec.read(FieldView<int, 3>{}).empty());
  CHECK_ERROR("an empty view has no value", static_cast<void>(exec.read(View<int, 0>{})));
}

TEST_CASE("an arena refuses bad sizes and keeps what it had") {
  Side side;
  const View<int> kept = side.array(iota(5));
  const auto refuses = [&](const std::string& message, const auto& size) {
    CHECK_ERROR(message, static_cast<void>(side.array<double>(size, "a")));
  };
  refuses("the size -1 is negative (view \"a\")", -1);
  refuses("overflow a byte count", INT64_MAX / 4);
  refuses("overflows 64 bits", Extent{1LL << 40, 1LL << 40});
  refuses("[3, 1)", Region{{3, 1}});
  CHECK(error_of([&] { static_cast<void>(side.array<char>(1LL << 60)); }).code() ==
        cudaErrorMemoryAllocation);
  Arena moved = std::move(static_cast<Arena&>(side));
  CHECK(moved.executor().read(kept) == iota(5));
}

TEST_CASE("reading a list gives its items, or throws if some were lost") {
  Side side;
  const Executor exec = side.executor();
  const AppendView<int> list = side.list<int>(500, "evens");
  on(exec).then(ParallelFor{1200, PushEven{list}});
  CHECK_ERROR("\"evens\": the list overflowed: it has room for 500 items, and 100 more were lost",
              static_cast<void>(exec.read(list)));
  on(exec).then(Clear{list}, ParallelFor{6, PushEven{list}});
  std::vector<int> items = exec.read(list);
  std::ranges::sort(items);
  CHECK(items == std::vector{0, 2, 4});
  CHECK(exec.read(AppendView<int>{}).empty());
}

TEST_CASE("portable steps nest, and a recording runs only when it is asked to") {
  Side side;
  const Executor exec = side.executor();
  const auto number = side.value<int>();
  Timer timer;
  const std::vector<AnyPortableStep> steps{digits_down_from(2, number), {}, Once{Digit{number, 7}}};
  const AnyPortableStep recorded = exec.record(Timed{timer, Sequence{steps}}, AnyPortableStep{});
  CHECK(exec.read(number) == 0);
  on(exec).then(recorded, exec.record(recorded));
  CHECK(exec.read(number) == 217'217);
  CHECK(exec.read(timer).count() > 0);
  if (!can_loop()) return;
  on(exec).then(Fill{number, 0}, While{Below{number, 1000}, recorded});
  CHECK(exec.read(number) == 217'217);
}

TEST_CASE_TEMPLATE("atomics lose no update", T, int, unsigned, long, long long, std::size_t, float,
                   double) {
  constexpr int n = 1000;
  Side side;
  const Contend<T> body{side.make<T>({0, 50, 50, 0, 0, 0, 0}), side.array<int>(n)};
  run(ParallelFor{n, body});
  const T least = std::is_signed_v<T> ? -300 : 0;
  const std::vector<T> cells = read(body.cells);
  CHECK(cells == std::vector<T>{n, least, least + n - 1, 2, 2 * (n - 1), cells[5], 1});
  CHECK(cells[5] > 0);
  CHECK(all_are(read(body.tickets), 1));
}

TEST_CASE_TEMPLATE("atomic extremes order zeros and keep a NaN of either sign", T, float, double) {
  constexpr T nan = std::numeric_limits<T>::quiet_NaN();
  const std::vector<T> values{-INFINITY, -2, -1, -0.0, 0, 1, 2, INFINITY, nan, -nan};
  constexpr int numbers = 8, n = 10;
  Side side;
  const KeepBoth<T> body{side.make(values), side.array<T>(Extent{n, n}),
                         side.array<T>(Extent{n, n})};
  run(ParallelFor{Extent{n, n}, body});
  const auto is = [&](T got, int a, int b, int expected) {
    if (std::max(a, b) >= numbers) return std::isnan(got);
    return got == values[expected] && std::signbit(got) == std::signbit(values[expected]);
  };
  const std::vector<T> least = read(body.least);
  const std::vector<T> most = read(body.most);
  for (int k = 0; k < n * n; ++k) {
    CHECK(is(least[k], k % n, k / n, std::min(k % n, k / n)));
    CHECK(is(most[k], k % n, k / n, std::max(k % n, k / n)));
  }
}
