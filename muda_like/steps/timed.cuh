// `Timed` has one GPU thread read the global timer before its steps and again after them. Events
// would be no use, since CUDA allows none in the body of a loop or in a kernel.
//
// Each run keeps its own starting time, and only adds to the timer. Runs that share a timer may
// therefore nest, or run side by side.
#pragma once
#include "muda_like/memory/timer.cuh"
#include "muda_like/steps/once.cuh"

namespace muda_like {
namespace detail {

/// Returns the time in nanoseconds. On a GPU it is the one on which all multiprocessors agree.
__host__ __device__ inline unsigned long long global_time() {
#ifdef __CUDA_ARCH__
  unsigned long long now = 0;
  asm volatile("mov.u64 %0, %%globaltimer;" : "=l"(now) : : "memory");
  return now;
#else
  const std::chrono::nanoseconds now = std::chrono::steady_clock::now().time_since_epoch();
  return static_cast<unsigned long long>(now.count());
#endif
}

/// Adds a run that began at `start` to the timer's totals for the calling side.
__host__ __device__ inline void add_run(TimerView timer, unsigned long long start) {
#ifdef __CUDA_ARCH__
  atomicAdd(&timer.on_device->nanoseconds, global_time() - start);
  atomicAdd(&timer.on_device->runs, 1);
#else
  timer.on_host->nanoseconds += global_time() - start;
  ++timer.on_host->runs;
#endif
}

struct StartClock {
  __device__ void operator()() const { *start = global_time(); }

  unsigned long long* start;
};

struct StopClock {
  __device__ void operator()() const { add_run(timer, *start); }

  TimerView timer;
  const unsigned long long* start;
};

/// `Inner` holds the parts of the timed steps.
template <class Inner>
struct TimedPart : Inner {
  static constexpr bool begins_with_leader = true;

#pragma nv_exec_check_disable
  template <class Team>
  __host__ __device__ __forceinline__ auto run(Team& team) const {
    team.sync_for_leader();
    const unsigned long long start = team.is_leader() ? global_time() : 0;
    team.state().leader_is_next = true;
    Inner::run(team);
    team.sync_for_leader();
    if (team.is_leader()) add_run(timer, start);
  }

  TimerView timer;
};

}  // namespace detail

/// A step that runs `steps` in order, and adds the time that they take to `timer`, without making
/// the host wait. On a stream that includes any time in which the GPU waits for the host to enqueue
/// them. It costs about two small steps, and throws what the steps throw.
template <class... S>
  requires(Step<S> && ...)
class [[nodiscard]] Timed : public detail::NamedStep<Timed<S...>> {
  using detail::NamedStep<Timed>::where_;

 public:
  [[nodiscard]] explicit Timed(Timer& timer, detail::StepArgument<S>... steps,
                               detail::Where where = {})
      : detail::NamedStep<Timed>{"Timed", where},
        timer_{totals_of(timer, where)},
        steps_{{std::move(steps.step)}...} {}

  void operator()(StreamView stream) const {
    const detail::EnqueueScope scope{stream, "Timed", where_};
    const detail::Scratch scratch{sizeof(unsigned long long), stream, where_};
    auto* const start = scratch.get<unsigned long long>();
    with_label(Once{detail::StartClock{start}}, this->label())(stream);
    steps_(stream);
    with_label(Once{detail::StopClock{timer_, start}}, this->label())(stream);
  }

  /// Returns the step's part for `Fuse` and `on_host`. Each of its steps needs `fused()`.
  [[nodiscard]] auto fused() const {
    return detail::Synchronized{detail::TimedPart{detail::parts_of(steps_), timer_}};
  }

 private:
  detail::TimerView timer_;
  detail::Steps<S...> steps_;
};

template <Step... S>
Timed(Timer&, S&&...) -> Timed<detail::Stored<S>...>;

}  // namespace muda_like
