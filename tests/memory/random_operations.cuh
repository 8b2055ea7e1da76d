#pragma once
#include <random>

#include "tests/support/gpu.cuh"

/// Applies the same random operations to a `DeviceBuffer` and a vector.
inline void check_random_operations(unsigned seeds) {
  const Stream stream;
  for (unsigned seed = 0; seed < seeds; ++seed) {
    CAPTURE(seed);
    std::mt19937 random{seed};
    const auto size = [&]() -> std::size_t { return random() % (1U << random() % 13); };
    std::vector<int> model(size());
    DeviceBuffer<int> buffer(model.size());
    for (int step = 0; step < 40; ++step) {
      const std::size_t n = size();
      const auto fresh = iota(n, static_cast<int>(random() % 1000) + 1);
      switch (random() % 8) {
        case 0:
          buffer.assign(model = fresh, stream);
          break;
        case 1:
          buffer.reserve(n, stream);
          break;
        case 2:
          buffer.resize_for_overwrite(model.size() + n, stream);
          on(stream).then(Copy{fresh, buffer.view().subview(model.size(), n)}).synchronize();
          model.insert(model.end(), fresh.begin(), fresh.end());
          break;
        case 3:
          buffer = buffer.clone(stream);
          break;
        case 4:
          buffer.free(stream);
          model.clear();
          break;
        default:
          buffer.resize(n, stream);
          model.resize(n);
      }
      REQUIRE(buffer.capacity() >= buffer.size());
      REQUIRE(buffer.to_host(stream) == model);
    }
  }
}
