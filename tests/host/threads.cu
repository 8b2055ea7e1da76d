// What is particular to several threads on the host. The folder meaning/ runs on them too.
#include <random>
#include <set>

#include "muda_like/algorithms.cuh"
#include "tests/support/sides.cuh"

namespace {

constexpr int thread_counts[] = {1, 2, 3, 7, 70};

/// Runs steps on some threads, without compiling their kernels.
void on_workers(int threads, const Step auto&... steps) {
  detail::run_on_host(detail::workers_of<detail::WithOpenMp>(threads, {}), steps...);
}

/// Notes the threads that call it.
struct Roll {
  struct Seen {
    std::mutex lock;
    std::set<std::thread::id> threads;
  };

  int operator()(const auto&... /*indices*/) const {
    std::unique_lock guard{seen->lock};
    seen->threads.insert(std::this_thread::get_id());
    // Work that is handed out on demand could otherwise all go to the first thread.
    const bool is_alone = seen->threads.size() == 1;
    guard.unlock();
    if (is_alone) std::this_thread::sleep_for(std::chrono::milliseconds{1});
    return 1;
  }

  Seen* seen;
};

struct RollOfTeam : Roll {
  void operator()(auto& team) const {
    team.for_each(20, [&](int i) { Roll::operator()(i); });
  }
};

struct Ragged {
  float operator()(std::int64_t i) const { return 1e3F * std::sin(static_cast<float>(i)); }
  float operator()(std::int64_t x, std::int64_t y) const { return (*this)(x + 3 * y); }
};

struct ThrowsFrom {
  void operator()(int i) const {
    if (i >= first) throw std::range_error{std::to_string(i)};
  }
  int first;
};

struct Touch {
  void operator()(int i) const { x(i) = 1; }
  View<int> x;
};

struct Tens {
  bool operator<(const Tens& other) const { return value / 10 < other.value / 10; }
  bool operator==(const Tens&) const = default;
  unsigned value;
};

}  // namespace

TEST_CASE("an executor has the threads that it was asked for") {
  CHECK(Executor::host(70).threads() == 70);
  CHECK(Executor::host().threads() == omp_get_max_threads());
  CHECK(!Executor::best().is_gpu());
  CHECK(Executor::best().threads() == omp_get_max_threads());
  CHECK_ERROR("from 1 to 1024 threads, not 0", static_cast<void>(Executor::host(0)));
  CHECK_ERROR("not 4294967297", static_cast<void>(Executor::host((1LL << 32) + 1)));
  CHECK_ERROR("has no stream", static_cast<void>(Executor::host().stream()));
  CHECK_ERROR("no usable GPU", static_cast<void>(Executor::gpu()));
}

