// What all the kinds of threads on a GPU have in common: how they call a body, and how they share
// out a loop. Item `j` goes to the thread of rank `j % size()`.
#pragma once
#include "muda_like/loop/count.cuh"
#include "muda_like/team/fold.cuh"

namespace muda_like::detail {

/// The base of those kinds. team/team.cuh lists its members.
struct GpuThreads {
  static constexpr bool is_host = false;

  template <class F>
  __device__ __forceinline__ static auto call(const F& f) {
    return detail::call_body(f);
  }

  template <class F, class... I>
  __device__ __forceinline__ static auto call_in_place(F& f, I... indices) {
    return f(indices...);
  }

  template <class F, class Team, class... I>
  __device__ __forceinline__ static auto call_with_team(const F& f, Team& team, I... indices) {
    // The body is always copied, since testing a generic one for mutability would compile it as
    // const.
    F copy = f;
    return copy(team, indices...);
  }

  template <class Op, class T>
  __device__ __forceinline__ static T join(const Op& op, const T& a, const T& b) {
    return detail::call_with_values<T>(op, a, b);
  }

  __device__ __forceinline__ static void note_step(const Where* where) {
    where != nullptr ? detail::note_step(*where) : detail::note_step({{}, "", 0});
  }

  template <class State, class Range, class F>
  __device__ __forceinline__ static void share(const State& team, const Range& range,
                                               std::int64_t n, const F& f) {
    visit(team, range, n, f, [](const auto& call_f, bool /*is_first*/) { call_f(); });
  }

  template <class State, class Range, class Term, class Op, class T>
  __device__ __forceinline__ static T fold_share(const State& team, const Range& range,
                                                 std::int64_t n, const Term& term, const Op& op,
                                                 const T& unused) {
    T value = unused;
    if constexpr (is_plain_sum<T, Op>) value = static_cast<T>(-T{});
    visit(team, range, n, term, [&](const auto& call_term, bool is_first) {
      const T next = detail::convert_result<T>(call_term());
      value = is_first && !is_plain_sum<T, Op> ? next : join(op, value, next);
    });
    return value;
  }

  /// The items come in rounds of one for each thread, with a prefix sum over the team in each.
  template <class T, class State, class Term, class F>
  __device__ __forceinline__ static T scan_share(State& team, std::int64_t first, std::int64_t n,
                                                 const Term& term, F& f) {
    if constexpr (OneSignature<std::remove_cv_t<F>>)
      warn_if_narrower<typename ParametersOf<std::remove_cv_t<F>>::template At<1>, T>();
    const T zero = BytesOf<T>{}.get();
    T total = zero;
#pragma unroll 1
    for (std::int64_t done = 0; done < n; done += team.size()) {
      const bool has_item = done + team.rank() < n;
      const auto j = static_cast<IndexOf<Term>>(first + (has_item ? done + team.rank() : 0));
      const Prefixed<T> round = team.scan(has_item ? T(term(j)) : zero);
      if (has_item) f(j, Plus<T>{}(total, round.before));
      total = Plus<T>{}(total, round.total);
    }
    return total;
  }

 private:
  /// For each of this thread's items, gives `use` a function that calls `f` for that item, and says
  /// whether it is the thread's first.
  template <class State, class Range, class F, class Use>
  __device__ __forceinline__ static void visit(const State& team, const Range& range,
                                               std::int64_t n, const F& f, const Use& use) {
    const auto& numbered = detail::by_number(range, f);
    using Index = IndexOf<std::remove_cvref_t<decltype(numbered)>>;
    using Counter = CounterFor<Index>;
    const auto rank = static_cast<Counter>(team.rank());
    const auto past = static_cast<Counter>(n);
    const auto take = [&](Counter i, bool is_first) {
      use([&] { return detail::call_body(numbered, static_cast<Index>(i)); }, is_first);
    };
    if constexpr (State::fixed_size != 0) {
      // In this form the compiler unrolls the loop if it knows the count.
      __builtin_assume(rank < State::fixed_size);
      for (Counter done = 0; done < past; done += State::fixed_size) {
        if (done + rank < past) take(done + rank, done == 0);
      }
    } else {
#pragma unroll 1
      for (Counter i = rank; i < past; i += team.size()) {
        take(i, i == rank);
        if (team.is_wide_enough) break;
      }
    }
  }
};

}  // namespace muda_like::detail
