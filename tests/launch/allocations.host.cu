#include "tests/support/host.cuh"

// Part of every sanitizer's runtime; the name is theirs.
extern "C" int __sanitizer_install_malloc_and_free_hooks(  // NOLINT(bugprone-reserved-identifier)
    void (*on_malloc)(const volatile void*, std::size_t), void (*on_free)(const volatile void*));

namespace {

thread_local int allocations = 0;

__global__ void takes_view(View<int> /*v*/) {}

}  // namespace

TEST_CASE("a launch takes neither heap memory nor a lock and asks CUDA nothing twice") {
  REQUIRE(__sanitizer_install_malloc_and_free_hooks(
              [](const volatile void*, std::size_t) { ++allocations; },
              [](const volatile void*) {}) != 0);
  const Stream stream;
  DeviceBuffer<int> buffer(10);
  DeviceVar<int> sum;
  const auto body = [] __device__(int i) { return i; };
  const auto launch = [&] {
    Kernel{1, 1, 16, stream, takes_view}.named("x")(buffer).kernel(1, 1, takes_view)(buffer).then(
        ParallelFor{1000, body}.named("y"), Sum{1000, body, sum});
  };
  launch();
  REQUIRE(allocations > 0);
  const int queries = state().calls["cudaFuncGetAttributes"];
  const std::scoped_lock held{detail::modules().lock, detail::mailbox().lock};
  allocations = 0;
  launch();
  const int counted = allocations;
  CHECK(counted == 0);
  CHECK(state().calls["cudaFuncGetAttributes"] == queries);
}
