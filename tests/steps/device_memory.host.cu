// Every step refuses device memory under `on_host`.
#include "muda_like/fuse.cuh"
#include "tests/support/host.cuh"

namespace {

struct AnyIndices {
  __host__ __device__ int operator()(auto... /*indices*/) const { return 1; }
};

}  // namespace

TEST_CASE("on_host refuses an owner of device memory and a view of a device pointer") {
  const auto refused = [](const Step auto& step) {
    CHECK_ERROR("is of device memory", on_host(step));
  };
  DeviceVar<int> result;
  AppendList<int> list(4);
  refused(Sum{3, AnyIndices{}, result});
  refused(Maximum{teams<4>(3), AnyIndices{}, result});
  refused(ParallelFor{list, AnyIndices{}});
  refused(Recurse{list, AnyIndices{}});
  refused(Clear{list});

  DeviceBuffer<int> buffer(4);
  DeviceVar<AppendCounts> counts;
  std::vector<int> values(4);
  const View far{buffer.data(), 4};
  const View near{values.data(), 4};
  refused(Fill{far, 1});
  refused(Fill{far.with_origin(1), 1}.count(2));
  refused(Copy{far, near});
  refused(Copy{near, far.slice({{0, 4}})});
  refused(Sum{3, AnyIndices{}, far.element(0)});
  refused(ParallelFor{far.element(0), AnyIndices{}});
  refused(NestedFor{far.element(0), 3, AnyIndices{}, AnyIndices{}});
  refused(SegmentedSum{3, far, AnyIndices{}, near});
  refused(SegmentedSum{3, near, AnyIndices{}, far});
  refused(Clear{AppendView{near, counts.view()}});
  PinnedBuffer<int> pinned(4);
  on_host(Fill{View{pinned.data(), 4}, 2});
  CHECK(pinned[3] == 2);
}
