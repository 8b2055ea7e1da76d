// How CUB, which takes its length from the host, runs on a count that only the device knows.
//
// The call is recorded once for each of a series of lengths, its size classes, as the bodies of a
// conditional node of the switch type. One thread reads the count and picks the shortest class that
// covers it. The invariant that each algorithm keeps is that the elements between the count and the
// length of the class do not affect its result.
#pragma once
#include "muda_like/engine/graph/conditional.cuh"
#include "muda_like/loop/count.cuh"
#include "muda_like/steps/once.cuh"

namespace muda_like::detail {

/// Says that a call is to work on all of its length.
struct WholeLength {
  [[nodiscard]] __host__ __device__ static bool covers(std::int64_t /*i*/) { return true; }
  [[nodiscard]] __host__ __device__ static std::int64_t of(std::int64_t length) { return length; }
};

/// Says that only this many of a call's elements count.
struct CheckedCount {
  [[nodiscard]] __host__ __device__ bool covers(std::int64_t i) const { return i < *n; }
  [[nodiscard]] __host__ __device__ std::int64_t of(std::int64_t /*length*/) const { return *n; }

  const std::int64_t* n;
};

/// Returns the length of the next class down, or 0 if there is none. Short calls are bound by
/// latency, so their classes can be far apart.
__host__ __device__ constexpr std::int64_t shorter_class(std::int64_t length) {
  return length > 1 << 19 ? length - length / 5 : length > 1 << 12 ? length / 4 : 0;
}

/// Checks the count, leaves a copy in `checked`, and picks the class. With no elements it picks
/// none, and calls `when_empty` instead.
template <class Range, class WhenEmpty>
struct PickClass {
  __device__ void operator()() const {
    std::int64_t n = count.load();
    if (!count.template accepts<Takes<std::int64_t>>(n, where)) n = 0;
    *checked = n;
    unsigned picked = 0;
    for (std::int64_t length = shorter_class(longest); picked + 1 < classes && n <= length;
         length = shorter_class(length))
      ++picked;
    cudaGraphSetConditional(handle, n == 0 ? classes : picked);
    if (n == 0) when_empty();
  }

  Prefix<Range> count;
  std::int64_t longest;
  unsigned classes;
  std::int64_t* checked;
  cudaGraphConditionalHandle handle;
  WhenEmpty when_empty;
  Where where;
};

/// Enqueues `call` for a count in device memory (see algorithm.cuh for what a call offers). The
/// stream's device must be current.
template <class Call, class Range>
void run_by_class(const Call& call, const Prefix<Range>& count, StreamView stream, Where where) {
  // Outside a graph each run has to record its classes, and more than one would not repay that.
  std::vector<std::int64_t> lengths{min_of(count.size, count.range.most(where))};
  while (stream.is_capturing(where) && shorter_class(lengths.back()) != 0)
    lengths.push_back(shorter_class(lengths.back()));

  cudaGetLastError();  // CUB would return an older error as its own.
  std::size_t most_bytes = 0;
  for (const std::int64_t length : lengths) {
    std::size_t bytes = 0;
    check(call(nullptr, bytes, stream, length, CheckedCount{}), "CUB", where);
    most_bytes = std::max(most_bytes, bytes);
  }
  const Scratch scratch{memory_alignment + most_bytes, stream, where};
  auto* const checked = scratch.get<std::int64_t>();

  const auto add = [&](StreamView recorded) {
    const auto classes = static_cast<unsigned>(lengths.size());
    Conditional choice{recorded, where};
    using Pick = PickClass<Range, decltype(call.when_empty())>;
    Once{Pick{count, lengths[0], classes, checked, choice.handle(), call.when_empty(), where},
         where}(recorded);
    choice.add(cudaGraphCondTypeSwitch, classes);
    for (int index = 0; const std::int64_t length : lengths) {
      choice.fill(index++, format("up to %lld elements", length).c_str(), [&](StreamView body) {
        std::size_t bytes = most_bytes;
        check(call(scratch.get<char>() + memory_alignment, bytes, body, length,
                   CheckedCount{checked}),
              "CUB", where);
      });
    }
  };
  detail::in_a_graph(stream, "a CUB step", add, where);
}

}  // namespace muda_like::detail
