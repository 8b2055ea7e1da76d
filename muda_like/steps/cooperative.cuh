#pragma once
#include "muda_like/engine/fuse/launch.cuh"
#include "muda_like/engine/kernel_step.cuh"

namespace muda_like {
namespace detail {

/// Runs the user's function as a user's part would run, but under the step's own name.
template <class F>
struct CooperativePart {
  [[nodiscard]] std::int64_t width() const { return threads; }
  template <class Team>
  __host__ __device__ __forceinline__ void run(Team& team) const {
    team.note_step(&where);
    team.call_with_team(f);
  }

  F f;
  std::int64_t threads;
  Where where;
};

/// A team function keeps its scalars in registers.
template <class F>
inline constexpr int least_blocks<UserPart<CooperativePart<F>>> = 1;

}  // namespace detail

/// A step that calls `f(team)` in every thread of one team, which is as wide as `width` items can
/// use: a block, a cluster or the whole GPU. `width` is any count that `ParallelFor` takes, and a
/// negative one throws. The team has no shared memory, and the rules of `Fuse` apply to `f`.
template <detail::Body F>
class [[nodiscard]] Cooperative : public detail::KernelStep<Cooperative<F>> {
 public:
  template <detail::Count N>
  [[nodiscard]] Cooperative(N&& width, detail::BodyArgument<F> f, detail::Where where = {})
      : detail::KernelStep<Cooperative>{"Cooperative", where, "Cooperative"},
        f_{detail::body_of(f)},
        width_{detail::count_of(detail::view_of(std::forward<N>(width))).most(this->where_)} {}

  void operator()(StreamView stream) const {
    detail::launch_fused(detail::part_of(*this), stream, this->name_, this->where_.as_run());
  }

  /// Returns the step's part for `Fuse` and `on_host`.
  [[nodiscard]] detail::CooperativePart<F> fused() const {
    return {f_, width_, this->where_.as_run()};
  }

 private:
  F f_;
  std::int64_t width_;
};

template <detail::Count N, detail::Body F>
Cooperative(N&&, F, detail::Where = {}) -> Cooperative<F>;

}  // namespace muda_like
