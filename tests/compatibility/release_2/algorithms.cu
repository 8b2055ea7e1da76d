// Counts in device memory, fewer bits and runs.
#include <muda_like/algorithms.cuh>

#include "expect.hpp"

using namespace muda_like;

void use_algorithms() {
  const Stream stream;
  const DeviceBuffer<int> keys(std::vector{6, 1, 6, 0});
  const DeviceVar<int> three{3};
  DeviceBuffer<int> out(4);
  DeviceBuffer<int> moved(4);
  DeviceBuffer<int> starts(5);
  DeviceVar<int> found;
  const auto front = [&](const Step auto& step, const DeviceBuffer<int>& result) {
    std::vector<int> values = result.to_host(on(stream).then(step).stream());
    values.resize(3);
    return values;
  };
  const auto twice = [] __device__(int key) { return 2 * key; };
  const auto is_large = [] __device__(int key) { return key > 1; };
  EXPECT(front(Transform{twice, out, keys}.count(three), out) == std::vector{12, 2, 12});
  EXPECT(front(ExclusiveSum{keys, out}.count(3), out) == std::vector{0, 6, 7});
  EXPECT(front(InclusiveSum{keys, out}.count(3), out) == std::vector{6, 7, 13});
  EXPECT(front(SortPairs{keys, out, keys, moved}.bits(1).count(3), moved) == std::vector{6, 6, 1});
  EXPECT(front(SortKeys{keys, out}.count(three).bits(3), out) == std::vector{1, 6, 6});
  EXPECT(front(Runs{out, starts, found}.count(3), starts) == std::vector{0, 1, 3});
  EXPECT(front(SelectIf{keys, out, found, is_large}.count(2), out)[0] == 6);
  EXPECT(found.get(stream) == 1);
}
