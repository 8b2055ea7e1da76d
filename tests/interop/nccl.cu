#include <nccl.h>

#include "tests/support/gpu.cuh"

TEST_CASE("a one-rank NCCL all-reduce joins a chain and a Graph") {
  const Stream stream;
  ncclComm_t peers = nullptr;
  REQUIRE(ncclCommInitAll(&peers, 1, nullptr) == ncclSuccess);
  DeviceBuffer<int> own(1000);
  DeviceBuffer<int> total(1000);
  const Sequence steps{
      ParallelFor{1000, [a = own.view(), b = total.view()] __device__(int i) { a(i) = b(i) + 1; }},
      [&](StreamView s) {
        CHECK(ncclAllReduce(own.data(), total.data(), 1000, ncclInt, ncclSum, peers, s) ==
              ncclSuccess);
      }};
  on(stream).then(steps, Repeat{2, Graph{steps}});
  CHECK(all_are(total.to_host(stream), 3));
  CHECK(ncclCommDestroy(peers) == ncclSuccess);
}
