// Groups items by their bins with a counting sort that is reproducible, on either side.
//
// Atomics count the items of each bin and give each a rank there, and a prefix sum of the counts
// gives the starts. That puts the items in their bins in an order that varies from run to run. So
// each item then finds its true place by counting the smaller items of its bin. In a crowded bin
// that would take too long. There it only sorts a chunk of the bin, and a team then merges the
// chunks.
//
// A `Job` says what is sorted. `job.bin(i)` is called once for each item, and gives a valid bin or
// -1. `job.put(k, i)` is called once for each item that has a bin, with its place.
#pragma once
#include "muda_like/algorithms/scan.cuh"
#include "muda_like/particles/lane_runs.cuh"
#include "muda_like/particles/with_scratch.cuh"
#include "muda_like/steps/sequence.cuh"

namespace muda_like::detail {

/// Returns true if the body `F` can take the index `i`, and otherwise reports that it cannot.
template <class F>
__host__ __device__ bool can_take(int i, const Where& where) {
  if (i <= largest<IndexOf<F>>) return true;
  report_count<IndexOf<F>>(i + 1, where);
  return false;
}

/// Calls a body on either side, for an index that it can take.
template <class F>
__host__ __device__ auto call_for_item(const F& f, int i) {
#ifdef __CUDA_ARCH__
  return detail::call_body(f, static_cast<IndexOf<F>>(i));
#else
  return HostThreads::call(f, static_cast<IndexOf<F>>(i));
#endif
}

/// The most items of a bin that is not crowded, and the threads of a team that sorts one which is.
inline constexpr int sort_chunk = 512;

template <class Range, class Job>
struct CountingSort {
  struct alignas(8) Placed {
    int item, bin;
  };

  CountingSort(const Prefix<Range>& count, View<int> first_of_bins, const Job& given,
               Carver& scratch, const Where& where)
      : items{count},
        job{given},
        starts{first_of_bins.data()},
        bins{static_cast<int>(first_of_bins.size() - 1)},
        most{min_of(count.most(where), count.size)},
        most_crowded{most / (sort_chunk + 1)},
        bin_of{scratch.take<int>(most)},
        spare{scratch.take<int>(most)},
        placed{scratch.take<Placed>(most)},
        crowded{scratch.take<int>(most_crowded + 1)} {}

  Prefix<Range> items;
  Job job;
  int* starts;
  int bins;
  std::int64_t most, most_crowded;  ///< The upper bounds on the items and on the crowded bins.
  int* bin_of;
  int* spare;  ///< It holds the ranks, and later the sorted chunks.
  Placed* placed;
  int* crowded;  ///< The number of crowded bins, and then those bins.
};

template <class Sort>
struct ClearBins : Sort {
  __host__ __device__ void operator()(int bin) const {
    this->starts[bin] = 0;
    if (bin == 0) this->crowded[0] = 0;
  }
};

template <class Sort>
struct CountItems : Sort {
  __host__ __device__ void operator()(int i) const {
    const int bin = this->bin_of[i] = this->job.bin(i);
    if (bin < 0) return;
#ifdef __CUDA_ARCH__
    this->spare[i] = LaneRuns{this->starts + bin}.count(this->starts[bin]);
#else
    this->spare[i] = detail::fetch_add(this->starts[bin], 1);
#endif
  }
};

template <class Sort>
struct PlaceItems : Sort {
  __host__ __device__ void operator()(int i) const {
    const int bin = this->bin_of[i];
    const int rank = bin >= 0 ? this->spare[i] : 0;
    if (bin >= 0) this->placed[this->starts[bin] + rank] = {i, bin};
    if (rank == sort_chunk) this->crowded[1 + detail::fetch_add(this->crowded[0], 1)] = bin;
  }
};

template <class Sort>
struct OrderChunks : Sort {
  __host__ __device__ void operator()(int k) const {
    if (k >= this->starts[this->bins]) return;
    const auto [item, bin] = this->placed[k];
    const int begin = this->starts[bin];
    const int end = this->starts[bin + 1];
    const int first = k - (k - begin) % sort_chunk;
    int place = first;
    for (int m = 0; m < min_of(end - first, sort_chunk); ++m)
      place += this->placed[first + m].item < item ? 1 : 0;
    if (end - begin <= sort_chunk) return this->job.put(place, item);
    this->spare[place] = item;
  }
};

/// Returns how many of `n` ascending numbers are below `value`.
__host__ __device__ inline int count_below(const int* sorted, int n, int value) {
  int low = 0;
  while (low < n) {
    const int middle = low + (n - low) / 2;
    sorted[middle] < value ? low = middle + 1 : n = middle;
  }
  return low;
}

template <class Sort>
struct MergeChunks : Sort {
  __host__ __device__ void operator()(auto& team, int number) const {
    const int bin = this->crowded[1 + number];
    const int begin = this->starts[bin];
    const int size = this->starts[bin + 1] - begin;
    // A bin that has a good part of all the items is quicker to pick out of them, in their order.
    if (const std::int64_t n = this->items.load(); size > n / 16) {
      team.exclusive_sum(
          n, [&](int i) { return this->bin_of[i] == bin ? 1 : 0; },
          [&](int i, int before) {
            if (this->bin_of[i] == bin) this->job.put(begin + before, i);
          });
      return;
    }
    int* from = this->spare + begin;
    int* to = reinterpret_cast<int*>(this->placed + begin);
    for (int run = sort_chunk; run < size; run *= 2) {
      team.for_each(size, [&](int k) {
        const int own = k / run * run;
        const int other = own ^ run;
        const auto length = static_cast<int>(clamp(size - other, 0, run));
        to[(own & ~run) + k - own + (length > 0 ? count_below(from + other, length, from[k]) : 0)] =
            from[k];
      });
      int* const merged = to;
      to = from;
      from = merged;
    }
    team.for_each(size, [&](int k) { this->job.put(begin + k, from[k]); });
  }
};

template <class Range, class Job>
auto steps_of(const CountingSort<Range, Job>& sort, const StepLabel& label) {
  using Sort = CountingSort<Range, Job>;
  const View starts{sort.starts, sort.bins + std::int64_t{1}};
  const Teams<sort_chunk, DeviceCount<int>> crowded{
      {{}, View<const int, 0>{sort.crowded}, sort.most_crowded}, 0};
  return Sequence{with_label(ParallelFor{starts.size(), ClearBins<Sort>{sort}}, label),
                  with_label(ParallelFor{sort.items, CountItems<Sort>{sort}}, label),
                  with_label(ExclusiveSum{starts, starts}, label),
                  with_label(ParallelFor{sort.items, PlaceItems<Sort>{sort}}, label),
                  with_label(ParallelFor{sort.items, OrderChunks<Sort>{sort}}, label),
                  with_label(ParallelFor{crowded, MergeChunks<Sort>{sort}}, label)};
}

}  // namespace muda_like::detail
