// With relocatable device code, each function that a fused kernel calls must fit its registers.
#include "muda_like/fuse.cuh"
#include "tests/support/gpu.cuh"

TEST_CASE("boxes can be fused in relocatable device code") {
  DeviceBuffer<int> cells(720);
  const auto v = cells.view(Extent{2, 3, 4, 5, 3, 2});
  const auto mark = [v] __device__(short a, int b, int c, int d, int e, long f) {
    MUDA_LIKE_ASSERT_MSG(v(a, b, c, d, e, f) == 0, "cell %d was marked", a);
    v(a, b, c, d, e, f) = 7;
  };
  on({}).then(Fuse{ParallelFor{v.extent(), mark}});
  CHECK(all_are(cells.to_host({}), 7));
}
