// Host time per launch.
#include "tools/benchmarks/plain.cuh"

namespace bench {
namespace {

__global__ void touch(int* count, int amount) {
  if (threadIdx.x == 0) *count += amount;
}

}  // namespace

void launches() {
  const Stream stream = Stream::non_blocking();
  cudaStream_t raw = stream;
  DeviceVar<int> counter;
  int* const count = counter.data();
  int expected = 0;
  // In batches too short to fill the queue.
  const auto host_time = [&](int per_call, auto enqueue) {
    return [&, per_call, enqueue] {
      constexpr int batch = 200;
      const double us = time_us([&] {
        for (int i = 0; i < batch; i += per_call) enqueue();
      });
      verify(counter.get(stream) == (expected += batch), "launch count");
      return us / batch;
    };
  };
  const auto [plain, alone, chained] =
      medians(301, host_time(1, [&] { touch<<<1, 32, 0, raw>>>(count, 1); }),
              host_time(1, [&] { Kernel{1, 32, stream, touch}(count, 1); }), host_time(4, [&] {
                Kernel{1, 32, stream, touch}(count, 1)
                    .kernel(1, 32, touch)(count, 1)
                    .kernel(1, 32, touch)(count, 1)
                    .kernel(1, 32, touch)(count, 1);
              }));
  report("host time of a Kernel / <<<>>>", "us", {alone, plain});
  report("host time of a Kernel in a chain / <<<>>>", "us", {chained, plain});
}

}  // namespace bench
