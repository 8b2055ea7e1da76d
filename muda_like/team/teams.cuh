// A count whose items each get a team, and the kernel that runs it.
//
// A team of more than 32 threads is a block. Smaller ones are packed into a block and synchronize
// by warp-level barriers with their own mask, so they never wait for each other. The block's
// dynamic shared memory is divided evenly among its teams.
#pragma once
#include "muda_like/loop/loop_kernels.cuh"
#include "muda_like/team/team.cuh"

namespace muda_like {
namespace detail {

template <int threads, class Range>
struct Teams {
  static_assert((threads >= 1 && threads <= 32 && (threads & (threads - 1)) == 0) ||
                    (threads > 32 && threads <= 1024 && threads % 32 == 0),
                "a team has a power of two up to 32 threads, or a multiple of 32 up to 1024");

  using Member =
      Team<std::conditional_t<(threads <= 32), LaneThreads<threads>, BlockThreads<threads>>>;
  static constexpr int largest_block = threads <= 32 ? 128 : threads;

  [[nodiscard]] std::int64_t most(const Where& where) const { return range.most(where); }

  Range range;
  std::int64_t shared_bytes;
};

template <class Range>
inline constexpr bool is_teams = false;
template <int threads, class Range>
inline constexpr bool is_teams<Teams<threads, Range>> = true;

/// Returns how many threads of a fused kernel `range` can use.
template <class Range>
std::int64_t fused_width(const Range& range, const Where& where) {
  static_assert(!is_teams<Range>, "this step cannot be fused: teams need a kernel of their own");
  return range.most(where);
}

/// What `ParallelFor` and the folds take: any other count, or the result of `teams`.
template <class N>
concept WorkCount = Count<N> || is_teams<std::remove_cvref_t<N>>;

#pragma nv_exec_check_disable
template <WorkCount N>
__host__ __device__ auto work_of(N&& n) {
  if constexpr (Count<N>) {
    return detail::count_of(detail::view_of(static_cast<N&&>(n)));
  } else {
    return n;
  }
}

template <WorkCount N>
using WorkOf = decltype(detail::work_of(std::declval<N>()));

/// Runs a body for its effects.
struct Discard {
  template <class Call>
  __device__ void operator()(const Call& call, bool /*is_leader*/, std::int64_t /*team*/,
                             bool /*is_first*/) const {
    call();
  }
};

/// The kernel's argument. `use(call, is_leader, team, is_first)` decides what becomes of the body's
/// result, where `team` numbers the teams and `is_first` is true for the first item of each.
template <class Work, class F, class Use>
struct TeamLoop {
  Work work;
  F f;
  Use use;
  Where where;
};

template <int threads, class Range, class F, class Use>
__global__ void MUDA_LIKE_DETAIL_LAUNCH_BOUNDS((Teams<threads, Range>::largest_block))
    run_teams(TeamLoop<Teams<threads, Range>, F, Use> loop) {
#ifdef __CUDA_ARCH__
  extern __shared__ uint4 shared_of_teams[];
  using Member = typename Teams<threads, Range>::Member;
  using Index = IndexAfter<F, Member>;
  if (!wait_for_previous(false)) return;
  note_step(loop.where);
  const std::int64_t n = detail::items_for<Takes<Index>>(loop.work.range, loop.where);
  const unsigned in_block = threads <= 32 ? threadIdx.x / threads : 0;
  const unsigned per_block = threads <= 32 ? blockDim.x / threads : 1;
  const std::int64_t number = std::int64_t{blockIdx.x} * per_block + in_block;
  Member team{{}};
  team.memory.bytes = static_cast<unsigned>(loop.work.shared_bytes);
  team.memory.start =
      reinterpret_cast<char*>(shared_of_teams + in_block * ((team.memory.bytes + 15) / 16));
#pragma unroll 1
  for (std::int64_t item = number; item < n; item += std::int64_t{gridDim.x} * per_block) {
    const auto index = static_cast<Index>(loop.work.range.first() + item);
    loop.use([&] { return detail::call_with_team(loop.f, team, index); }, team.is_leader(), number,
             item == number);
    if (!Range::on_device) break;  // A count that the host knows gets a team for each item.
    team.memory.used = 0;
    team.sync();
  }
#endif
}

/// Works out the launch of teams, and then makes it.
template <class F, class Use, int threads, class Range>
class TeamLaunch {
 public:
  /// `config` must have its device. This fills in its shape.
  TeamLaunch(Config& config, const Teams<threads, Range>& work, std::int64_t n)
      : config_{config}, work_{work} {
    const KernelProperties kernel =
        properties_of(run_teams<threads, Range, F, Use>, config.device, config.where);
    // This throws for a size that no team can have.
    opt_into_shared_memory(kernel, work.shared_bytes, config.where);
    const std::int64_t bytes = ceil_div(work.shared_bytes, 16) * 16;
    per_block_ = clamp(32 * 1024 / (bytes + 1), 1, work.largest_block / threads);
    config.block = per_block_ * threads;
    config.bytes = per_block_ * bytes;
    config.grid = ceil_div(n, per_block_);
    if (Range::on_device) {
      const int resident = blocks_per_sm(kernel.kernel, config.block.x,
                                         work.shared_bytes * per_block_, config.where);
      config.grid = min_of(config.grid.x, kernel.sms * clamp(resident, 1, 16));
    }
  }

  /// Returns the number of teams that will run.
  [[nodiscard]] std::int64_t teams() const { return config_.grid.x * per_block_; }

  void operator()(const F& f, const Use& use) const {
    detail::launch(config_, run_teams<threads, Range, F, Use>, {work_, f, use, config_.where});
  }

 private:
  Config& config_;
  Teams<threads, Range> work_;
  std::int64_t per_block_;
};

template <int threads, class Range, class F>
void launch_loop(Config& config, const Teams<threads, Range>& work, const F& f, std::int64_t n,
                 std::int64_t /*block*/) {
  TeamLaunch<F, Discard, threads, Range>{config, work, n}(f, {});
}

}  // namespace detail

/// Returns a count for `ParallelFor` or a fold, which then calls its body as `f(team, i)` in each
/// of `threads` threads for each `i < n`. `threads` is a power of two up to 32, or a multiple of 32
/// up to 1,024. `n` may be in device memory. Each team can take up to `shared_bytes` through
/// `team.shared`, and running the step throws if the GPU has less.
template <int threads, detail::LinearCount N, std::integral Bytes = int>
[[nodiscard]] auto teams(N&& n, Bytes shared_bytes = 0) {
  return detail::Teams<threads, detail::CountOf<N>>{detail::work_of(std::forward<N>(n)),
                                                    static_cast<std::int64_t>(shared_bytes)};
}

}  // namespace muda_like