TEST_CASE("each kind of step uses several threads, and a Cooperative uses one") {
  constexpr int n = 2000;
  Side side;
  Roll::Seen seen;
  const Roll roll{&seen};
  const auto threads_of = [&](const Step auto& step) {
    seen.threads.clear();
    on_workers(3, step);
    return seen.threads.size();
  };
  const auto out = side.array<int>(n);
  const auto starts = side.make(iota(n + 1));
  const AppendView<int> list = side.list<int>(n);
  for (int i = 0; i < n; ++i) list.push(i);
  CHECK(threads_of(ParallelFor{3, roll}) == 3);
  CHECK(threads_of(ParallelFor{Extent{1, 1, 9}, roll}) == 3);
  CHECK(threads_of(Sum{3, roll, out.element(0)}) == 3);
  CHECK(threads_of(ParallelFor{teams<32>(n), roll}) > 1);
  CHECK(threads_of(SegmentedSum{n, starts, roll, out}) > 1);
  CHECK(threads_of(SegmentedSum{1, side.make<int>({0, 20'000}), roll, out}) == 3);
  CHECK(threads_of(NestedFor{n, [] __host__ __device__(int) { return 1; }, roll}) > 1);
  CHECK(threads_of(Recurse{list, roll}) == 3);
  CHECK(threads_of(Transform{roll, out, out}) == 3);
  CHECK(threads_of(SelectIf{starts.subview(0, n), out, side.value<int>(), roll}) == 3);
  CHECK(threads_of(Cooperative{n, RollOfTeam{roll}}) == 1);
}

TEST_CASE("folds, rows and scans give the same bits for any number of threads") {
  constexpr int n = 100'003;
  Side side;
  const auto starts = side.make<int>({0, 0, 3, 19, 700, 50'000, 50'001, n});
  const auto terms = side.array<float>(n);
  for (int i = 0; i < n; ++i) terms(i) = Ragged{}(i);
  std::vector<float> first;
  for (const int threads : thread_counts) {
    const auto out = side.array<float>(10 + 2 * n);
    on_workers(threads, SegmentedSum{7, starts, Ragged{}, out}, Sum{n, Ragged{}, out.element(7)},
               Sum{Extent{301, 77}, Ragged{}, out.element(8)}, Sum{50, Ragged{}, out.element(9)},
               ExclusiveSum{terms, out.subview(10, n)},
               InclusiveSum{terms, out.subview(10 + n, n)});
    if (first.empty()) first = read(out);
    CHECK((read(out) == first));
  }
  const double total = std::accumulate(terms.data(), terms.data() + n, 0.0);
  CHECK(first[7] == doctest::Approx(total).scale(1e5));
  CHECK(first[10 + n - 1] + terms(n - 1) == doctest::Approx(total).scale(1e5));
  CHECK(first.back() == doctest::Approx(total).scale(1e5));
}

TEST_CASE("sorts, scans, selections and copies are right across their pieces") {
  constexpr int n = 50'021;
  Side side;
  std::mt19937 random{3};  // NOLINT(bugprone-random-generator-seed)
  std::vector<unsigned> keys(n);
  for (unsigned& key : keys) key = random() % 3000;
  std::vector<Tens> records(n);
  std::ranges::transform(keys, records.begin(), [](unsigned key) { return Tens{key}; });
  std::vector<int> order = iota(n);
  std::ranges::stable_sort(order, {}, [&](int i) { return keys[i]; });
  std::vector<Tens> by_tens = records;
  std::stable_sort(by_tens.begin(), by_tens.end());
  std::vector<unsigned> sums(n);
  std::exclusive_scan(keys.begin(), keys.end(), sums.begin(), 0U);
  for (const int threads : thread_counts) {
    const auto in = side.make(keys);
    const auto sorted = side.array<unsigned>(n);
    const auto moved = side.array<int>(n);
    const auto tens = side.array<Tens>(n);
    const auto starts = side.array<int>(n + 1);
    const auto runs = side.value<int>();
    const auto wide = side.array<int3>(Extent{7, n});
    const auto narrow = side.array<int3>(Extent{3, n});
    on_workers(threads, SortPairs{in, sorted, side.make(iota(n)), moved},
               SortKeys{side.make(records), tens}, Runs{sorted, starts, runs}, ExclusiveSum{in, in},
               Fill{wide, int3{9, 9, 9}}, Fill{wide.slice({{2, 4}, {0, n}}), int3{1, 2, 3}},
               Copy{wide.slice({{2, 5}, {0, n}}), narrow});
    CHECK((read(moved) == order));
    CHECK((read(tens) == by_tens));
    CHECK((read(in) == sums));
    CHECK(*runs == 3000);
    CHECK(starts(1234) == std::ranges::count_if(keys, [](unsigned key) { return key < 1234; }));
    CHECK(std::ranges::all_of(iota(3 * n), [&](int i) {
      const int3 cell = narrow.data()[i];
      return 100 * cell.x + 10 * cell.y + cell.z == (i % 3 < 2 ? 123 : 999);
    }));
  }
}

TEST_CASE("the first failure of any thread reaches the caller") {
  Side side;
  const auto x = side.array<int>(990, "x");
  for (const int threads : thread_counts) {
    CHECK_THROWS_WITH_AS(on_workers(threads, ParallelFor{1000, ThrowsFrom{600}}, Fill{x, 9}), "600",
                         std::range_error);
    const Error error = error_of(
        [&] { on_workers(threads, ParallelFor{1000, Touch{x}}.named("far"), Fill{x, 9}); });
    CHECK_MENTIONS(error, "view \"x\": index 990 is outside size 990");
    CHECK_MENTIONS(error, "ParallelFor \"far\"");
    CHECK(all_are(read(x), 1));
  }
  const View<int> of_device{x.data(), Extent{9}, {detail::ViewName::device_bit}};
  CHECK_ERROR("device memory", on_workers(3, ParallelFor{9, Touch{of_device}}));
}
