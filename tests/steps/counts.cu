// Counts at and past the limits of an index type.
#include <cuda/functional>

#include "muda_like/fuse.cuh"
#include "tests/support/gpu.cuh"

namespace {

struct Overloaded {
  __device__ int operator()(int /*i*/) const { return *ran = 1; }
  __device__ int operator()(std::int64_t /*x*/, short /*y*/) const { return *ran = 1; }
  View<int, 0> ran;
};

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

TEST_CASE("a count that the body cannot index runs nothing") {
  const Stream stream;
  DeviceVar<int> ran;
  DeviceVar<int> sum;
  constexpr std::int64_t n = (1LL << 31) + 1;
  const DeviceVar<std::int64_t> on_device{n};
  const auto body = [r = ran.view()] __device__(int) { return *r = 1; };
  const auto narrow = [r = ran.view()] __device__(auto, signed char) { *r = 1; };
  const auto larger = [] __device__(int a, int b) { return max(a, b); };
  const auto refused = [&](const std::string& limit, const auto& step) {
    CHECK_ERROR("index type, whose limit is " + limit, on(stream).then(step).synchronize());
  };
  const std::string line = "counts.cu:" + std::to_string(__LINE__ + 1);
  on(stream).then(ParallelFor{n, body});
  CHECK_ERROR(line + ": the count 2147483649 is too large", stream.synchronize());
  refused("2147483647", ParallelFor{on_device, body});
  refused("2147483647", Sum{n, body, sum});
  refused("2147483647", Reduce{on_device, body, larger, 0, sum});
  refused("2147483647", Fuse{ParallelFor{n, body}});
  refused("2147483647", Fuse{Sum{on_device, body, sum}});
  refused("2147483647", Sum{n, cuda::proclaim_return_type<int>(body), sum});
  refused("2147483647", ParallelFor{n, Overloaded{ran.view()}});
  refused("32767", ParallelFor{Extent{2, 40'000}, Overloaded{ran.view()}});
  refused("127", ParallelFor{Extent{2, 129}, narrow});
  refused("127", NestedFor{2, [] __device__(int) { return 129; }, narrow});
  refused("127", NestedFor{129, [] __device__(signed char) { return 1; }, narrow});
  const DeviceVar<int> negative{-3};
  CHECK_ERROR("-3 is negative", on(stream).then(ParallelFor{negative, body}).synchronize());
  CHECK(ran.get(stream) == 0);
}
