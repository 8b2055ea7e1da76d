// The launch shapes that loops and folds choose, on a device of 132 multiprocessors.
#include "muda_like/portable.cuh"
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

template <int value>
struct Gives {
  __device__ int operator()(int /*x*/, int /*y*/) const { return value; }
};

}  // namespace

TEST_CASE("a light loop takes whole waves") {
  const auto each = [](std::int64_t n) { return detail::shape_looping(n, kernel_with(32)).each; };
  CHECK(each(wave + 1) == 2);
  CHECK(each(16 * wave) == 16);
  CHECK(each(18 * wave) == 4);
  CHECK(detail::is_light<char[1000], 1>(kernel_with(24)));
  CHECK(detail::is_light<char[100], 1>(kernel_with(32)));
  CHECK_FALSE(detail::is_light<char[1000], 1>(kernel_with(32)));
  CHECK(detail::might_be_lean(256'000, kernel_with(40)));
  CHECK_FALSE(detail::might_be_lean(200'000, kernel_with(40)));
  CHECK_FALSE(detail::might_be_lean(256'000, kernel_with(128)));
}

TEST_CASE("a stencil on a few fields loops, and may take more registers if the box is large") {
  CHECK(detail::is_light<FieldView<float, 3>[4], 3>(kernel_with(32)));
  CHECK_FALSE(detail::is_light<FieldView<float, 3>[8], 3>(kernel_with(32)));
  CHECK(detail::registers_for_loop(17 * wave, 3, kernel_with(32)) == 40);
  CHECK(detail::registers_for_loop(16 * wave, 3, kernel_with(32)) == 32);
  CHECK(detail::registers_for_loop(17 * wave, 1, kernel_with(32)) == 32);
  CHECK(detail::registers_for_loop(17 * wave, 3, kernel_with(26)) == 32);
}

TEST_CASE("the columns of a box do not spill into another wave") {
  for (const int side : {127, 255}) {
    const detail::Box box{Region{Extent{side, side, side}}};
    const detail::LaunchShape shape = detail::shape_fold(box.points(), kernel_with(32));
    CHECK(detail::Columns<3>{box, shape}.blocks(box.points()) * shape.threads <= wave);
  }
}

TEST_CASE("a fold over a box asks for several terms at once only if they are light") {
  DeviceVar<int> result;
  const auto batches = [&]<class Term>(const Term& term, int registers) {
    const Pretend pretend{state().registers, registers};
    on({}).then(Sum{Extent{300, 300}, term, result});
    using Batched = detail::FoldTerms<detail::Columns<2>, detail::tuning::fold_batch, Term,
                                      detail::Plus<int>, int, detail::Nothing>;
    return state().last.kernel == reinterpret_cast<const void*>(detail::generated<Batched>);
  };
  CHECK(batches(Gives<1>{}, 24));
  CHECK_FALSE(batches(Gives<2>{}, 32));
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

TEST_CASE("the stretches of a SegmentedSum grow in number with very many rows, up to a limit") {
  const auto stretches = [](std::int64_t rows) {
    return detail::shape_segments(rows, 256, kernel_with(48), kernel_with(48)).stretches;
  };
  CHECK(stretches(1 << 21) == 1 << 14);
  CHECK(stretches(1 << 24) == 1 << 17);
  CHECK(stretches(INT64_MAX) == 1 << 20);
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
