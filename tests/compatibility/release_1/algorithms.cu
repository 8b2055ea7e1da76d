// What algorithms.cuh adds.
#include <muda_like/algorithms.cuh>

#include "expect.hpp"

using namespace muda_like;

void use_algorithms() {
  const Stream stream;
  const DeviceBuffer<int> in(std::vector{3, 1, 2});
  DeviceBuffer<int> out(3);
  DeviceBuffer<int> other(3);
  DeviceVar<int> count;
  const auto gives = [&](const Step auto& step, const std::vector<int>& expected) {
    return out.to_host(on(stream).then(step).stream()) == expected;
  };
  const auto add = [] __device__(int a, int b) { return a + b; };
  const auto is_odd = [] __device__(int a) { return a % 2 == 1; };
  EXPECT(gives(Transform{add, out, in, in.view()}, {6, 2, 4}));
  EXPECT(gives(SelectIf{in, out, count, is_odd}, {3, 1, 4}) && count.get(stream) == 2);
  EXPECT(gives(ExclusiveSum{in, out}, {0, 3, 4}));
  EXPECT(gives(InclusiveSum{out.view(), out.view()}, {0, 3, 7}));
  EXPECT(gives(SortKeys{in, out}, {1, 2, 3}));
  const DeviceBuffer<int> values(std::vector{7, 8, 9});
  EXPECT(gives(SortPairs{in, other, values, out}, {8, 9, 7}));
  const Cub clear{[&](void* scratch, std::size_t& bytes, cudaStream_t s) {
    bytes = 1;
    return scratch == nullptr ? cudaSuccess : cudaMemsetAsync(out.data(), 0, sizeof(int), s);
  }};
  EXPECT(gives(clear, {0, 9, 7}));
}
