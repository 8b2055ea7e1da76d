#pragma once
#include "muda_like/engine/kernel_step.cuh"
#include "muda_like/team/host_segments.cuh"
#include "muda_like/team/teams.cuh"

namespace muda_like {
namespace detail {

/// The kernel of one phase (see team/segments.cuh).
template <bool helps, class Work, class T>
struct SegmentsPhase {
  static constexpr int largest_block = tuning::segment_threads<T>;

  MUDA_LIKE_DETAIL_WORK void operator()() const {
    __shared__ StageFor<T> stages[largest_block / 32];
    if (!wait_for_previous(Trigger::after_wait)) return;
    note_step(work.where);
    const auto warp = static_cast<int>((blockIdx.x * blockDim.x + threadIdx.x) / 32);
    if constexpr (helps) {
      work.help(warp, crew, stages[threadIdx.x / 32]);
    } else {
      work.walk(warp, crew, stages[threadIdx.x / 32]);
    }
  }

  Work work;
  Crew<T> crew;
};

/// In a fused kernel every warp is a walker and then a helper. The seams are in the team's spare
/// memory.
template <class Work, class T>
struct SegmentsPart {
  /// The host cannot see how long the rows are, so even a few get a good part of the GPU.
  [[nodiscard]] std::int64_t width() const {
    work.require_gpu_memory(work.where);
    return 16 * clamp(rows, 4096, 1 << 20);
  }
  __device__ __forceinline__ void run(GpuTeam auto& team) const {
    team.sync();
    note_step(work.where);
    const View<char> spare = team.state().spare_memory();
    const int warps = team.size() / 32;
    const std::int64_t room = min_of(spare.size() / static_cast<int>(sizeof(Seam<T>)), 2 * warps);
    const Crew<T> crew{warps, warps, room != 0 ? 1 << log2_of(room) : 0,
                       reinterpret_cast<Seam<T>*>(spare.data())};
    // In this numbering the first warps lie in different blocks.
    const auto warp = static_cast<int>(threadIdx.x / 32 * gridDim.x + blockIdx.x);
    NoStage stage;
    work.walk(warp, crew, stage);
    team.sync();
    work.help(warp, crew, stage);
  }

  auto run(HostTeam auto& team) const {
    team.note_step(&work.where);
    detail::add_rows_on_host(work, team.state());
  }

  Work work;
  std::int64_t rows;
};

/// A view or owner of one axis whose elements are integers.
template <class S>
concept RowStarts =
    Viewable<S> && std::integral<ElementOf<S>> && std::same_as<ViewOf<S>, View<ElementOf<S>>>;

}  // namespace detail

/// A step that, for each `row < rows`, sets `out(row)` to the sum of `term(row, k)` for
/// `starts(row) <= k < starts(row + 1)`. An empty row gives zero bytes. The work is shared evenly
/// however uneven the rows are, the bits are the same on every run, and `term` is called once for
/// each item.
///
/// `rows` may be a count in device memory. If `starts` or `out` lacks an index that it needs, or
/// the starts are negative or decrease, `out` is unspecified and an error is thrown: at once if the
/// host can see it, and else by the next `synchronize`. `term` must not read `out`.
template <class Range, std::integral Start, detail::Body Term, class Out>
class [[nodiscard]] SegmentedSum
    : public detail::KernelStep<SegmentedSum<Range, Start, Term, Out>> {
  using Work = detail::Segments<Range, Start, Term, Out>;
  using T = typename Out::element_type;
  using Walk = detail::SegmentsPhase<false, Work, T>;
  static_assert(sizeof(T) <= detail::largest_fold_type,
                "the result of a fold is at most 512 bytes");

 public:
  template <detail::ScalarCount N>
  [[nodiscard]] SegmentedSum(N&& rows, View<const Start> starts, detail::BodyArgument<Term> term,
                             Out out, detail::Where where = {})
      : detail::KernelStep<SegmentedSum>{"SegmentedSum", where},
        work_{detail::count_of(detail::view_of(std::forward<N>(rows))), starts,
              detail::body_of(term), out, where} {}

  void operator()(StreamView stream) const {
    const auto [work, rows] = part();
    const detail::EnqueueScope scope{stream, "SegmentedSum", work.where};
    work.require_gpu_memory(work.where);
    if (rows == 0) return;
    constexpr int threads = detail::tuning::segment_threads<T>;
    const auto properties = [&, where = work.where](auto kernel) {
      return detail::properties_of(kernel, scope.device(), where, threads);
    };
    const auto free = detail::entry_of<0, Walk>();
    const auto lean = detail::entry_of<detail::tuning::walker_registers<T>, Walk>();
    const auto walk = detail::spills_little(properties(lean), properties(free)) ? lean : free;
    const auto help = detail::entry_of<0, detail::SegmentsPhase<true, Work, T>>();
    const auto [walkers, helpers, stretches] =
        detail::shape_segments(rows, threads, properties(walk), properties(help));
    const detail::Scratch seams{detail::bytes_of<detail::Seam<T>>(stretches, work.where), stream,
                                work.where};
    detail::Crew<T> crew{walkers * threads / 32, walkers * threads / 32, stretches,
                         seams.get<detail::Seam<T>>()};
    detail::launch(this->config(walkers, threads, stream), walk, {work, crew});
    crew.warps = helpers * threads / 32;
    detail::launch(this->config(helpers, threads, stream), help, {work, crew});
  }

  /// Returns the step's part for `Fuse` and `on_host`.
  [[nodiscard]] auto fused() const { return detail::Synchronized{part()}; }

 private:
  [[nodiscard]] detail::SegmentsPart<Work, T> part() const {
    Work work = work_;
    work.where = this->where_.as_run();
    const std::int64_t rows = work.range.most(work.where);
    if (!Range::on_device && rows > 0) detail::refuse(work.problem_with_views(rows), work.where);
    return {work, Range::on_device ? detail::clamp(work.out.size(), 1, rows) : rows};
  }

  Work work_;
};

template <detail::ScalarCount N, detail::RowStarts Starts, detail::Body Term, detail::AnyView Out>
SegmentedSum(N&&, Starts&&, Term, Out&&, detail::Where = {})
    -> SegmentedSum<detail::CountOf<N>, std::remove_const_t<detail::ElementOf<Starts>>, Term,
                    detail::ViewOf<Out>>;

}  // namespace muda_like
