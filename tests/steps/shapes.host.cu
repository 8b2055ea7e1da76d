// The launch shapes that loops and folds choose, on a device of 132 multiprocessors.
#include "tests/support/host.cuh"

namespace {

constexpr int wave = 132 * 2048;

detail::KernelProperties kernel_with(int registers) {
  const int threads = std::min(2048, 65'536 / registers / 128 * 128);
  detail::KernelProperties kernel{};
  kernel.registers = registers;
  kernel.most_threads = std::min(threads, 1024);
  kernel.sms = 132;
  kernel.resident_threads = wave;
  kernel.own_threads = 132 * threads;
  return kernel;
}

}  // namespace

TEST_CASE("a light loop takes whole waves, and any other one item for each thread") {
  const auto each = [](std::int64_t n, int rank, int straight, int looping) {
    return detail::shape_loop(n, rank, 0, kernel_with(straight), kernel_with(looping)).each;
  };
  CHECK(each(wave, 1, 16, 24) == 1);
  CHECK(each(wave + 1, 1, 16, 24) == 2);
  CHECK(each(9 * wave, 1, 16, 24) == 5);
  CHECK(each(9 * wave, 2, 32, 32) == 1);
  CHECK(each(9 * wave, 3, 32, 32) == 5);
  CHECK(each(9 * wave, 3, 32, 40) == 1);
  CHECK(detail::might_be_lean(256'000, kernel_with(40)));
  CHECK_FALSE(detail::might_be_lean(200'000, kernel_with(40)));
  CHECK_FALSE(detail::might_be_lean(256'000, kernel_with(128)));
}

TEST_CASE("a fold of any size has a bounded grid") {
  for (const int registers : {24, 64, 255}) {
    for (const std::int64_t n : {0L, 1L, 1L << 20, 1L << 31, INT64_MAX}) {
      const detail::LaunchShape shape = detail::shape_fold(n, kernel_with(registers));
      CHECK(shape.threads <= kernel_with(registers).most_threads);
      CHECK(detail::ceil_div(n, shape.each * shape.threads) <= detail::tuning::fold_blocks);
    }
  }
}

TEST_CASE("a fold into a DeviceVar is one kernel on a stream, and two in a graph") {
  DeviceVar<int> result;
  const Sum sum{100'000, [] __device__(int) { return 1; }, result};
  const long before = state().launches;
  on({}).then(sum);
  CHECK(state().launches == before + 1);
  const Graph graph{sum};
  CHECK(state().launches == before + 3);
}
