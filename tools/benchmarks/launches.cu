// Host time per launch.
#include "muda_like/portable.cuh"
#include "tools/benchmarks/plain.cuh"

namespace bench {
namespace {

__global__ void touch(int* count, int amount) {
  if (threadIdx.x == 0) *count += amount;
}

struct Bump {
  __host__ __device__ void operator()(int /*i*/) const { ++*count; }
  View<int, 0> count;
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

  const Executor exec = Executor::gpu(stream);
  const ParallelFor step{1, Bump{counter}};
  report("host time of a step on an Executor / on its stream", "us",
         compare(301, host_time(1, [&] { on(exec).then(step); }),
                 host_time(1, [&] { on(stream).then(step); })),
         at_most(1.03));
  const AnyPortableStep recorded = exec.record(step, step);
  const Graph graph{step, step};
  report("host time of a replay from record / of a Graph, for each of two steps", "us",
         compare(301, host_time(2, [&] { on(exec).then(recorded); }),
                 host_time(2, [&] { on(stream).then(graph); })),
         at_most(1.03));
}

}  // namespace bench
