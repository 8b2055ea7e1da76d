#pragma once
#include "muda_like/particles/bin_by.cuh"
#include "muda_like/particles/cell_grid.cuh"
#include "muda_like/portable/arena.cuh"

namespace muda_like {
namespace detail {

/// A point of a cell list, which one load fetches if it is in `float`.
template <class Real, int Dim>
struct alignas(16) CellEntry {
  Coordinates<Real, Dim> at;
  int item;
};

/// The job (see counting_sort.cuh) of building a cell list.
template <class Real, int Dim, class Position>
struct CellJob {
  [[nodiscard]] __host__ __device__ int bin(int i) const {
    if (!detail::can_take<Position>(i, where)) return -1;
    const auto given = detail::call_for_item(position, i);
    static_assert(PointOf<std::remove_const_t<decltype(given)>, Dim>,
                  "a position needs [axis], or else .x, .y and .z, for each axis");
    Coordinates<Real, Dim> p{given};
    if (p.is_finite()) [[likely]] {
      p = grid.wrapped(p);
    } else {
      report_bad_count(where, {"the position of item %lld is not finite", i});
    }
    staged[i] = {p, i};
    return grid.slot_of(p);
  }
  __host__ __device__ void put(int k, int i) const {
    entries[k] = staged[i];
    order[k] = i;
  }

  CellGrid<Real, Dim> grid;
  Position position;
  CellEntry<Real, Dim>*staged, *entries;
  int* order;
  Where where;
};

/// What `CellList::build` gives.
template <class Range, class Job>
class [[nodiscard]] BuildCells : public WithScratch<BuildCells<Range, Job>> {
 public:
  BuildCells(const Prefix<Range>& items, View<int> starts, const Job& job)
      : WithScratch<BuildCells>{"CellList::build", job.where},
        items_{items},
        starts_{starts},
        job_{job} {}

 private:
  friend class WithScratch<BuildCells>;

  void check_views(const auto& check) const { check(starts_); }

  [[nodiscard]] CountingSort<Range, Job> plan(Carver& scratch) const {
    CountingSort sort{items_, starts_, job_, scratch, this->where_};
    sort.job.staged = scratch.take<std::remove_pointer_t<decltype(job_.staged)>>(sort.most);
    sort.job.where = this->where_.as_run();
    return sort;
  }

  auto run(const CountingSort<Range, Job>& sort, const auto& use) const {
    use(detail::steps_of(sort, this->label()));
  }

  Prefix<Range> items_;
  View<int> starts_;
  Job job_;
};

}  // namespace detail

/// Finds the points that are nearer than a radius to any other, in two or three dimensions. It is
/// plain data that a body captures by value, and its memory is an arena's. A point is anything that
/// has `[axis]`, or else `.x`, `.y` and `.z`.
template <std::floating_point Real, int Dim>
  requires(Dim == 2 || Dim == 3)
class CellList {
  using Point = detail::Coordinates<Real, Dim>;
  using Entry = detail::CellEntry<Real, Dim>;

 public:
  /// A point outside the box from `lo` to `hi` is wrapped on a periodic axis. On any other it is
  /// still found, but many such points make a search slow.
  struct Options {
    Real radius;
    Point lo, hi;
    detail::Coordinates<bool, Dim> periodic =
        detail::BytesOf<detail::Coordinates<bool, Dim>>{}.get();
  };

  /// Makes an empty list with room for `capacity` points, which takes at most 56 bytes for each.
  /// Throws for a capacity over 2^30, a radius that is not positive, bounds that are not finite or
  /// not in order, and a periodic side that is shorter than twice the radius or too long for the
  /// precision of `Real`.
  CellList(Arena& memory, std::integral auto capacity, const Options& options,
           detail::Where where = {})
      : grid_{checked(static_cast<std::int64_t>(capacity), where),
              options.radius,
              options.lo,
              options.hi,
              options.periodic,
              where},
        entries_{
            memory.array<Entry>(static_cast<std::int64_t>(capacity) + gpu_batch, "CellList", where)
                .data()},
        starts_{memory.array<int>(grid_.slots() + 1, "CellList", where).data()},
        order_{memory.array<int>(capacity, "CellList::order", where)} {}

