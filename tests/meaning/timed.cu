#include "tests/support/sides.cuh"

namespace {

/// Takes at least `microseconds`, in the one thread that has the last index.
struct Dawdle {
  __host__ __device__ void operator()(int i) const {
    if (i != last) return;
#ifdef __CUDA_ARCH__
    const unsigned long long end = detail::global_time() + 1000ULL * microseconds;
    for (int spin = 0; spin < 10'000'000 && detail::global_time() < end; ++spin) __nanosleep(100);
#else
    std::this_thread::sleep_for(std::chrono::microseconds{microseconds});
#endif
  }

  int last, microseconds;
};

}  // namespace

TEST_CASE("Timed counts its runs and the time of its own steps alone") {
  Timer inner;
  Timer outer;
  for (const int n : {1, 5000, scaled(100'000)}) {
    const ParallelFor one_ms{n, Dawdle{n - 1, 1000}};
    const ParallelFor ten_ms{n, Dawdle{n - 1, 10'000}};
    for_each_engine(Timed{outer, Repeat{3, ten_ms, Timed{inner, one_ms, one_ms}}}, [&](auto go) {
      go();
      inner.reset({});
      outer.reset({});
      CHECK(outer.count({}) == 0);
      go();
      CHECK(inner.count({}) == 3);
      CHECK(outer.count({}) == 1);
      CHECK(inner.total({}).count() >= 6);
      CHECK(outer.total({}).count() >= inner.total({}).count() + 30);
    });
  }
}

TEST_CASE("runs that share a timer may nest and run side by side") {
  Timer timer;
  const Timed one{timer, ParallelFor{1, Dawdle{0, 2000}}};
  run(Timed{timer, Fork{one, one}});
  CHECK(timer.count({}) == 3);
  CHECK(timer.total({}).count() >= 6);
  CHECK(timer.total({}).count() < 60'000);
  const Timer taken = std::move(timer);
  CHECK_ERROR("moved from", static_cast<void>(timer.count({})));  // NOLINT(bugprone-use-after-move)
}
