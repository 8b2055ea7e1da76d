// A step's part is the form in which it runs inside a fused kernel, and under `on_host`.
// `step.fused()` gives it: plain data with `width()`, the most threads that it can use, and
// `run(team)`, which every thread of the team calls.
//
// A user's part starts with all earlier writes visible and needs no barrier at its end. The
// library's own parts instead begin with the barrier that they need, which is often only half of
// one, and leave the next barrier to whatever follows. Two adapters keep the conventions apart, so
// that a user never sees the second: `Synchronized` lets a user call a library part, and `UserPart`
// lets the library call a user's.
//
// Each of the library's parts has a second `run` for the team of one host thread.
#pragma once
#include "muda_like/engine/step_list.cuh"
#include "muda_like/loop/body.cuh"
#include "muda_like/view/extent.cuh"

namespace muda_like::detail {

/// A library part as `fused()` hands it out. After `run`, every thread sees its writes.
template <class P>
struct Synchronized : P {
#pragma nv_exec_check_disable
  template <class Team>
  __host__ __device__ __forceinline__ void run(Team& team) const {
    P::run(team);
    team.sync();
  }
};

/// The part of a step that `on_host` can run and a fused kernel cannot.
template <class P>
struct HostOnly {
  template <class Never = P>
  __host__ __device__ static void refuse() {
    static_assert(sizeof(Never) == 0,
                  "this step cannot be fused: a HostCall, a Fork, a NestedFor, an algorithm and a "
                  "range of steps need a stream or a Graph");
  }
  [[nodiscard]] std::int64_t width() const { return refuse(), 1; }
  __device__ void run(auto& /*team*/) const { refuse(); }
  auto run(HostThread auto& team) const { part.run(team); }

  P part;
};

template <class P>
Synchronized<HostOnly<P>> host_only(P part) {
  return {{std::move(part)}};
}

/// A user's part, which starts only when every thread sees the writes of the steps before it.
template <class P>
struct UserPart {
  [[nodiscard]] std::int64_t width() const { return static_cast<std::int64_t>(part.width()); }
  __device__ __forceinline__ void run(auto& team) const {
    constexpr bool runs = requires { part.run(team); };
    static_assert(runs, "this step cannot be fused: its part has no run(auto& team) const");
    team.sync();
    note_step({{}, "", 0});  // Faults here are not those of the step before.
    // The part may hold library parts that are wider than it says it is.
    const bool was_wide_enough = team.is_wide_enough;
    team.is_wide_enough = false;
    if constexpr (runs) part.run(team);
    team.is_wide_enough = was_wide_enough;
  }
  auto run(HostThread auto& team) const {
    team.note_step(nullptr);
    part.run(team);
  }

  P part;
};

/// Gives a part the library's convention, which for a library part means dropping its last barrier.
template <class P>
P adapt(const Synchronized<P>& part) {
  return part;
}
template <class P>
UserPart<P> adapt(const P& part) {
  return {part};
}

/// True for a part that says that it begins with work for the leader alone.
template <class P>
concept BeginsWithLeader = P::begins_with_leader;

template <class Positions, class... P>
struct PartTuple;

/// Parts that run in order, as one part.
template <std::size_t... position, class... P>
struct PartTuple<std::index_sequence<position...>, P...> : Slot<position, P>... {
  [[nodiscard]] std::int64_t width() const {
    std::int64_t most = 1;
    ((most = clamp(Slot<position, P>::value.width(), most, INT64_MAX)), ...);
    return most;
  }
  __device__ __forceinline__ void run([[maybe_unused]] auto& team) const {
    [[maybe_unused]] const bool by_leader[] = {BeginsWithLeader<P>..., team.leader_is_next};
    ((team.leader_is_next = by_leader[position + 1], Slot<position, P>::value.run(team)), ...);
  }
  auto run([[maybe_unused]] HostThread auto& team) const {
    (Slot<position, P>::value.run(team), ...);
  }
};

template <class... P>
using Parts = PartTuple<std::index_sequence_for<P...>, P...>;

/// The type of `&S::operator()`, which names the class that declares it, or else `void`.
template <class S>
auto call_operator_of() {
  if constexpr (requires { &S::operator(); }) return &S::operator();
}

/// Tells whether a member such as `fused()` still does the same work as `S::operator()`. It does
/// not if `S` inherits the member from a step `Base` but replaces `operator()`. Deducing `Base`
/// from the pointer to the member finds the class that declares it.
template <class S, class Member, class Base>
std::bool_constant<!Step<Base> || std::same_as<decltype(call_operator_of<S>()),
                                               decltype(call_operator_of<Base>())>>
describes(Member Base::*);

// `part_of` gives a different message for each of these three.
template <class S>
concept HasFused = requires(const S& step) { step.fused(); };
template <class S>
concept InheritsOtherPart = !decltype(describes<S>(&S::fused))::value;
template <class S>
concept HasWidth = std::integral<
    decltype(std::declval<const decltype(std::declval<const S&>().fused())>().width())>;

/// The part of `step`. If it has none, stops the build with one message that says what it lacks.
template <class S>
auto part_of(const S& step) {
  static_assert(HasFused<S>,
                "this step cannot be fused: it has no fused() const, which on_host needs too. A "
                "step that only takes a stream, an AnyStep and a Graph have none");
  static_assert(!InheritsOtherPart<S>,
                "this step cannot be fused: it replaces operator() but inherits fused()");
  static_assert(
      !HasFused<S> || HasWidth<S>,
      "this step cannot be fused: its part has no width() const; is fused() giving a step?");
  if constexpr (HasWidth<S>) {
    return detail::adapt(step.fused());
  } else {
    return Parts<>{};
  }
}

/// The parts of a range of steps.
template <class P>
struct PartVector {
  auto run(HostThread auto& team) const {
    for (const P& part : parts) part.run(team);
  }

  std::vector<P> parts;
};

template <class S>
auto part_of(const StepVector<S>& range) {
  PartVector<decltype(detail::part_of(std::declval<const S&>()))> all;
  for (const S& step : range.steps) all.parts.push_back(detail::part_of(step));
  return HostOnly<decltype(all)>{std::move(all)};
}

/// The parts of `steps` in order, as one part.
template <class... S>
auto parts_of(const S&... steps) {
  return Parts<decltype(detail::part_of(steps))...>{{detail::part_of(steps)}...};
}
template <class Positions, class... S>
auto parts_of(const StepTuple<Positions, S...>& steps) {
  return steps.apply([](const S&... each) { return detail::parts_of(each...); });
}

}  // namespace muda_like::detail
