#pragma once
#include "muda_like/engine/part.cuh"
#include "muda_like/stream/recording.hpp"

namespace muda_like {

/// A step that lets other steps run side by side: `Fork{a, b}`, or `Fork{range}` for a range of
/// steps whose length is known only at run time. Each starts after the work before the fork, and
/// later work waits for them all. If one throws, those that have started are still waited for.
///
/// On a stream each run creates a stream for each step. In a `Graph` the steps become parallel
/// branches, which cost nothing at replay.
template <class... S>
  requires(Step<S> && ...)
class [[nodiscard]] Fork {
 public:
  [[nodiscard]] explicit Fork(detail::StepArgument<S>... steps, detail::Where where = {})
      : steps_{{std::move(steps.step)}...}, where_{where} {}

  void operator()(StreamView stream) const {
    const detail::EnqueueScope scope{stream, "Fork", where_};
    Trunk trunk{stream, Event{where_}};
    // The branches of a library's recording take their priority from the stream that replays it.
    if (detail::recording() == nullptr) {
      detail::check(cudaStreamGetPriority(stream, &trunk.priority), "Fork", where_);
    }
    detail::check(cudaEventRecord(trunk.start, stream), "Fork", where_);
    steps_.apply([&](auto&... steps) { (branch(steps, trunk), ...); });
  }

  /// Returns the step's part for `on_host`, which runs the branches in order. It cannot be fused.
  [[nodiscard]] auto fused() const { return detail::host_only(detail::parts_of(steps_)); }

 private:
  /// The stream that forks, and the point at which it does.
  struct Trunk {
    StreamView stream;
    Event start;
    int priority = 0;
    bool has_joined = false;
  };

  template <class Each>
  void branch(detail::StepVector<Each>& range, Trunk& trunk) const {
    for (Each& step : range.steps) branch(step, trunk);
  }

  /// Enqueues `step` on a new stream that begins at the fork, and makes the trunk wait for its end.
  void branch(auto& step, Trunk& trunk) const {
    const Stream side = Stream::non_blocking(Stream::Priority{trunk.priority}, where_);
    const Event end{where_};
    detail::check(cudaStreamWaitEvent(side, trunk.start), "Fork", where_);
    try {
      step(side.view());
      detail::finish_if_synchronous(side, where_);
    } catch (...) {  // Join what was launched, or a capture of the trunk could never end.
      if (cudaEventRecord(end, side) == cudaSuccess) cudaStreamWaitEvent(trunk.stream, end);
      cudaGetLastError();
      throw;
    }
    detail::check(cudaEventRecord(end, side), "Fork", where_);
    // A branch follows all that the trunk did, so the trunk drops its own dependencies. Otherwise
    // each fork in a row would depend on the branches of all the forks before it.
    if (!std::exchange(trunk.has_joined, true) && trunk.stream.is_capturing(where_)) {
      constexpr auto follow =
          MUDA_LIKE_DETAIL_WITH_EDGE_DATA(cudaStreamUpdateCaptureDependencies, _v2);
      detail::check(follow(trunk.stream, nullptr, nullptr, 0, cudaStreamSetCaptureDependencies),
                    "Fork", where_);
    }
    detail::check(cudaStreamWaitEvent(trunk.stream, end), "Fork", where_);
  }

  detail::Steps<S...> steps_;
  detail::Where where_;
};

template <Step... S>
Fork(S&&...) -> Fork<detail::Stored<S>...>;
template <detail::StepRange R>
Fork(R&&) -> Fork<detail::StoredRange<R>>;

}  // namespace muda_like
