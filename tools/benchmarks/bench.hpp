#pragma once
#include <algorithm>
#include <array>
#include <chrono>
#include <stdexcept>
#include <string>
#include <vector>

#include "muda_like/stream/stream.hpp"

namespace bench {

struct Target {
  enum Kind : std::uint8_t { none, at_most, at_least };

  Kind kind = none;
  double bound = 0;
  double aim = 0;
};

constexpr Target at_most(double bound, double aim = 0) { return {Target::at_most, bound, aim}; }
constexpr Target at_least(double bound, double aim = 0) { return {Target::at_least, bound, aim}; }

struct Pair {
  double library, baseline;

  [[nodiscard]] Pair per(double count) const { return {library / count, baseline / count}; }
};

/// Adds a row whose ratio is the library's figure over the baseline's.
void report(const std::string& name, const char* unit, Pair figures, Target target = {});
/// Adds a row of times whose ratio is the baseline's over the library's.
void report_speedup(const std::string& name, const char* unit, Pair times, Target target = {});

inline void check(cudaError_t status) { muda_like::detail::check(status, "a baseline", {}); }

/// No figure is reported for work that came out wrong.
inline void verify(bool right, const std::string& what) {
  if (!right) throw std::runtime_error{"wrong result: " + what};
}

template <class Work>
double time_us(const Work& work) {
  const auto start = std::chrono::steady_clock::now();
  work();
  return std::chrono::duration<double, std::micro>(std::chrono::steady_clock::now() - start)
      .count();
}

/// The median of each sampler. They take turns, after two rounds of warming up.
template <class... Sample>
std::array<double, sizeof...(Sample)> medians(int runs, const Sample&... sample) {
  std::array<std::vector<double>, sizeof...(Sample)> all;
  for (int run = 0; run < runs + 2; ++run) {
    std::size_t i = 0;
    (all[i++].push_back(sample()), ...);
  }
  std::array<double, sizeof...(Sample)> result{};
  for (std::size_t i = 0; i < all.size(); ++i) {
    std::sort(all[i].begin() + 2, all[i].end());
    result[i] = all[i][2 + static_cast<std::size_t>(runs) / 2];
  }
  return result;
}

/// Samples the wall time of one `enqueue`, over `batch` of them and until the stream is idle.
template <class Enqueue>
auto wall(muda_like::StreamView stream, Enqueue enqueue, int batch = 1) {
  return [=] {
    const double us = time_us([&] {
      for (int i = 0; i < batch; ++i) enqueue();
      stream.synchronize();
    });
    check(cudaGetLastError());
    return us / batch;
  };
}

template <class Library, class Baseline>
Pair compare(int runs, const Library& library, const Baseline& baseline) {
  const auto [first, second] = medians(runs, library, baseline);
  return {first, second};
}

void algorithms();
void build_time();
void chains();
void device_launches();
void launches();
void loops();
void physics();
void soak();
void solver();

}  // namespace bench
