// The host, as a kind of threads for a `Team`. The team has one thread, and its barriers do
// nothing. That thread hands the items of a loop or a fold to its `workers`, and waits for them. A
// user's code gets a team with no workers but itself, which takes the items in ascending order.
//
// nvcc compiles a `__device__` function for the host as a call of `exit(1)`. It rejects a call of
// one only in a host function template that it instantiates at once, as it must to deduce a return
// type. So the functions that lead from `on_host` to a user's body all return `auto`, and the last
// of them is here. Where that chain breaks, as in a user's own template, `on_host` says at exit
// what has happened.
#pragma once
#include "muda_like/team/host_rows.cuh"
#include "muda_like/team/team.cuh"
#include "muda_like/team/workers.cuh"

namespace muda_like::detail {

/// The base of a body whose items each get a team. The host does not call it. Each thread calls
/// `with_team(use)`, which gives `use` a body that has that thread's team.
struct NeedsTeam {};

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
  static auto share(const HostThreads& team, const Range& range, std::int64_t n, const F& f) {
    if constexpr (std::is_base_of_v<LoopsOnHost, F>) {
      f.run_on_host(n, team.workers);
    } else {
      team.workers.for_runs(n, sharing_for<F>, 1, [&](std::int64_t first, std::int64_t past) {
        visit(range, first, past, f, [](std::int64_t x, std::int64_t count, const auto& at) {
          detail::for_indices<IndexOf<F, 0, Range::rank>>(x, count, at);
        });
      });
    }
  }

  /// The pieces of a step's fold depend only on `n`, so its bits do not depend on the workers.
  template <class Range, class Term, class Op, class T>
  static auto fold_share(const HostThreads& team, const Range& range, std::int64_t n,
                         const Term& term, const Op& op, const T& unused) {
    if constexpr (is_by_reference<Term>) {
      return fold_run(range, 0, n, term, op, unused);
    } else {
      // Even a few terms are shared out, since they may be slow. Many make long pieces.
      const Pieces pieces{n, clamp(n / 4096, 64, 1024)};
      std::vector<Boxed<T>> totals(static_cast<std::size_t>(pieces.count), {unused});
      team.workers.for_each(pieces.count, sharing_for<Term>, [&](int piece) {
        totals[piece].value =
            fold_run(range, pieces.first(piece), pieces.first(piece + 1), term, op, unused);
      });
      const auto of_piece = [&](std::int64_t piece) { return totals[piece].value; };
      return fold_run(HostCount{}, 0, pieces.count, of_piece, op, unused);
    }
  }

  /// Folds the terms of the items from `first` up to `past`, in the calling thread.
  template <class Range, class Term, class Op, class T>
  static auto fold_run(const Range& range, std::int64_t first, std::int64_t past, const Term& term,
                       const Op& op, const T& unused) {
    using Index = IndexOf<Term, 0, Range::rank>;
    const auto join_two = [&](const T& a, const T& b) { return join(op, a, b); };
    RowFold fold{join_two, unused};
    visit(range, first, past, term, [&](std::int64_t x, std::int64_t count, const auto& at) {
      using Given = decltype(at(Index{}));
      if constexpr (truncates<T, Given> && !std::same_as<T, bool>) narrows<Given, T>();
      fold.template add<Index>(x, count, [&](Index i) { return T(at(i)); });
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

  Workers workers;

 private:
  template <class F>
  static constexpr Sharing sharing_for =
      std::is_base_of_v<NeedsTeam, F> ? Sharing::on_demand : Sharing::fixed;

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

  /// Calls `use(x, count, at)` for each row of the items from `first` up to `past`. The row has
  /// `count` indices from `x`, and `at(i)` calls `f` for one of them.
  template <class Range, class F, class Use>
  static auto visit(const Range& range, std::int64_t first, std::int64_t past, const F& f,
                    const Use& use) {
    if constexpr (std::is_base_of_v<NeedsTeam, F>) {
      f.with_team([&](const auto& body) { visit(range, first, past, body, use); });
    } else {
      // The compiler can see that no store changes a local copy, and keeps its views in registers.
      const std::conditional_t<std::is_trivially_copyable_v<F>, const F, const F&> body = f;
      [&]<int... axis>(std::integer_sequence<int, axis...>) {
        detail::for_rows(range, first, past, [&](const std::int64_t* start, std::int64_t count) {
          [&](const auto... later) {
            use(start[0], count,
                [&](IndexOf<F, 0, Range::rank> x) { return call(body, x, later...); });
          }(static_cast<IndexOf<F, axis + 1, Range::rank>>(start[axis + 1])...);
        });
      }(std::make_integer_sequence<int, Range::rank - 1>{});
    }
  }
};

#pragma GCC diagnostic pop

/// A team that the host gives to a part.
template <class T>
concept HostTeam = T::is_host;
/// Any other team. A `__device__` overload needs this, or clang would prefer it for the host's too.
template <class T>
concept GpuTeam = !T::is_host;

}  // namespace muda_like::detail
