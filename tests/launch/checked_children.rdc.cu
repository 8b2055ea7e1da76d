#include "tests/support/gpu.cuh"

namespace {

// Other argument types than in the unchecked unit, or the linker could pick its launch code.
__global__ void add(View<const short> from, const short* also, int* to) { *to = from(0) + *also; }

__global__ void pass_on(int kind, const short* global, int* to) {
  __shared__ short shared;
  short local = shared = 1;
  Kernel{Stream::TailLaunch{}, add}(View<const short>{kind == 1 ? &shared : global, 1},
                                    kind == 2 ? &local : global, to);
}

}  // namespace

TEST_CASE("local and shared pointers do not reach a child") {
  const DeviceVar<short> global{4};
  DeviceVar<int> out;
  for (const int kind : {1, 2}) {
    CHECK_ERROR("local or shared", Kernel{pass_on}(kind, global.data(), out.data()).synchronize());
  }
  CHECK(out.get({}) == 0);
  Kernel{pass_on}(0, global.data(), out.data());
  CHECK(out.get({}) == 8);
}
