// A team is a group of threads that work together. `Team` has what is common to all of them, and
// its `Threads` are some lanes of a warp, a block, several blocks or one thread of the host.
//
// The protocol of barriers and leaders rests on one invariant: all threads make the same calls in
// the same order. Thread 0 is the leader. Work for one thread, such as a `Once` or a loop's test,
// splits a barrier in two, so that any amount of it in a row costs one barrier:
//
//     all threads   --work--+                             +--work--+--work--
//                           | sync_for_leader()    sync() |        | sync()
//     the leader            +--Once--test--Once-----------+
//                                                 or release(verdict)
//
// After `sync_for_leader` the leader sees all earlier writes, and the others need not have waited.
// `release` makes them wait for the leader and gives them its verdict. `sync` does whatever is left
// of a barrier: all of it after common work, half after the leader's, and nothing after a release.
//
// The library's parts make use of that. Each begins with the barrier that it needs, which is `sync`
// if all threads work and `sync_for_leader` if one does, and ends with none. A fold is a barrier
// too. Its result would have to reach every block unless only the leader reads it next, so a list
// of parts sets `leader_is_next` before each part from the `begins_with_leader` of the one after
// it. That is a hint, and either value is correct. A user sees none of this: the members
// that take a body end with a whole barrier, and engine/part.cuh puts one on each side of a
// user's code.
//
// Each kind of threads has these members:
//
//   rank(), size()            this thread's number, and the number of threads;
//   sync(), sync_for_leader(), release(verdict)    the barriers above;
//   fold_for_all(...)         a barrier that gives all the fold of the first threads' values;
//   fold_into(...)            a fold into memory, which is visible after the next `sync`;
//   scan(value)               the sum of the values of the threads before this one, and of all;
//   share(...)                a call of a body for each of this thread's items;
//   fold_share(...)           the fold of this thread's terms;
//   scan_share(...)           the calls of `exclusive_sum` for this thread's items;
//   call(...), join(...) and their like: calls of a user's code, which may exist for one side only;
//   note_step(where)          a note of the step, if there is one, that later faults belong to.
#pragma once
#include "muda_like/team/threads.cuh"

namespace muda_like::detail {

/// The type in which a team adds values of type `T`. Small integers and `bool` become `int`.
template <class T>
using SumOf = std::conditional_t<std::integral<T> && sizeof(T) < sizeof(int), int, T>;

/// The type in which a team reduces values of type `T` that start from an `Init`.
template <class T, class Init>
using ReductionOf = std::common_type_t<
    Init, std::conditional_t<std::is_arithmetic_v<Init> && std::is_arithmetic_v<T>, T, Init>>;

template <class Term, int... axis>
__host__
__device__ std::invoke_result_t<Term&, IndexOf<std::remove_cvref_t<Term>, axis, sizeof...(axis)>...>
    term_at(std::integer_sequence<int, axis...>);

/// The type of the terms that `Term` gives for the count `N`.
template <class Term, class N>
using TermOf = std::remove_cvref_t<decltype(term_at<Term>(
    std::make_integer_sequence<int, CountOf<N>::rank>{}))>;

/// A reference to a body, which is therefore never copied, even if it is mutable.
template <class F, class Threads>
struct ByReference : PassesIndicesOn {
  template <int position, int rank>
  using Index = IndexOf<std::remove_cv_t<F>, position, rank>;

#pragma nv_exec_check_disable
  template <class... I>
  __host__ __device__ __forceinline__ auto operator()(I... indices) const {
    return Threads::call_in_place(f, indices...);
  }

  F& f;
};

template <class F>
inline constexpr bool is_by_reference = false;
template <class F, class Threads>
inline constexpr bool is_by_reference<ByReference<F, Threads>> = true;

/// All that one thread knows about its team. Every copy of the `Team` refers to it.
template <class Threads>
struct TeamState : Threads {
  char* shared = nullptr;  ///< The team's shared memory, which its body takes piece by piece.
  unsigned shared_bytes = 0, used_bytes = 0;
  /// It is set, unless it is null, if the team ends early. A fold then knows that it lacks terms.
  bool* has_failed = nullptr;
  /// It is true if the team is one block with a thread for each item of the running part. The
  /// compiler knows the value, and then leaves out the loop and the check of the count.
  bool is_wide_enough = false;
  bool leader_is_next = false;
};

/// What a body gets as `team`. A copy acts as the same team. Users may call the members down to
/// `shared`, and the others are for the library's own parts.
///
/// A count `n` is any that `ParallelFor` takes, other than teams, and is the same in every thread.
/// If `ParallelFor` would refuse it, the team's threads end and the next `synchronize` throws.
///
/// The members serve both sides, and call into code that only one side has. Those that lead to a
/// user's body return `auto`, for the reason that team/host_threads.cuh gives.
template <class Threads>
class Team {
 public:
  static constexpr bool is_host = Threads::is_host;