  /// Returns a step that makes the list hold a copy of `position(i)` for each `i < n`. `n` may be
  /// in device memory. An `n` past the capacity and a position that is not finite are errors, which
  /// are thrown at once if the host can see them, and else by the next `synchronize`.
  template <detail::ScalarCount N, detail::Body Position>
  [[nodiscard]] auto build(N&& n, const Position& position, detail::Where where = {},
                           const detail::StatementIfLambda<Position>& /*mark*/ = {}) const {
    where = where.of_step("CellList::build");
    return detail::BuildCells{
        detail::prefix_of(std::forward<N>(n), order_.size(), 1, where),
        View<int>{starts_, Extent{grid_.slots() + 1}, name_of(order_)},
        detail::CellJob<Real, Dim, Position>{grid_, detail::body_of(position), nullptr, entries_,
                                             order_.data(), where}};
  }

  /// Calls `f(j, d)` once for each point `j` that is nearer to `point` than the radius, in the same
  /// order on every run. `d` goes from `point` to the nearest image of `j`. It has the type of
  /// `point`, with any other components zero. A point of the list finds itself. One that is not
  /// finite finds nothing, and is an error if checks are on.
#pragma nv_exec_check_disable
  template <detail::PointOf<Dim> P, class F>
  __host__ __device__ __forceinline__ void for_each_near(const P& point, F&& f) const {
    const Point centre{point};
#if MUDA_LIKE_CHECKS
    detail::require_reachable(name_of(order_));
    if (!centre.is_finite()) [[unlikely]]
      detail::report_bad_count({{}, "", 0},
                               {"CellList::for_each_near got a point that is not finite"});
#endif
    if (!centre.is_finite()) return;
    grid_.for_each_run(grid_.wrapped(centre), [&](const detail::SlotRun<Real, Dim>& run) {
      const int past = starts_[run.past];
      MUDA_LIKE_DETAIL_DEVICE_PRAGMA(unroll 1)
      for (int k = starts_[run.first]; k < past; k += batch) {
        [&]<int... next>(std::integer_sequence<int, next...>) {
          const Entry loaded[] = {entries_[k + next]...};  // The last may be past the run.
          // No item is negative. But the test makes the arithmetic wait for all the loads, which
          // ptxas would otherwise issue one by one to save registers.
          Point from = run.from;
          if (batch > 1 && (loaded[next].item | ...) < 0) from.at[0] = from.at[1] = 0;
          (meet<detail::Plain<P>>(loaded[next], from, k + next < past, f), ...);
        }(std::make_integer_sequence<int, batch>{});
      }
    });
  }

  /// Returns the vector from `from` to the nearest image of `to`, with any other components zero.
  template <detail::PointOf<Dim> P, detail::PointOf<Dim> Q>
  [[nodiscard]] __host__ __device__ detail::Plain<P> displacement(const P& from,
                                                                  const Q& to) const {
    Point d{to};
    for (int a = 0; a < Dim; ++a) d.at[a] = grid_.axis(a).shortest(d[a] - Point{from}[a]);
    return d.template as<detail::Plain<P>>().get();
  }

  /// Returns a view whose first `n` elements are the points of the last build, cell by cell.
  /// Searches are fastest if neighbouring threads take their points in that order.
  [[nodiscard]] __host__ __device__ View<const int> order() const { return order_; }

 private:
  static constexpr int gpu_batch = sizeof(Entry) <= 16 ? 4 : 2;
#ifdef __CUDA_ARCH__
  static constexpr int batch = gpu_batch;
#else
  static constexpr int batch = 1;
#endif

  static std::int64_t checked(std::int64_t capacity, const detail::Where& where) {
    if (capacity >= 0 && capacity <= 1 << 30) return capacity;
    detail::raise(where,
                  detail::format("the capacity %lld of a CellList is outside 0 to 2^30", capacity));
  }

#pragma nv_exec_check_disable
  template <class P, class F>
  __host__ __device__
  __forceinline__ void meet(const Entry& entry, const Point& from, bool is_in_run, F& f) const {
    Point d = entry.at;
    for (int a = 0; a < Dim; ++a) d.at[a] -= from[a];
    // This is how most bodies spell the square of the distance, so the compiler computes it once.
    Real squared = d[0] * d[0] + d[1] * d[1];
    if constexpr (Dim > 2) squared += d[2] * d[2];
    if (is_in_run && squared < grid_.limit()) f(entry.item, d.template as<P>().get());
  }

  detail::CellGrid<Real, Dim> grid_;
  Entry* entries_;
  int* starts_;
  View<int> order_;
  // Searches differ widely in length. This padding makes a body that holds a list too large to
  // count as light, so each thread takes one item. It is enough only for a loop with one index.
  [[maybe_unused]] char ballast_[detail::tuning::light_bytes - sizeof grid_]{};
};

}  // namespace muda_like
