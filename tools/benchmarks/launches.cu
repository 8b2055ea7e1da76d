// Host time per launch.
#include "tools/benchmarks/plain.cuh"

namespace bench {
namespace {

__global__ void touch(int* count, int amount) {
  if (threadIdx.x == 0) *count += amount;
}

struct Count {
  __device__ void operator()(int i) const {
    if (i == 0) ++*count;
  }
  int* count;
};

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
  const Count body{count};
  const auto [plain, alone, chained, overlapped, unnamed, loop] = medians(
      301, host_time(1, [&] { touch<<<1, 32, 0, raw>>>(count, 1); }),
      host_time(1, [&] { Kernel{1, 32, stream, touch}(count, 1); }),
      host_time(4,
                [&] {
                  Kernel{1, 32, stream, touch}(count, 1)
                      .kernel(1, 32, touch)(count, 1)
                      .kernel(1, 32, touch)(count, 1)
                      .kernel(1, 32, touch)(count, 1);
                }),
      host_time(1,
                [&] { launch(plain_loop<Trigger::never, 1, Count>, 1, 32, raw, true, body, 32); }),
      host_time(1, [&] { on(stream).then(ParallelFor{32, body}); }),
      host_time(1, [&] { on(stream).then(ParallelFor{32, body}.named("touch")); }));
  report("host time of a Kernel / <<<>>>", "us", {alone, plain}, at_most(1.03));
  report("host time of a Kernel in a chain / <<<>>>", "us", {chained, plain}, at_most(1.03));
  report("host time of a ParallelFor / a launch that overlaps", "us", {unnamed, overlapped},
         at_most(1.03));
  report("host time of a named ParallelFor / a launch that overlaps", "us", {loop, overlapped},
         at_most(1.03));
}

}  // namespace bench
