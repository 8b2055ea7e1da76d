// The team of one host thread, with which `on_host` runs each step's part.
//
// nvcc compiles a `__device__` function for the host as a call of `exit(1)`. It rejects a call of
// one only in a template that it instantiates at once, as it must to deduce a return type. So the
// functions that lead from `on_host` to a user's body all return `auto`. Where that chain breaks,
// as in a user's own template, `ExplainsExit` says what has happened.
#pragma once
#include "muda_like/team/teams.cuh"

namespace muda_like::detail {

class HostTeam {
 public:
  static constexpr bool is_host = true;

  // These are the members that team/team.cuh describes. They are marked for both sides so that a
  // user's `__host__ __device__` function can call them, but no kernel ever has such a team.
  [[nodiscard]] __host__ __device__ static int rank() { return 0; }
  [[nodiscard]] __host__ __device__ static int size() { return 1; }
  __host__ __device__ static void sync() {}
#pragma nv_exec_check_disable
  template <LinearCount N, class F>
  __host__ __device__ void for_each(N n, F&& f, Where where = {}) {
    loop<std::remove_cvref_t<F>>(detail::count_of(n), std::ref(f), where);
  }
#pragma nv_exec_check_disable
  template <LinearCount N, class Term>
  __host__ __device__ auto sum(N n, Term&& term, Where where = {}) {
    using T = SumOf<TermOf<Term>>;
    return fold<std::remove_cvref_t<Term>>(detail::count_of(n), std::ref(term), Plus<T>{},
                                           BytesOf<T>{}.get(), where);
  }
#pragma nv_exec_check_disable
  template <LinearCount N, class Term, class Op, class Init>
  __host__ __device__ auto reduce(N n, Term&& term, Op op, Init init, Where where = {}) {
    return fold<std::remove_cvref_t<Term>>(detail::count_of(n), std::ref(term), op,
                                           static_cast<ReductionOf<TermOf<Term>, Init>>(init),
                                           where);
  }
#pragma nv_exec_check_disable
  template <class F>
  __host__ __device__ void once(F&& f) {
    f();
  }
  template <class T, std::integral N>
  [[nodiscard]] __host__ __device__ View<T> shared(N n, Where where = {}) {
    return memory_.take<T>(static_cast<std::int64_t>(n), true, where);
  }

  // The rest are for the library's own parts.

  /// Calls a body. A mutable body is copied first, so that no call sees what another changed.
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

  /// Does the same for a body whose first parameter is the team.
  template <class F, class... I>
  auto call_with_team(const F& f, I... indices) {
    if constexpr (can_call<F>()) {
      F copy = f;
      return copy(*this, indices...);
    } else {
      return false;
    }
  }

  /// Makes faults name the step at `where`, or no step.
  static void note_step(const Where* where) { step_on_host = where; }

  template <class Test>
  static auto evaluate(const Test& test, const Where& where) {
    note_step(&where);
    auto verdict = call(test);
    static_assert(std::same_as<decltype(verdict), bool>, "a test must return bool");
    return verdict;
  }

  /// Calls `f` for each item of `range` in order, with the indices that the body `Body` takes.
  template <class Body, class Range, class F>
  auto loop(const Range& range, const F& f, const Where& where) {
    visit<Body>(range, 0, items<Body>(range, where), f, [](const auto& next) { next(); });
  }

  /// Returns the fold of `init` and the terms. A sum uses `init` only if there are none.
  template <class Body, class Range, class Term, class Op, class T>
  auto fold(const Range& range, const Term& term, const Op& op, const T& init, const Where& where) {
    const std::int64_t n = items<Body>(range, where);
    if (n == 0) return init;
    const T total = fold_items<Body>(range, 0, n, term, op, init);
    return std::same_as<Op, Plus<T>> ? total : join(op, init, total);
  }

  /// Folds the items from `first` up to `past`, or returns `empty` if there are none. Long ranges
  /// are folded by halves, so that rounding errors grow no faster than on the GPU.
  template <class Body, class Range, class Term, class Op, class T>
  auto fold_items(const Range& range, std::int64_t first, std::int64_t past, const Term& term,
                  const Op& op, const T& empty) {
    if (past - first <= 1024) return fold_in_order<Body>(range, first, past, term, op, empty);
    const std::int64_t middle = first + (past - first) / 2;
    const T left = fold_items<Body>(range, first, middle, term, op, empty);
    return join(op, left, fold_items<Body>(range, middle, past, term, op, empty));
  }

