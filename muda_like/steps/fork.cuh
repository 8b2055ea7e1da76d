#pragma once
#include "muda_like/step/step_list.cuh"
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
    const Event start{where_};
    stream.record(start, where_);
    steps_.apply([&](auto&... steps) { (branch(steps, start, stream), ...); });
  }

 private:
  template <class Each>
  void branch(detail::StepVector<Each>& range, const Event& start, StreamView trunk) const {
    for (Each& step : range.steps) branch(step, start, trunk);
  }

  /// Enqueues `step` on a new stream that begins at `start`, and makes `trunk` wait for its end.
  void branch(auto& step, const Event& start, StreamView trunk) const {
    const Stream side = Stream::non_blocking({0}, where_);
    const Event end{where_};
    side.wait(start, 0, where_);
    try {
      step(side.view());
    } catch (...) {  // Join what was launched, or a capture of the trunk could never end.
      if (cudaEventRecord(end, side) == cudaSuccess) cudaStreamWaitEvent(trunk, end);
      cudaGetLastError();
      throw;
    }
    side.record(end, where_);
    trunk.wait(end, 0, where_);
  }

  detail::Steps<S...> steps_;
  detail::Where where_;
};

template <Step... S>
Fork(S&&...) -> Fork<detail::Stored<S>...>;
template <detail::StepRange R>
Fork(R&&) -> Fork<detail::StoredRange<R>>;

}  // namespace muda_like
