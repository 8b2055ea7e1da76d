// `Recurse` works through a list level by level, in one kernel.
//
// A level is all the items that the level before it pushed. There is a barrier between levels, so a
// call sees everything that its parent wrote. A level that one block is wide enough for is left to
// block 0 alone, whose barrier is ten times cheaper, while the other blocks wait to be released.
#pragma once
#include "muda_like/engine/fuse/launch.cuh"
#include "muda_like/engine/kernel_step.cuh"

namespace muda_like {
namespace detail {

template <class F>
struct RecursePart {
  struct Level {
    std::int64_t first, past;
  };

  /// Past one block, it asks for enough threads to get the largest blocks.
  [[nodiscard]] std::int64_t width() const {
    detail::require_for_gpu(where, counts);
    return capacity <= fused_threads ? capacity
                                     : clamp(capacity, portable_cluster * fused_threads, INT64_MAX);
  }

  __device__ __forceinline__ void run(GpuTeam auto& team) const {
    const bool leads = blockIdx.x == 0;
    auto* const announced = reinterpret_cast<Level*>(team.state().spare_memory().data());
    team.sync_for_leader();
    if (leads) __syncthreads();  // The leader may have worked alone since the last barrier.
    note_step(where);
    for (Level level{0, 0};;) {
      if (leads) {
        level = {level.past, end_of_level(level.past)};
        __syncthreads();  // Nothing is pushed until every thread has read the size.
      }
      const std::int64_t items = level.past - level.first;
      const bool is_for_all = !leads || items == 0 || (items > blockDim.x && gridDim.x > 1);
      if (is_for_all) {
        if (team.is_leader() && gridDim.x > 1) *announced = level;
        if (!team.state().release(team.is_leader() && items != 0)) return;
        if (!leads) level = *announced;
        team.sync();
      }
#pragma unroll 1
      for (std::int64_t i = level.first + team.rank(); i < level.past; i += team.size()) {
        detail::call_body(f, static_cast<IndexOf<F>>(i));
      }
      is_for_all ? team.sync_for_leader() : __syncthreads();
    }
  }

  auto run(HostTeam auto& team) const {
    team.note_step(&where);
    reachable_data(counts);
    for (Level level{0, end_of_level(0)}; level.first < level.past;
         level = {level.past, end_of_level(level.past)}) {
      const Box items{Region{{level.first, level.past}}};
      HostThreads::share(team.state(), items, items.load(), f);
    }
  }

  /// Returns the list's size. If the work cannot go on, it reports why and returns `done` instead.
  [[nodiscard]] __host__ __device__ std::int64_t end_of_level(std::int64_t done) const {
    if (counts.data() == nullptr) return 0;
    const volatile AppendCounts& now = *counts.data();
    const std::int64_t size = min_of(static_cast<std::int64_t>(now.size), capacity);
    const auto lost = static_cast<std::int64_t>(now.overflow);
    if (lost == 0) return FromZero::accepts<F>(size, where) ? size : done;
    if (is_first_thread()) {
      report_bad_count(
          where, {"the list overflowed: it has room for %lld items, and at least %lld were wanted",
                  capacity, size + lost});
    }
    return done;
  }

  F f;
  View<const AppendCounts, 0> counts;
  std::int64_t capacity;
  Where where;
};

}  // namespace detail

/// A step that calls `f(i)` once for each position `i` of a list, including those that `f` itself
/// pushes, until none is left. `f(i)` sees all that the call which pushed item `i` wrote. The rules
/// of `Fuse` apply to `f`. If a push since the list was last cleared has not fitted, the step stops
/// and the next `synchronize` throws.
template <detail::Body F>
class [[nodiscard]] Recurse : public detail::KernelStep<Recurse<F>> {
 public:
  /// `list` is an `AppendList` or its view.
  template <detail::AppendTarget List>
  [[nodiscard]] Recurse(List&& list, detail::BodyArgument<F> f, detail::Where where = {})
      : detail::KernelStep<Recurse>{"Recurse", where, "Recurse"},
        f_{detail::body_of(f)},
        counts_{counts_of(detail::view_of(list))},
        capacity_{detail::view_of(std::forward<List>(list)).capacity()} {}

  void operator()(StreamView stream) const {
    detail::launch_fused(detail::parts_of(*this), stream, this->name_, this->where_.as_run());
  }

  /// Returns the step's part for `Fuse` and `on_host`.
  [[nodiscard]] auto fused() const {
    return detail::Synchronized{
        detail::RecursePart<F>{f_, counts_, capacity_, this->where_.as_run()}};
  }

 private:
  F f_;
  View<const AppendCounts, 0> counts_;
  std::int64_t capacity_;
};

template <detail::AppendTarget List, detail::Body F>
Recurse(List&&, F, detail::Where = {}) -> Recurse<F>;

}  // namespace muda_like
