// A fold whose terms come from teams. Each team leaves one value, and an ordinary fold takes those.
//
// A team that meets a bad count ends before it has left its value. It then sets a flag, and the
// invariant is that the second fold reads no value if that is set. Its result is that of no terms.
#pragma once
#include "muda_like/team/fold_kernel.cuh"

namespace muda_like::detail {

/// Makes each team's leader fold the terms of that team's items.
template <class Op, class T>
struct KeepTerms {
  template <class Call>
  __device__ void operator()(const Call& call, bool is_leader, std::int64_t team,
                             bool is_first) const {
    const T term = detail::convert_result<T>(call());
    if (is_leader)
      new (of_teams + team)
          T(is_first ? term : detail::call_with_values<T>(op, of_teams[team], term));
  }

  Op op;
  T* of_teams;
  bool* has_failed;
};

/// The teams that have left a value for the items of `range`, as a count.
template <class Range>
struct BusyTeams : FromZero {
  static constexpr bool on_device = true;

  [[nodiscard]] std::int64_t most(const Where& /*where*/) const { return teams; }
  [[nodiscard]] __device__ std::int64_t load() const {
    return *has_failed ? 0 : clamp(range.load(), 0, teams);
  }

  Range range;
  std::int64_t teams;
  const bool* has_failed;
};

template <int registers, int threads, class Range, class Term, class Op, class T, class After>
void launch_fold(Config& config, const Fold<Teams<threads, Range>, Term, Op, T>& fold,
                 const After& after) {
  Config of_teams = config;
  const TeamLaunch<registers, Term, KeepTerms<Op, T>, threads, Range> launch{
      of_teams, fold.range, fold.range.most(fold.where)};
  const FoldScratch<T> scratch{launch.teams(), config.stream, fold.where};
  auto* const has_failed = scratch.template number<bool>();
  T* const values = scratch.values();
  enqueue({scratch.template number<char>(), nullptr, 0, sizeof(bool)}, config.device, config.stream,
          fold.where);
  launch(fold.term, {fold.end.op, values, has_failed});
  const BusyTeams<Range> busy{{}, fold.range.range, launch.teams(), has_failed};
  detail::launch_fold<0>(
      config, Fold<BusyTeams<Range>, Load<T>, Op, T>{busy, {values}, fold.end, fold.where}, after);
}

}  // namespace muda_like::detail
