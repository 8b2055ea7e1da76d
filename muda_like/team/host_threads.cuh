// The one thread of the host, as a kind of threads for a `Team`. It takes the items in ascending
// order, and its barriers do nothing.
//
// nvcc compiles a `__device__` function for the host as a call of `exit(1)`. It rejects a call of
// one only in a host function template that it instantiates at once, as it must to deduce a return
// type. So the functions that lead from `on_host` to a user's body all return `auto`, and the last
// of them is here. Where that chain breaks, as in a user's own template, `on_host` says at exit
// what has happened.
#pragma once
#include "muda_like/team/pairwise.hpp"
#include "muda_like/team/team.cuh"

namespace muda_like::detail {

// nvcc 12.8 hides the types of an unnamed namespace, and g++ then warns of each lambda below that
// captures one.
#pragma GCC diagnostic push
#pragma GCC diagnostic ignored "-Wattributes"

/// team/team.cuh lists its members.
class HostThreads {
 public:
  static constexpr bool is_host = true;
  static constexpr int fixed_size = 1;

  [[nodiscard]] static int rank() { return 0; }
  [[nodiscard]] static int size() { return 1; }
  static void sync() {}
  static void sync_for_leader() {}
  static bool release(bool verdict) { return verdict; }
  static void note_step(const Where* where) { step_on_host = where; }

  /// A mutable body is copied first, so that no call sees what another changed.
  template <class F, class... A>
  static auto call(const F& f, const A&... arguments) {
    if constexpr (!can_call<F>()) {
      return false;
    } else if constexpr (std::is_invocable_v<const F&, const A&...>) {
      return f(arguments...);
    } else {
      F copy = f;
      return copy(arguments...);
    }
  }

  template <class F, class... I>
  static auto call_in_place(F& f, I... indices) {
    return f(indices...);
  }

  template <class F, class... I>
  static auto call_with_team(const F& f, Team<HostThreads>& team, I... indices) {
    if constexpr (can_call<F>()) {
      F copy = f;
      return copy(team, indices...);
    } else {
      return false;
    }
  }

  template <class Op, class T>
  static auto join(const Op& op, const T& a, const T& b) {
    if constexpr (std::same_as<Op, Plus<T>> && HasPlus<T>) {
      return static_cast<T>(a + b);
    } else if constexpr (std::same_as<Op, Plus<T>>) {
      return detail::add_elements(a, b);
    } else {
      return T(call(op, a, b));
    }
  }

  template <class Range, class F>
  static auto share(const HostThreads& /*team*/, const Range& range, std::int64_t n, const F& f) {
    if constexpr (std::is_base_of_v<LoopsOnHost, F>) {
      f.run_on_host(n);
    } else {
      visit(range, n, f, [](const auto& call_f) { call_f(); });
    }
  }

  template <class Range, class Term, class Op, class T>
  static auto fold_share(const HostThreads& /*team*/, const Range& range, std::int64_t n,
                         const Term& term, const Op& op, const T& unused) {
    const auto join_two = [&](const T& a, const T& b) { return join(op, a, b); };
    PairwiseFold fold{join_two, unused};
    visit(range, n, term, [&](const auto& call_term) {
      if constexpr (truncates<T, decltype(call_term())> && !std::same_as<T, bool>)
        narrows<decltype(call_term()), T>();
      fold.add(T(call_term()));
    });
    return fold.total();
  }

  template <class T, class Term, class F>
  static auto scan_share(const HostThreads& /*team*/, std::int64_t first, std::int64_t n,
                         const Term& term, F& f) {
    const auto add = [](const T& a, const T& b) { return join(Plus<T>{}, a, b); };
    PairwiseFold sum{add, T(BytesOf<T>{}.get())};
    for (std::int64_t done = 0; done < n; ++done) {
      const auto j = static_cast<IndexOf<Term>>(first + done);
      const T next(term(j));
      f(j, sum.total());
      sum.add(next);
    }
    return sum.total();
  }

  template <class T, class Op>
  static T fold_for_all(const T& value, int /*valid*/, const Op& /*op*/) {
    return value;
  }

  template <class T, class Op, class Result>
  static auto fold_into(const Result& result, const T& value, int /*valid*/, const Op& /*op*/) {
    *result.address = result.template finish<HostThreads>(value);
  }

 private:
  template <class F>
  static consteval bool can_call() {
#ifdef __NVCC__
    constexpr bool is_for_kernels = __nv_is_extended_device_lambda_closure_type(F);
    static_assert(!is_for_kernels,
                  "on_host cannot run a __device__ lambda: make it __host__ __device__");
    return !is_for_kernels;
#else
    return true;
#endif
  }

  /// For each of the `n` items, gives `use` a function that calls `f` for that item.
  template <class Range, class F, class Use>
  static auto visit(const Range& range, std::int64_t n, const F& f, const Use& use) {
    if (n != 0) visit_axis<Range::rank - 1>(range, n, f, use);
  }

  template <int axis, class Range, class F, class Use, class... Later>
  static auto visit_axis(const Range& range, std::int64_t n, const F& f, const Use& use,
                         Later... later) {
    std::int64_t first = 0;
    std::int64_t past = n;
    if constexpr (Range::is_box) {
      first = range.first(axis);
      past = first + range.size(axis);
    }
    for (std::int64_t i = first; i < past; ++i) {
      const auto index = static_cast<IndexOf<F, axis, Range::rank>>(i);
      if constexpr (axis == 0) {
        use([&] { return call(f, index, later...); });
      } else {
        visit_axis<axis - 1>(range, n, f, use, index, later...);
      }
    }
  }
};

#pragma GCC diagnostic pop

/// A team that `on_host` gives to a part.
template <class T>
concept HostTeam = T::is_host;

}  // namespace muda_like::detail
