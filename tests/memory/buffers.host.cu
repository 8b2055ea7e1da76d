#include "tests/memory/random_operations.cuh"
#include "tests/support/host.cuh"

TEST_CASE("random buffer operations match a vector") {
  const Balanced balanced;
  check_random_operations(100);
}

TEST_CASE("bad sizes throw and change nothing") {
  const Balanced balanced;
  DeviceBuffer<int> buffer(iota(3));
  CHECK_ERROR("-1 is negative", buffer.resize(-1, {}));
  CHECK_ERROR("-1 is negative", buffer.reserve(SIZE_MAX, {}));
  CHECK_ERROR("overflow", buffer.resize_for_overwrite(1LL << 62, {}));
  CHECK_ERROR("400000000 bytes of device memory were asked for, and 67108864",
              buffer.resize(100'000'000, {}));
  CHECK_ERROR("-2 is negative", const PinnedBuffer<int> pinned(-2));
  CHECK_ERROR("-3 is negative", const DeviceBuffer<int> other(-3));
  CHECK_ERROR("-4 is negative", const AppendList<int> list(-4));
  DeviceVar<int> sum;
  CHECK_ERROR("-5 is negative", on({}).then(Sum{-5, [] __device__(int) { return 1; }, sum}));
  CHECK_ERROR("4 elements does not fit a buffer of 3",
              static_cast<void>(buffer.view(Extent{2, 2})));
  CHECK_ERROR("overflows", static_cast<void>(buffer.view(Extent{1LL << 32, 1LL << 32})));
  CHECK_ERROR("sizes must match", on({}).then(Copy{buffer.view().subview(0, 1), buffer}));
  CHECK_ERROR("overlapping", on({}).then(Copy{buffer, buffer}));
  CHECK(buffer.to_host({}) == iota(3));
}

TEST_CASE("growth is geometric and takes what fits") {
  DeviceBuffer<char> buffer;
  const auto calls = [] {
    return state().calls["cudaMallocAsync"] + state().calls["cudaLaunchKernelExC"];
  };
  const int before = calls();
  for (int n = 1; n <= 1024; ++n) buffer.resize(n, {});
  CHECK(calls() - before == 2 * 11);
  buffer.resize_for_overwrite(40'000'000, {});
  buffer.resize_for_overwrite(50'000'000, {});
  CHECK(buffer.capacity() == 50'000'000);
}

TEST_CASE("views index x fastest and check each axis") {
  PinnedBuffer<int> pinned(iota(24), "cube");
  const View<const int, 3> cube = View{pinned.data(), Extent{2, 3, 4}};
  CHECK(cube(1, 2, 3) == 23);
  CHECK(cube.subview(1, 2)(1, 0, 1) == 13);
  CHECK(cube.subview(1, 2).size() == 12);
  CHECK_ERROR("index 3 is outside size 3 on axis 1", cube(0, 3, 0));
  CHECK_ERROR("view \"cube\": index -1 is outside size 24", pinned[-1]);
  CHECK_ERROR("a subview of 2 from 3 is outside size 4", static_cast<void>(cube.subview(3, 2)));
  CHECK_ERROR("assertion pinned.size() == 1 is false", MUDA_LIKE_ASSERT(pinned.size() == 1));
}

TEST_CASE("moved-from owners are empty or say so") {
  const Balanced balanced;
  DeviceBuffer<int> buffer(iota(3));
  DeviceVar<int> value;
  const DeviceBuffer<int> taken = std::move(buffer);
  const DeviceVar<int> also_taken = std::move(value);
  CHECK(buffer.empty());  // NOLINT(bugprone-use-after-move)
  buffer.resize(2, {});
  CHECK(buffer.to_host({}) == std::vector{0, 0});
  CHECK_ERROR("moved from", value.set(1, {}));  // NOLINT(bugprone-use-after-move)
}

TEST_CASE("a drop waits for the device even when nothing can be allocated") {
  const Balanced balanced;
  auto buffer = std::make_unique<DeviceBuffer<int>>(4);
  const int before = state().calls["cudaDeviceSynchronize"];
  const std::size_t memory = std::exchange(state().memory, 0);
  buffer.reset();
  state().memory = memory;
  CHECK(state().calls["cudaDeviceSynchronize"] == before + 1);
}