  __host__ __device__ explicit Team(TeamState<Threads>& state) : state_{&state} {}

  /// Returns this thread's number in the team.
#pragma nv_exec_check_disable
  [[nodiscard]] __host__ __device__ __forceinline__ static int rank() { return Threads::rank(); }
  /// Returns the number of threads in the team.
#pragma nv_exec_check_disable
  [[nodiscard]] __host__ __device__ __forceinline__ static int size() { return Threads::size(); }
  /// Waits for all the threads, after which each sees the writes of all.
#pragma nv_exec_check_disable
  __host__ __device__ __forceinline__ void sync() const { state_->sync(); }

  /// Shares out `f(j)` for each `j < n`, or `f(x, y, ...)` for each point of a box, among the
  /// threads, and ends with a barrier.
  template <Count N, class F>
  __host__ __device__ __forceinline__ void for_each(N n, F&& f, const Where& where = {}) const {
    share(detail::count_of(n), ByReference<std::remove_reference_t<F>, Threads>{{}, f}, where);
    sync();
  }

  /// Returns to every thread the sum of the terms for those indices, with the same bits on every
  /// run. With no terms its bytes are zero. It ends with a barrier.
#pragma nv_exec_check_disable
  template <Count N, class Term>
  __host__ __device__ __forceinline__ auto sum(N n, Term&& term, const Where& where = {}) const {
    using T = SumOf<TermOf<Term, N>>;
    return fold(detail::count_of(n), term, Plus<T>{}, T(BytesOf<T>{}.get()), where);
  }

  /// Returns to every thread the fold of `init` and the terms by `op`, which must be associative
  /// and commutative. The result has the type of `init`, or the common type if `init` and the terms
  /// are numbers. It ends with a barrier.
#pragma nv_exec_check_disable
  template <Count N, class Term, class Op, class Init>
  __host__ __device__
  __forceinline__ auto reduce(N n, Term&& term, Op op, Init init, const Where& where = {}) const {
    using T = ReductionOf<TermOf<Term, N>, Init>;
    return fold(detail::count_of(n), term, op, static_cast<T>(init), where);
  }

  /// Calls `f(j, before)` for each `j < n`, where `before` is the sum of `term(i)` for all `i < j`,
  /// and returns the sum of all the terms to every thread. The sums have the type of `sum`, start
  /// from zero bytes, and have the same bits on every run. A call of `f` may overwrite what its own
  /// term has read, but not what another reads. It ends with a barrier.
#pragma nv_exec_check_disable
  template <LinearCount N, class Term, class F>
  __host__ __device__
  __forceinline__ auto exclusive_sum(N n, Term&& term, F&& f, const Where& where = {}) const {
    using Each = ByReference<std::remove_reference_t<Term>, Threads>;
    const auto range = detail::count_of(n);
    const std::int64_t count = items<Each>(range, where);
    if constexpr (OneSignature<std::remove_cvref_t<F>>) items<std::remove_cvref_t<F>>(range, where);
    const auto total = Threads::template scan_share<SumOf<TermOf<Term, N>>>(
        *state_, range.first(), count, Each{{}, term}, f);
    sync();
    return total;
  }

  /// Calls `f()` in one thread, between two barriers.
#pragma nv_exec_check_disable
  template <class F>
  __host__ __device__ __forceinline__ void once(F&& f) const {
    sync_for_leader();
    if (is_leader()) Threads::call_in_place(f);
    sync();
  }

