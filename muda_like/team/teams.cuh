// A count whose items each get a team, and the kernel that runs it.
//
// A team of more than 32 threads is a block. Smaller ones are packed into a block and synchronize
// by warp-level barriers with their own mask, so they never wait for each other. The block's
// dynamic shared memory is divided evenly among its teams.
#pragma once
#include "muda_like/loop/loop_kernels.cuh"
#include "muda_like/team/host_threads.cuh"

namespace muda_like {
namespace detail {

template <int threads, class Range>
struct Teams {
  static_assert((threads >= 1 && threads <= 32 && (threads & (threads - 1)) == 0) ||
                    (threads > 32 && threads <= 1024 && threads % 32 == 0),
                "a team has a power of two up to 32 threads, or a multiple of 32 up to 1024");

  using Threads = std::conditional_t<(threads <= 32), LaneThreads<threads>, BlockThreads<threads>>;
  static constexpr bool on_device = Range::on_device;
  static constexpr int largest_block = threads <= 32 ? 128 : threads;

  [[nodiscard]] std::int64_t most(const Where& where) const { return range.most(where); }
  void require_gpu_memory(const Where& site) const { detail::require_for_gpu(site, range); }

  Range range;
  std::int64_t shared_bytes;
};

template <class Range>
inline constexpr bool is_teams = false;
template <int threads, class Range>
inline constexpr bool is_teams<Teams<threads, Range>> = true;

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

/// The body `f` of a team, as a body that takes only its indices.
template <class F, class Threads>
struct WithTeam : PassesIndicesOn {
  template <int position, int rank>
  using Index = IndexAfter<F, Team<Threads>, position, rank>;

  template <class... I>
  __host__ __device__ __forceinline__ auto operator()(I... indices) const {
    team.state().used_bytes = 0;
    return team.call_with_team(f, indices...);
  }

  const F& f;
  Team<Threads> team;
};

/// Calls `use` with the items of a part and its body, which for most counts are what it is given.
template <class Range, class F, class Use>
__host__ __device__ __forceinline__ auto with_items(const Range& range, const F& f,
                                                    const Where& /*where*/, const Use& use) {
  use(range, f);
}

/// The body `f` of teams on the host, where each worker has a team of one thread.
template <class F>
struct HostTeams : PassesIndicesOn, NeedsTeam {
  template <int position, int rank>
  using Index = IndexAfter<F, Team<HostThreads>, position, rank>;

  template <class Use>
  auto with_team(const Use& use) const {
    std::vector<uint4> shared(static_cast<std::size_t>(ceil_div(shared_bytes, 16)));
    TeamState<HostThreads> state{{}, reinterpret_cast<char*>(shared.data()), shared_bytes};
    use(WithTeam<F, HostThreads>{{}, f, Team{state}});
  }

  const F& f;
  unsigned shared_bytes;
};

/// Only the host can run teams as a part.
template <int threads, class Range, class F, class Use>
auto with_items(const Teams<threads, Range>& work, const F& f, const Where& where, const Use& use) {
  if (work.shared_bytes < 0 || work.shared_bytes > INT32_MAX) {
    raise(where,
          format("%lld bytes of shared memory is outside 0 to 2147483647", work.shared_bytes));
  }
  use(work.range, HostTeams<F>{{}, {}, f, static_cast<unsigned>(work.shared_bytes)});
}

/// Runs a body for its effects.
struct Discard {
  template <class Call>
  __device__ void operator()(const Call& call, bool /*is_leader*/, std::int64_t /*team*/,
                             bool /*is_first*/) const {
    call();
  }

  static constexpr bool* has_failed = nullptr;
};

/// The kernel. `use(call, is_leader, team, is_first)` decides what becomes of the body's result,
/// where `team` numbers the teams and `is_first` is true for the first item of each.
template <int threads, class Range, class F, class Use>
struct TeamLoop {
  static constexpr int largest_block = Teams<threads, Range>::largest_block;

