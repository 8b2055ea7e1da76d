// Eight threads launch, and make and drop owners.
#include <unistd.h>

#include <fstream>
#include <future>

#include "tools/benchmarks/plain.cuh"

namespace bench {
namespace {

constexpr int threads = 8;

__global__ void add_one(int* count) { ++*count; }

template <class Work>
double on_threads(const Work& work) {
  return time_us([&] {
    std::array<std::future<void>, threads> running;
    for (auto& thread : running) thread = std::async(std::launch::async, work);
    for (auto& thread : running) thread.get();
  });
}

/// Samples launches a microsecond. Ten samples make a million launches.
template <class Launch>
auto throughput(Launch launch_one) {
  return [=] {
    constexpr int each = 12'500;
    DeviceBuffer<int> counts(threads);
    std::atomic<int> next = 0;
    const double us = on_threads([&] {
      const Stream stream = Stream::non_blocking();
      int* const count = counts.data() + next++;
      for (int i = 0; i < each; ++i) launch_one(stream, count);
      stream.synchronize();
    });
    verify(counts.to_host({}) == std::vector(threads, each), "the soak's launches");
    return threads * each / us;
  };
}

void make_and_drop(int rounds) {
  on_threads([=] {
    for (int round = 0; round < rounds / threads; ++round) {
      const Stream stream = Stream::non_blocking();
      DeviceBuffer<int> buffer(1000, "soak");
      const Graph graph{Fill{buffer, round},
                        [&](StreamView s) { Kernel{s, add_one}(buffer.data()); }, HostCall{[] {}}};
      on(stream).then(graph);
      buffer.resize(2000, stream);
      verify(buffer.to_host(stream)[0] == round + 1, "the soak's graphs");
    }
  });
}

/// Megabytes in use on the host, then on the device.
std::array<double, 2> memory_in_use() {
  check(cudaDeviceSynchronize());
  double pages = 0;
  std::ifstream{"/proc/self/statm"} >> pages >> pages;
  std::size_t free = 0;
  std::size_t total = 0;
  check(cudaMemGetInfo(&free, &total));
  return {pages * getpagesize() / 1e6, static_cast<double>(total - free) / 1e6};
}

}  // namespace

void soak() {
  report("launches on eight threads / <<<>>>", "per us",
         compare(9, throughput([](const Stream& s, int* count) { Kernel{s, add_one}(count); }),
                 throughput(
                     [](const Stream& s, int* count) { add_one<<<1, 1, 0, s.get()>>>(count); })));
  make_and_drop(1000);
  const auto before = memory_in_use();
  make_and_drop(10'000);
  const auto after = memory_in_use();
  report("host memory after 10,000 rounds of owners / before", "MB", {after[0], before[0]});
  report("device memory after 10,000 rounds of owners / before", "MB", {after[1], before[1]});
}

}  // namespace bench