  /// Returns the next `n` elements of the team's shared memory, aligned for `T` and uninitialized.
  /// Asking for more than was reserved ends the team's threads, and the next `synchronize` throws.
  template <class T, std::integral N>
  [[nodiscard]] __host__ __device__ __forceinline__ View<T> shared(N n,
                                                                   const Where& where = {}) const {
    static_assert(alignof(T) <= 16, "a team's shared memory is aligned to at most 16 bytes");
    constexpr unsigned alignment = alignof(T);
    const unsigned first = (state_->used_bytes + alignment - 1) / alignment * alignment;
    const auto count = static_cast<std::uint64_t>(n);
    if (count > INT32_MAX || first + count * sizeof(T) > state_->shared_bytes) [[unlikely]] {
      if (is_leader()) {
        report_bad_count(
            where,
            {"%lld elements of %lld bytes do not fit in a team's shared memory, of which %lld "
             "bytes are in use and %lld were reserved",
             static_cast<long long>(n),
             sizeof(T),
             first,
             {},
             state_->shared_bytes});
      }
      give_up();
    }
    state_->used_bytes = first + static_cast<unsigned>(count * sizeof(T));
    return View{reinterpret_cast<T*>(state_->shared + first), static_cast<unsigned>(count)}.named(
        "a team's shared memory");
  }

  [[nodiscard]] __host__ __device__ TeamState<Threads>& state() const { return *state_; }
  [[nodiscard]] __host__ __device__ __forceinline__ static bool is_leader() { return rank() == 0; }
#pragma nv_exec_check_disable
  __host__ __device__ __forceinline__ void sync_for_leader() const { state_->sync_for_leader(); }
#pragma nv_exec_check_disable
  __host__ __device__ __forceinline__ static void note_step(const Where* where) {
    Threads::note_step(where);
  }

  /// Calls a body that takes no index. A mutable body is copied first.
#pragma nv_exec_check_disable
  template <class F>
  __host__ __device__ __forceinline__ static auto call(const F& f) {
    return Threads::call(f);
  }

  /// Calls a copy of a body with this team and the `indices`.
#pragma nv_exec_check_disable
  template <class F, class... I>
  __host__ __device__ __forceinline__ auto call_with_team(const F& f, I... indices) const {
    Team same = *this;
    return Threads::call_with_team(f, same, indices...);
  }

  /// Has the leader call `test` once all earlier writes are visible, and returns the result to all.
#pragma nv_exec_check_disable
  template <class Test>
  __host__ __device__ __forceinline__ auto evaluate(const Test& test, const Where& where) const {
    static_assert(std::same_as<decltype(call(test)), bool>, "a test must return bool");
    sync_for_leader();
    note_step(&where);
    return state_->release(is_leader() && call(test));
  }

  /// Returns the number of items in `range`, or ends the team if `ParallelFor` would refuse them
  /// for the body `F`. One thread `reports` that.
#pragma nv_exec_check_disable
  template <class F, class Range>
  __host__ __device__ __forceinline__ std::int64_t items(const Range& range, const Where& where,
                                                         bool reports = is_leader()) const {
    if constexpr (is_host) static_cast<void>(range.most(where));
    const std::int64_t n = range.load();
#ifdef __CUDA_ARCH__
    if (!Range::is_box && state_->is_wide_enough)
      __builtin_assume(static_cast<std::uint64_t>(n) <= 1024);
#endif
    if (!range.template accepts<F>(n, where, reports)) give_up();
    return n;
  }

  /// Calls the body `f` for this thread's share of the items of `range`, with no barrier.
#pragma nv_exec_check_disable
  template <class Range, class F>
  __host__ __device__
  __forceinline__ auto share(const Range& range, const F& f, const Where& where) const {
    Threads::share(*state_, range, items<F>(range, where), f);
  }

 private:
  [[noreturn]] __host__ __device__ __forceinline__ void give_up() const {
    if (state_->has_failed != nullptr) *state_->has_failed = true;
    exit_kernel();
  }

#pragma nv_exec_check_disable
  template <class Range, class Term, class Op, class T>
  __host__ __device__ __forceinline__ auto fold(const Range& range, Term& term, const Op& op,
                                                const T& init, const Where& where) const {
    const std::int64_t n = items<ByReference<Term, Threads>>(range, where);
    const T value =
        Threads::fold_share(*state_, range, n, ByReference<Term, Threads>{{}, term}, op, init);
    // A plain sum starts from zero, so it is cheaper to count every thread.
    const int valid = is_plain_sum<T, Op> ? size() : static_cast<int>(clamp(n, 1, size()));
    return detail::finish_fold<Threads>(n != 0, state_->fold_for_all(value, valid, op), op, init);
  }

  TeamState<Threads>* state_;
};

}  // namespace muda_like::detail
