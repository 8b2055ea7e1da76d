// What a fold is made of, and how a team runs one as a part.
#pragma once
#include "muda_like/team/teams.cuh"

namespace muda_like::detail {

/// The parameter for the result of a fold, which is a `DeviceVar` or a view of rank 0.
template <class T>
struct FoldResult {
  FoldResult(View<T, 0> result) : target{result} {}
  FoldResult(DeviceVar<T>& result)
      : target{result.data(), Extent{}, {ViewName::device_bit}}, is_in_cell{true} {}

  View<T, 0> target;
  bool is_in_cell = false;  ///< It is true if the target is the start of a `ReductionCell`.
};

/// The element type of such a result.
template <class R>
using ResultOf = std::enable_if_t<!std::is_const_v<ElementOf<R>>, ElementOf<R>>;

/// All of a fold but its terms.
template <class Op, class T>
struct FoldEnd {
  Op op;
  T init;
  FoldResult<T> result;
};

/// What a team needs to store the result of a fold.
template <class Op, class T>
struct Destination {
  template <class Threads>
  [[nodiscard]] __host__ __device__ auto finish(const T& total) const {
    return detail::finish_fold<Threads>(has_terms, total, end.op, end.init);
  }

  T* address;
  bool is_for_all;  ///< It is in a `ReductionCell`, and all threads may be about to read it.
  bool has_terms;
  const FoldEnd<Op, T>& end;
};

/// Everything that a fold needs. It is also the fold's part.
template <class Range, class Term, class Op, class T>
struct Fold {
  static constexpr bool may_be_narrow = !Range::on_device;

  [[nodiscard]] std::int64_t width() const {
    detail::require_for_gpu(where, range, end.result.target);
    return range.most(where);
  }
  [[nodiscard]] __device__ __forceinline__ bool fits(unsigned threads) const {
    return detail::has_at_most<Term>(threads, range, where);
  }
#pragma nv_exec_check_disable
  template <class Team>
  __host__ __device__ __forceinline__ auto run(Team& team) const {
    team.sync();
    team.note_step(&where);
    detail::with_items(range, term, where, Into<Team>{*this, team});
  }

  Range range;
  Term term;
  FoldEnd<Op, T> end;
  Where where;

  /// Makes a team fold the terms that `with_items` gives it.
  template <class Team>
  struct Into {
#pragma nv_exec_check_disable
    template <class Items, class F>
    __host__ __device__ __forceinline__ auto operator()(const Items& items, const F& f) const {
      auto& state = team.state();
      const FoldEnd<Op, T>& to = fold.end;
      T* const address = reachable_data(to.result.target);
      const std::int64_t n = team.template items<F>(items, fold.where);
      const T share = state.fold_share(state, items, n, f, to.op, to.init);
      state.fold_into(
          Destination<Op, T>{address, to.result.is_in_cell && !state.leader_is_next, n != 0, to},
          share, static_cast<int>(min_of(n, team.size())), to.op);
    }

    const Fold& fold;
    Team& team;
  };
};

}  // namespace muda_like::detail
