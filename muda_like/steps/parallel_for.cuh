#pragma once
#include "muda_like/engine/kernel_step.cuh"
#include "muda_like/team/teams.cuh"

namespace muda_like {
namespace detail {

/// The loop as a part.
template <class Range, class F>
struct LoopPart {
  static constexpr bool may_be_narrow = !Range::on_device;

  [[nodiscard]] std::int64_t width() const {
    detail::require_for_gpu(where, range, f);
    return range.most(where);
  }
  [[nodiscard]] __device__ __forceinline__ bool fits(unsigned threads) const {
    return detail::has_at_most<F>(threads, range, where);
  }
#pragma nv_exec_check_disable
  template <class Team>
  __host__ __device__ __forceinline__ auto run(Team& team) const {
    team.sync();
    team.note_step(&where);
    detail::with_items(range, f, where, [&](const auto& items, const auto& body) {
      team.share(items, body, where);
    });
  }

  Range range;
  F f;
  Where where;
};

}  // namespace detail

/// A step that calls `f(i)` for each `i < n`, in no particular order. For an `Extent` or a `Region`
/// it calls `f(x, y, ...)` for each point, and for `teams` it calls `f(team, i)`. `n` may also be a
/// count in device memory, and a kernel can launch the step too.
///
/// Running it throws if the host can see that the count is negative. If only the kernel can, or if
/// the body's index type cannot hold the count, nothing runs and the next `synchronize` throws.
template <class Range, detail::Body F, int most_registers = 0>
class [[nodiscard]] ParallelFor : public detail::KernelStep<ParallelFor<Range, F, most_registers>> {
 public:
#pragma nv_exec_check_disable
  template <detail::WorkCount N>
  [[nodiscard]] __host__
  __device__ ParallelFor(N&& n, detail::BodyArgument<F> f, detail::Where where = {})
      : detail::KernelStep<ParallelFor>{"ParallelFor", where},
        range_{detail::work_of(static_cast<N&&>(n))},
        f_{detail::body_of(f)} {}

  /// Returns a copy that has this many threads in a block instead of the automatic choice. `Fuse`
  /// has one block size for all its steps, so there it is only a hint. Running or fusing the copy
  /// throws unless the number is 1 to 1,024.
#pragma nv_exec_check_disable
  [[nodiscard]] __host__ __device__ ParallelFor block(std::integral auto threads) const {
    static_assert(!detail::is_teams<Range>, "the size of a team decides the size of its block");
    ParallelFor step = *this;
    step.threads_ = static_cast<std::int64_t>(threads);
    step.automatic_ = false;
    return step;
  }

  /// Returns a copy whose kernel is compiled for at most `n` registers a thread, and spills what
  /// does not fit. It is a hint, which `Fuse`, clang and builds with `-rdc=true` or `-G` do not
  /// follow.
#pragma nv_exec_check_disable
  template <int n>
    requires detail::RegisterLimit<n>
  [[nodiscard]] __host__ __device__ ParallelFor<Range, F, n> registers() const {
    return {*this, typename ParallelFor<Range, F, n>::SameBut{}};
  }

#pragma nv_exec_check_disable
  __host__ __device__ void operator()(StreamView stream) const {
    detail::Config config = this->config(1, threads_, stream);
    const std::int64_t n = range_.most(config.where);
    if ((!automatic_ && !detail::has_work(config)) || n == 0) return;
#ifndef __CUDA_ARCH__
    detail::require_for_gpu(config.where, range_, f_);
    const detail::DeviceScope scope{detail::StreamAccess::device(stream), config.where};
    config.device = scope.device();
#endif
    detail::launch_loop<most_registers>(config, range_, f_, n, threads_);
  }

  /// Returns the step's part for `Fuse` and `on_host`.
  [[nodiscard]] auto fused() const {
    if (!automatic_) detail::has_work(this->config(1, threads_, {}));
    return detail::part_for<Range>(detail::LoopPart<Range, F>{range_, f_, this->where_.as_run()});
  }

 private:
  template <class, detail::Body, int>
  friend class ParallelFor;
  struct SameBut {};

#pragma nv_exec_check_disable
  template <int other>
  __host__ __device__ ParallelFor(const ParallelFor<Range, F, other>& step, SameBut /*registers*/)
      : detail::KernelStep<ParallelFor>{step},
        range_{step.range_},
        f_{step.f_},
        threads_{step.threads_},
        automatic_{step.automatic_} {}

  Range range_;
  F f_;
  std::int64_t threads_ = 0;
  bool automatic_ = true;
};

template <detail::WorkCount N, detail::Body F>
ParallelFor(N&&, F, detail::Where = {}) -> ParallelFor<detail::WorkOf<N>, F>;

template <class Range, class F, int registers>
inline constexpr bool detail::runs_from_kernels<ParallelFor<Range, F, registers>> =
    !detail::is_teams<Range>;

}  // namespace muda_like
