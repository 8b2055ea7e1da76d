// Compares one way to do a job with the best of many others.
#pragma once
#include <map>

#include "tools/benchmarks/plain.cuh"

namespace bench {

using Ways = std::vector<AnyStep>;

/// How to tell that a way has done a job: after `reset` and one run of it, `result` gives the same
/// number as for every other way, to within a relative `tolerance`.
struct Job {
  std::string name;
  AnyStep reset;
  std::function<double()> result;
  double tolerance = 1e-6;
};

template <class T>
struct Weighed {
  __device__ double operator()(std::int64_t i) const {
    return values(i) * static_cast<double>(1 + i % 251);
  }
  View<const T> values;
};

/// Returns a job whose result is all of `out`. Every element starts as `first`, which should be far
/// from any that a way writes.
template <class T>
Job writing(StreamView stream, const std::string& name, View<T> out, double first = -1e6) {
  return {name, Fill{out, static_cast<T>(first)}, [=] {
            DeviceVar<double> sum;
            return sum.get(on(stream).then(Sum{out.size(), Weighed<T>{out}, sum}).stream());
          }};
}

/// Returns a job whose result is one number.
template <class T>
Job giving(StreamView stream, const std::string& name, DeviceVar<T>& out) {
  return {name, Fill{out, 0}, [stream, &out] { return static_cast<double>(out.get(stream)); },
          sizeof(T) == 4 ? 1e-3 : 1e-9};
}

/// Returns the microseconds of one run of each of `ours`, beside those of the best of `theirs`.
/// Each runs many times in a graph. The three best of `theirs` are timed afresh, in turns with
/// `ours`, so that luck in the search does not count.
inline std::vector<Pair> race(StreamView stream, const Job& job, const Ways& ours, Ways theirs) {
  const auto sampler = [stream](const AnyStep& way, int passes) -> Sampler {
    static const Event start = Event::timed();
    static const Event end = Event::timed();
    const Executable graph = capture(stream, [&] {
      for (int pass = 0; pass < passes; ++pass) way(stream);
    });
    return [=, run = replay(stream, graph)] {
      run();  // This one keeps the GPU busy while the host launches the next.
      stream.record(start), run(), stream.record(end);
      return 1e3 * elapsed(start, end).count() / passes;
    };
  };
  on(stream).then(job.reset);
  const int passes = std::clamp(static_cast<int>(300 / sampler(ours[0], 2)()), 2, 100);
  std::multimap<double, AnyStep> ranked;
  for (AnyStep& way : theirs) ranked.emplace(sampler(way, 1 + passes / 3)(), std::move(way));
  Ways finalists = ours;
  for (const auto& [us, way] : ranked) {
    if (finalists.size() < ours.size() + 3) finalists.push_back(way);
  }
  const auto result_of = [&](const AnyStep& way) {
    on(stream).then(job.reset, way);
    return job.result();
  };
  const double expected = result_of(finalists.back());
  std::vector<Sampler> samplers;
  samplers.reserve(finalists.size());
  for (const AnyStep& way : finalists) {
    verify(std::abs(result_of(way) / expected - 1) <= job.tolerance, job.name);
    samplers.push_back(sampler(way, passes));
  }
  const std::vector<double> us = medians(5, samplers);
  const double best = *std::min_element(us.begin() + std::ssize(ours), us.end());
  std::vector<Pair> pairs(ours.size());
  for (std::size_t i = 0; i < ours.size(); ++i) pairs[i] = {us[i], best};
  return pairs;
}

/// Reports the geometric mean of some figures, and the worst of them with its label.
inline void report_spread(const std::string& name, const std::map<std::string, Pair>& figures,
                          Target of_mean, Target of_worst) {
  std::vector<Pair> all;
  all.reserve(figures.size());
  for (const auto& [label, pair] : figures) all.push_back(pair);
  report(name + ", geometric mean", "us", geometric_mean(all), of_mean);
  const auto& [label, worst] = *std::ranges::max_element(
      figures, {}, [](const auto& row) { return row.second.library / row.second.baseline; });
  report(name + ", the worst: " + label, "us", worst, of_worst);
}

template <class T>
struct Noise {
  __device__ void operator()(unsigned i) const {
    values(i) = 1 + static_cast<T>(i * 2654435761U >> 28) / 64;
  }
  View<T> values;
};

/// Returns numbers a little over 1, of which a few thousand add up exactly in any order.
template <class T>
DeviceBuffer<T> noise(StreamView stream, std::int64_t n) {
  DeviceBuffer<T> values(n);
  on(stream).then(ParallelFor{n, Noise<T>{values}}).synchronize();
  return values;
}

}  // namespace bench
