#pragma once
#include <algorithm>
#include <numeric>
#include <thread>

#include "muda_like/muda_like.cuh"
#include "tests/support/testing.hpp"

using namespace muda_like;

namespace testing {

__device__ inline void spin_for(int microseconds) {
  for (int i = 0; i < microseconds / 10; ++i) {
    const long long start = clock64();
    for (int spin = 0; spin < 20'000 && clock64() - start < 20'000; ++spin) {
    }
  }
}

inline std::vector<int> sizes(std::vector<int> all) {
  for (int& n : all) n = scaled(n);
  all.erase(std::unique(all.begin(), all.end()), all.end());
  return all;
}

/// Keeps a stream busy for about that long.
struct Pause {
  __device__ void operator()() const { spin_for(1000 * milliseconds); }
  int milliseconds;
};

struct Add {
  __device__ void operator()() const { atomicAdd(to.data(), amount); }
  View<int, 0> to;
  int amount = 1;
};

/// Appends a decimal digit, which shows the order of steps.
struct Digit {
  __host__ __device__ void operator()() const { *to = *to * 10 + digit; }
  View<int, 0> to;
  int digit;
};

struct Below {
  __host__ __device__ bool operator()() const { return *value < limit; }
  View<const int, 0> value;
  int limit;
};

template <class T = int>
std::vector<T> iota(std::size_t n, T first = 0) {
  std::vector<T> values(n);
  std::iota(values.begin(), values.end(), first);
  return values;
}

template <class T>
bool all_are(const std::vector<T>& values, std::type_identity_t<T> value) {
  return std::all_of(values.begin(), values.end(), [&](T v) { return v == value; });
}

template <class Work>
void on_threads(int count, const Work& work) {
  std::vector<std::jthread> threads;
  threads.reserve(static_cast<std::size_t>(count));
  for (int t = 0; t < count; ++t) threads.emplace_back([&work, t] { CHECK_NOTHROW(work(t)); });
}

}  // namespace testing

using namespace testing;
