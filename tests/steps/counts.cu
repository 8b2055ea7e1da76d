// Counts at and past the limits of an index type.
#include <cuda/functional>

#include "muda_like/fuse.cuh"
#include "tests/support/gpu.cuh"

namespace {

template <class Index>
struct Overloaded {
  __device__ int operator()(Index /*i*/) const { return *ran = 1; }
  __device__ int operator()(std::int64_t /*x*/, Index /*y*/) const { return *ran = 1; }
  View<int, 0> ran;
};

template <class Index>
void check_too_large_for() {
  const Stream stream;
  DeviceVar<int> ran;
  DeviceVar<int> sum;
  constexpr std::int64_t limit = std::numeric_limits<Index>::max();
  constexpr std::int64_t n = limit + 2;
  const DeviceVar<std::int64_t> on_device{n};
  const auto body = [r = ran.view()] __device__(Index) { return *r = 1; };
  const auto second = [r = ran.view()] __device__(auto, Index) { *r = 1; };
  const auto larger = [] __device__(int a, int b) { return max(a, b); };
  const auto refused = [&](const auto& step) {
    CHECK_ERROR("type, whose limit is " + std::to_string(limit),
                on(stream).then(step).synchronize());
  };
  const std::string line = "counts.cu:" + std::to_string(__LINE__ + 1);
  on(stream).then(ParallelFor{n, body});
  CHECK_ERROR(line + ": the count " + std::to_string(n) + " is too large", stream.synchronize());
  refused(ParallelFor{on_device, body});
  refused(Sum{n, body, sum});
  refused(Reduce{on_device, body, larger, 0, sum});
  refused(Fuse{ParallelFor{n, body}});
  refused(Fuse{Sum{on_device, body, sum}});
  refused(Sum{n, cuda::proclaim_return_type<int>(body), sum});
  refused(ParallelFor{n, Overloaded<Index>{ran.view()}});
  refused(ParallelFor{Extent{2, n}, Overloaded<Index>{ran.view()}});
  refused(ParallelFor{Extent{2, n}, second});
  refused(NestedFor{2, [] __device__(int) { return n; }, second});
  if constexpr (sizeof(Index) == 1) refused(NestedFor{n, body, second});  // Else, gigabytes.
  CHECK(ran.get(stream) == 0);
}

}  // namespace

TEST_CASE("counts around 2^31 and 2^32 run each index once" * doctest::test_suite("large")) {
  const Stream stream;
  DeviceBuffer<unsigned char> hits((1LL << 32) + 6);
  DeviceVar<std::int64_t> right;
  const auto v = hits.view();
  const auto check = [&](std::int64_t n, int times) {
    const auto is_right = [=] __device__(std::int64_t i) { return v(i) == (i < n ? times : 0); };
    const Sum count{v.size(), is_right, right};
    CHECK(right.get(on(stream).then(Fill{right, 0}, count).stream()) == v.size());
    CHECK(right.get(on(stream).then(Fill{right, 0}, Fuse{count}, Fill{v, 0}).stream()) == v.size());
  };
  const auto hit = [v] __device__(std::int64_t i) { v(i) += 1; };
  for (const std::int64_t n : {(1LL << 31) - 1, 1LL << 31, (1LL << 32) + 5}) {
    const DeviceVar<std::int64_t> on_device{n};
    on(stream).then(ParallelFor{n, hit}, ParallelFor{on_device, hit}, Fuse{ParallelFor{n, hit}});
    check(n, 3);
  }
  const ParallelFor all_ints{1LL << 31, [v] __device__(int i) { v(i) += 1; }};
  on(stream).then(all_ints, Fuse{all_ints});
  check(1LL << 31, 2);
}

TEST_CASE("a count that the body's int cannot hold runs nothing" * doctest::test_suite("large")) {
  check_too_large_for<int>();
}

TEST_CASE("nor does one too large for a narrower index") { check_too_large_for<signed char>(); }

TEST_CASE("a negative count in device memory runs nothing") {
  DeviceVar<int> ran;
  const DeviceVar<int> negative{-3};
  CHECK_ERROR("-3 is negative",
              on({}).then(ParallelFor{negative, Overloaded<int>{ran.view()}}).synchronize());
  CHECK(ran.get({}) == 0);
}

TEST_CASE("there can be more teams than a grid has blocks" * doctest::test_suite("large")) {
  constexpr std::int64_t n = (1LL << 31) + 7;
  DeviceVar<int> last;
  const auto body = [to = last.view()] __device__(auto& team, std::int64_t w) {
    if (w >= n - 2 && team.rank() == 0) atomicAdd(to.data(), 1);
  };
  CHECK(last.get(on({}).then(ParallelFor{teams<64>(n), body}).stream()) == 2);
}
