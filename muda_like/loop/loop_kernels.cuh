// The kernels of `ParallelFor`.
//
// A loop round a body costs registers, since the compiler keeps whatever it can outside the loop.
// So a step has a straight kernel, in which a thread takes one item, and a looping one. The
// straight one comes a second time with fewer registers, for a body that is just too large to fill
// the GPU. A box has both as `Columns`, and falls back on `Runs` if it is too large for 32 bits.
#pragma once
#include "muda_like/loop/columns.cuh"
#include "muda_like/loop/entry.cuh"

namespace muda_like::detail {

template <class Deal, class F>
struct Loop {
  static constexpr int largest_block = MUDA_LIKE_DETAIL_ANY_BLOCK;

  MUDA_LIKE_DETAIL_WORK void operator()() const {
    // The arithmetic can overlap the previous kernel, unless it has to read the count first.
    constexpr bool reads_count = decltype(deal.range)::on_device;
    if (reads_count && !wait_for_previous(trigger)) return;
    const std::int64_t n = deal.range.load();
    if (!deal.range.template accepts<F, decltype(deal.range)::rank, Deal::is_small>(n, where))
      exit_kernel();
    if (!reads_count) __builtin_assume(n > 0);
    const auto share = deal.share(f, n);
    if (!reads_count && !wait_for_previous(trigger)) return;
    auto i = share.first;
    if (i >= share.past) return;
    note_step(where);
#pragma unroll 1
    do share.at(i);
    while (Deal::loops && (i += share.step) < share.past);
    if (trigger == Trigger::at_end) trigger_next();
  }

  Trigger trigger;
  Deal deal;
  F f;
  Where where;
};

template <class Range, bool loops>
struct FastestDeal : std::type_identity<Runs<Range, loops>> {};
template <int Rank, bool loops>
struct FastestDeal<Box<Rank>, loops> : std::type_identity<Columns<Rank, loops>> {};

/// The deal that a count takes unless it is too large for that.
template <class Range, bool loops>
using DealOf = typename FastestDeal<Range, loops>::type;

/// The launch of `f` over `n` items, of which there must be some. It fills in the shape of
/// `config`. `registers` is the user's limit, and `block` the user's block size, or else they are
/// 0.
template <int registers, class Range, class F>
struct LoopLaunch {
  __host__ __device__ void operator()() const {
    if constexpr (Range::on_device) {
      const KernelProperties kernel = properties<Runs<Range>>();
      // Two waves leave room to even out uneven items.
      const std::int64_t threads = min_of(n, 2 * std::int64_t{kernel.own_threads});
      const LaunchShape shape = with_block(shape_straight(threads, 1, kernel));
      launch(entry<Runs<Range>>(), {range, shape}, shape, threads);
    } else {
      for_known_count();
    }
  }

  Config& config;
  const Range& range;
  const F& f;
  std::int64_t n, block;

 private:
  __host__ __device__ void for_known_count() const {
    using Straight = DealOf<Range, false>;
    using Looping = DealOf<Range, true>;
    constexpr int fewer = registers != 0 ? registers : tuning::lean_registers;
    KernelProperties straight = properties<Straight>();
    const bool is_lean =
        might_be_lean(n, straight) && spills_little(properties<Straight, fewer>(), straight);
    if (is_lean) straight = properties<Straight, fewer>();
    const bool loops =
        n > straight.own_threads && is_light<F, Range::rank>(straight) &&
        properties<Looping>().registers <= registers_for_loop(n, Range::rank, straight);
    LaunchShape shape = with_block(loops ? shape_looping(n, properties<Looping>())
                                         : shape_straight(n, Range::rank, straight));
    if (const Straight deal{range, shape}; shape.each == 1 && deal.is_possible(n))
      return launch(is_lean ? entry<Straight, fewer>() : entry<Straight>(), deal, shape, n);
    if constexpr (Range::is_box) {
      shape.each = clamp(ceil_div(n, 1 << 30), shape.each, INT64_MAX);
      if (const Looping deal{range, shape}; deal.is_possible(n))
        return launch(entry<Looping>(), deal, shape, n);
    }
    if (block == 0) shape.threads = min_of(shape.threads, properties<Runs<Range>>().most_threads);
    shape.each = clamp(ceil_div(n, shape.threads * tuning::loop_blocks), shape.each, INT64_MAX);
    launch(entry<Runs<Range>>(), {range, shape}, shape, n);
  }

  [[nodiscard]] __host__ __device__ LaunchShape with_block(LaunchShape shape) const {
    if (block != 0) shape.threads = block;
    return shape;
  }

  template <class Deal, int most = registers>
  __host__ __device__ static auto entry() {
    return entry_of<most, Loop<Deal, F>>();
  }
  template <class Deal, int most = registers>
  [[nodiscard]] __host__ __device__ KernelProperties properties() const {
    return detail::properties_for(entry<Deal, most>(), config);
  }

  template <class Deal>
  __host__ __device__ void launch(void (*kernel)(Loop<Deal, F>),
                                  const std::type_identity_t<Deal>& deal, const LaunchShape& shape,
                                  std::int64_t items) const {
    config.grid = deal.blocks(items);
    config.block = shape.threads;
    detail::launch(config, kernel, {shape.trigger, deal, f, config.where});
  }
};

template <int registers, class Range, class F>
__host__ __device__ void launch_loop(Config& config, const Range& range, const F& f, std::int64_t n,
                                     std::int64_t block) {
  LoopLaunch<registers, Range, F>{config, range, f, n, block}();
}

}  // namespace muda_like::detail
