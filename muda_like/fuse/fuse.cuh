#pragma once
#include "muda_like/fuse/team.cuh"
#include "muda_like/memory/scratch.hpp"

namespace muda_like {
namespace detail {

/// The fused kernel. `program` holds the parts of all the steps.
template <class Program>
__global__ void __launch_bounds__(fused_threads)
    fused(const __grid_constant__ Program program, BarrierKind kind, GridBarrierState* state) {
#ifdef __CUDA_ARCH__
  Team team{kind, state};
  program.run(team);
#endif
}

/// Sets the launch shape for parts that can use `width` threads, and returns its kind of barrier.
/// It takes one block or one cluster if that has a thread for each item, and else a cooperative
/// grid.
inline BarrierKind shape_team(Config& config, std::int64_t width,
                              const KernelProperties& properties) {
  constexpr int cluster = 8;
  const auto threads_for = [&](std::int64_t blocks) {
    return 32 * min_of(ceil_div(width, 32 * blocks), fused_threads / 32);
  };
  if (width <= fused_threads) {
    config.block = threads_for(1);
    return BarrierKind::block;
  }
  if (width <= std::int64_t{cluster} * fused_threads && properties.has_sm90_code) {
    config.grid = config.cluster = cluster;
    config.block = threads_for(cluster);
    config.clustered = true;
    return BarrierKind::cluster;
  }
  // Each block is watched by its own thread of block 0, so there can be no more blocks than that.
  const std::int64_t threads = clamp(threads_for(properties.sms), 256, fused_threads);
  // A second block on each multiprocessor slows the barrier, and pays only if there is much work.
  const std::int64_t resident =
      width <= 4 * threads * properties.sms ? properties.sms : properties.resident_blocks;
  config.grid = min_of(ceil_div(width, threads), min_of(resident, threads));
  config.block = threads;
  config.cooperative = true;
  return BarrierKind::grid;
}

template <class Program>
void launch_fused(const Program& program, StreamView stream, Where where) {
  const EnqueueScope scope{stream, "Fuse", where};
  Config config{1, 1, stream, where, "Fuse"};
  const BarrierKind kind =
      shape_team(config, program.width(), properties_of(fused<Program>, scope.device(), where));
  if (kind == BarrierKind::block) {
    return void(detail::launch(config, fused<Program>, program, kind, nullptr));
  }
  const Scratch state{sizeof(GridBarrierState), stream, where};
  detail::launch(config, fused<Program>, program, kind, state.get<GridBarrierState>());
}

}  // namespace detail

/// A step that runs other steps, loops included, as one kernel with barriers between them. Each
/// needs `fused()`, or the program does not compile. Data that any of them writes must not be read
/// through `__ldg` or `const __restrict__`, and no body may launch a kernel. It throws what the
/// steps would, but a bad count in device memory ends the whole kernel.
template <class... S>
  requires(Step<S> && ...)
class [[nodiscard]] Fuse {
 public:
  [[nodiscard]] explicit Fuse(const S&... steps, detail::Where where = {})
      : program_{detail::parts_of(steps...)}, where_{where} {}

  void operator()(StreamView stream) const { detail::launch_fused(program_, stream, where_); }

  /// Returns the parts of all the steps, so that one `Fuse` can be nested in another.
  [[nodiscard]] auto fused() const { return detail::Synchronized{program_}; }

 private:
  decltype(detail::parts_of(std::declval<const S&>()...)) program_;
  detail::Where where_;
};

template <Step... S>
Fuse(const S&...) -> Fuse<S...>;

}  // namespace muda_like