  MUDA_LIKE_DETAIL_WORK void operator()() const {
    extern __shared__ uint4 shared_of_teams[];
    using Threads = typename Teams<threads, Range>::Threads;
    if (!wait_for_previous(false)) return;
    note_step(where);
    const unsigned in_block = threads <= 32 ? threadIdx.x / threads : 0;
    const unsigned per_block = threads <= 32 ? blockDim.x / threads : 1;
    const auto bytes = static_cast<unsigned>(work.shared_bytes);
    TeamState<Threads> state{
        {},
        reinterpret_cast<char*>(shared_of_teams + in_block * ((bytes + 15) / 16)),
        bytes,
        0,
        use.has_failed};
    const Team team{state};
    const WithTeam<F, Threads> body{{}, f, team};
    const auto& numbered = detail::by_number(work.range, body);
    using Index = IndexOf<std::remove_cvref_t<decltype(numbered)>>;
    using Counter = CounterFor<Index>;
    const auto n = static_cast<Counter>(
        team.template items<WithTeam<F, Threads>>(work.range, where, is_first_thread()));
    const unsigned number = blockIdx.x * per_block + in_block;
#pragma unroll 1
    for (Counter item = number; item < n; team.sync()) {
      use([&] { return numbered(static_cast<Index>(item)); }, team.is_leader(), number,
          item == number);
      item += gridDim.x * per_block;
      if (item >= n) break;
    }
  }

  Teams<threads, Range> work;
  F f;
  Use use;
  Where where;
};

/// Works out the launch of teams, and then makes it.
template <int registers, class F, class Use, int threads, class Range>
class TeamLaunch {
 public:
  static auto entry() { return entry_of<registers, TeamLoop<threads, Range, F, Use>>(); }

  /// `config` must have its device. This fills in its shape.
  TeamLaunch(Config& config, const Teams<threads, Range>& work, std::int64_t n)
      : config_{config}, work_{work} {
    const KernelProperties kernel = properties_of(entry(), config.device, config.where);
    // This throws for a size that no team can have.
    opt_into_shared_memory(kernel, work.shared_bytes, config.where);
    const std::int64_t bytes = ceil_div(work.shared_bytes, 16) * 16;
    per_block_ = clamp(32 * 1024 / (bytes + 1), 1, work.largest_block / threads);
    config.block = per_block_ * threads;
    config.bytes = per_block_ * bytes;
    config.grid = ceil_div(min_of(n, tuning::loop_blocks), per_block_);
    if (Range::on_device) {
      const int resident = blocks_per_sm(kernel.kernel, config.block.x,
                                         work.shared_bytes * per_block_, config.where);
      config.grid = min_of(config.grid.x, kernel.sms * clamp(resident, 1, 16));
    }
  }

  /// Returns the number of teams that will run.
  [[nodiscard]] std::int64_t teams() const { return config_.grid.x * per_block_; }

  void operator()(const F& f, const Use& use) const {
    detail::launch(config_, entry(), {work_, f, use, config_.where});
  }

 private:
  Config& config_;
  Teams<threads, Range> work_;
  std::int64_t per_block_;
};

template <int registers, int threads, class Range, class F>
void launch_loop(Config& config, const Teams<threads, Range>& work, const F& f, std::int64_t n,
                 std::int64_t /*block*/) {
  TeamLaunch<registers, F, Discard, threads, Range>{config, work, n}(f, {});
}

}  // namespace detail

/// Returns a count for `ParallelFor` or a fold, which then calls its body as `f(team, i)` in each
/// of `threads` threads for each `i < n`, or as `f(team, x, y, ...)` for each point of a box.
/// `threads` is a power of two up to 32, or a multiple of 32 up to 1,024. `n` may be in device
/// memory. Each team can take up to `shared_bytes` through `team.shared`, and running the step
/// throws if the GPU has less.
template <int threads, detail::Count N, std::integral Bytes = int>
[[nodiscard]] auto teams(N&& n, Bytes shared_bytes = 0) {
  return detail::Teams<threads, detail::CountOf<N>>{detail::work_of(std::forward<N>(n)),
                                                    static_cast<std::int64_t>(shared_bytes)};
}

}  // namespace muda_like
