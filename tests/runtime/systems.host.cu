// Systems that differ from ours in ways that CUDA's documents allow.
#include "muda_like/fuse.cuh"
#include "tests/support/host.cuh"

TEST_CASE("set and assign have read their values even if copies run late") {
  const Stream stream;
  DeviceVar<int> value;
  DeviceBuffer<int> buffer(5000);
  const Pretend lazy{state().is_lazy, true};
  int source = 7;
  value.set(source, stream);
  source = 0;  // NOLINT(clang-analyzer-deadcode.DeadStores)
  CHECK(value.get(stream) == 7);
  for (const int n : {1, 256, 257, 1024, 5000}) {
    auto values = iota(n, 1);
    buffer.assign(values, stream);
    std::ranges::fill(values, 0);
    CHECK((buffer.to_host(stream) == iota(n, 1)));
  }
}