 private:
  template <class Body, class Range, class Term, class Op, class T>
  static auto fold_in_order(const Range& range, std::int64_t first, std::int64_t past,
                            const Term& term, const Op& op, const T& empty) {
    T total = empty;
    bool started = false;
    visit<Body>(range, first, past, term, [&](const auto& next) {
      if constexpr (truncates<T, decltype(next())> && !std::same_as<T, bool>)
        narrows<decltype(next()), T>();
      const T value(next());
      total = std::exchange(started, true) ? join(op, total, value) : value;
    });
    return total;
  }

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

  template <class Op, class T>
  static auto join(const Op& op, const T& a, const T& b) {
    if constexpr (std::same_as<Op, Plus<T>>) {
      return static_cast<T>(a + b);
    } else {
      return T(call(op, a, b));
    }
  }

  /// Returns the number of items. Throws if it is bad, or too large for the body's index.
  template <class F, class Range>
  static std::int64_t items(const Range& range, const Where& where) {
    static_cast<void>(range.most(where));
    return detail::items_for<F>(range, where);
  }
  template <class F, int threads, class Range>
  static std::int64_t items(const Teams<threads, Range>& work, const Where& where) {
    if (work.shared_bytes < 0 || work.shared_bytes > INT32_MAX) {
      raise(where,
            format("%lld bytes of shared memory is outside 0 to 2147483647", work.shared_bytes));
    }
    return items<Takes<IndexAfter<F, HostTeam>>>(work.range, where);
  }

  /// For each item from `first` up to `past`, gives `use` a function that calls `f` for that item.
  template <class Body, class Range, class F, class Use>
  static auto visit(const Range& /*range*/, std::int64_t first, std::int64_t past, const F& f,
                    const Use& use) {
    for (std::int64_t i = first; i < past; ++i)
      use([&] { return call(f, static_cast<IndexOf<Body>>(i)); });
  }

  template <class Body, int Rank, class F, class Use>
  static auto visit(const Box<Rank>& box, std::int64_t first, std::int64_t past, const F& f,
                    const Use& use) {
    if (first == past) return;
    std::int64_t at[Rank];
    std::int64_t rest = first;
    for (int axis = 0; axis < Rank; rest /= box.size(axis++)) at[axis] = rest % box.size(axis);
    const auto along_row = [&]<int... axis>(std::int64_t end, std::integer_sequence<int, axis...>) {
      [&](const auto... later) {
        for (std::int64_t x = box.first() + at[0], stop = box.first() + end; x < stop; ++x)
          use([&] { return call(f, static_cast<IndexOf<Body, 0, Rank>>(x), later...); });
      }(static_cast<IndexOf<Body, axis + 1, Rank>>(box.first(axis + 1) + at[axis + 1])...);
    };
    for (std::int64_t left = past - first; left > 0; at[0] = 0) {
      const std::int64_t end = min_of(box.size(0) - at[0], left) + at[0];
      along_row(end, std::make_integer_sequence<int, Rank - 1>{});
      left -= end - at[0];
      for (int axis = 1; axis < Rank && ++at[axis] == box.size(axis); ++axis) at[axis] = 0;
    }
  }

  template <class Body, int threads, class Range, class F, class Use>
  static auto visit(const Teams<threads, Range>& work, std::int64_t first, std::int64_t past,
                    const F& f, const Use& use) {
    std::vector<uint4> shared(static_cast<std::size_t>(ceil_div(work.shared_bytes, 16)));
    for (std::int64_t i = first; i < past; ++i) {
      HostTeam team;
      team.memory_ = {reinterpret_cast<char*>(shared.data()),
                      static_cast<unsigned>(work.shared_bytes)};
      const auto index = static_cast<IndexAfter<Body, HostTeam>>(work.range.first() + i);
      use([&] { return team.call_with_team(f, index); });
    }
  }

  TeamMemory memory_;
};

}  // namespace muda_like::detail
