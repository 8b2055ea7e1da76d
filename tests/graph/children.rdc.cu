#include "tests/support/gpu.cuh"

namespace {

struct AddByChild {
  __device__ void operator()() const { on(Stream::TailLaunch{}).then(Once{Add{count}}); }
  View<int, 0> count;
};

}  // namespace

TEST_CASE("a device-side launch in a loop body is refused by name") {
  const Stream stream;
  DeviceVar<int> count;
  const Below few{count.view(), 3};
  const Once parent{AddByChild{count.view()}};
  const While plain{few, Once{Add{count.view()}}};
  CHECK_ERROR("a device-side launch is not allowed", on(stream).then(While{few, parent}));
  CHECK_ERROR("a device-side launch is not allowed", const Graph g{While{few, parent, plain}});
  CHECK_ERROR("a device-side launch is not allowed", const Graph g{If{few, While{few, parent}}});
  on(stream).then(plain);
  CHECK(count.get(stream) == 3);
}

TEST_CASE("a Repeat of device-side launches is unrolled") {
  const Stream stream;
  DeviceVar<int> count;
  on(stream).then(Graph{Repeat{1100, Once{AddByChild{count.view()}}}});
  CHECK(count.get(stream) == 1100);
  CHECK_ERROR("kernels that launch no kernels",
              static_cast<void>(Graph::for_device(Once{AddByChild{count.view()}})));
}
