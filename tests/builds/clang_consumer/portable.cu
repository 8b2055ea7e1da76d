// The steps whose parts differ between the two sides, as clang compiles them.
#include <muda_like/algorithms.cuh>
#include <muda_like/fuse.cuh>
#include <muda_like/portable.cuh>

using namespace muda_like;

int main() try {
  const Executor exec = Executor::host(3);
  Arena memory(exec);
  const auto starts = memory.array(std::vector{2, 1, 0});
  const auto sums = memory.array<int>(2);
  const auto list = memory.list<int>(3);
  const auto total = memory.value<int>();
  on(exec).then(exec.record(
      ExclusiveSum{starts, starts},
      SegmentedSum{2, starts, [] __host__ __device__(int, int k) { return k + 1; }, sums},
      ParallelFor{2, [=] __host__ __device__(int i) { list.push(sums(i)); }},
      Recurse{list, [=] __host__ __device__(int i) { atomic_add(*total, list(i)); }},
      Cooperative{1, [=] __host__ __device__(auto& team) { team.once([&] { ++*total; }); }}));
  return exec.read(total) == 7 ? 0 : 1;
} catch (const Error& error) {
  std::puts(error.what());
  return 1;
}
