// A team is a group of threads that work together, and that all make the same calls in the same
// order. `Team` has what is common to all of them. Its `Threads` are some lanes of a warp, a block
// or several blocks, and say how these synchronize:
//
//   rank(), size()       this thread's number, and the number of threads;
//   sync()               a barrier, after which every thread sees all earlier writes;
//   sync_for_leader()    the first half of one, after which thread 0 sees them and works alone;
//   release(verdict)     the second half, which gives thread 0's `verdict` to every thread;
//   fold_for_all(...)    a barrier that gives every thread the fold of the first threads' values;
//   fold_into(...)       a fold whose result goes to memory, and is visible after the next `sync`.
#pragma once
#include "muda_like/loop/count.cuh"
#include "muda_like/team/threads.cuh"

namespace muda_like::detail {

/// The type in which a team adds values of type `T`. Small integers and `bool` become `int`.
template <class T>
using SumOf = std::conditional_t<std::integral<T> && sizeof(T) < sizeof(int), int, T>;

/// The type in which a team reduces values of type `T` that start from an `Init`.
template <class T, class Init>
using ReductionOf = std::common_type_t<
    Init, std::conditional_t<std::is_arithmetic_v<Init> && std::is_arithmetic_v<T>, T, Init>>;

template <class Term>
using TermOf = std::remove_cvref_t<std::invoke_result_t<Term&, IndexOf<std::remove_cvref_t<Term>>>>;

/// A team's shared memory, which its body takes piece by piece.
struct TeamMemory {
  /// Returns the next `n` elements. If they do not fit, the thread that `reports` does so, and the
  /// caller ends.
  template <class T>
  [[nodiscard]] __host__ __device__ __forceinline__ View<T> take(std::int64_t n, bool reports,
                                                                 const Where& where) {
    static_assert(alignof(T) <= 16, "a team's shared memory is aligned to at most 16 bytes");
    constexpr unsigned alignment = alignof(T);
    const unsigned first = (used + alignment - 1) / alignment * alignment;
    const auto count = static_cast<std::uint64_t>(n);
    if (count > INT32_MAX || first + count * sizeof(T) > bytes) [[unlikely]] {
      if (reports) {
        report_bad_count(
            where,
            {"%lld elements of %lld bytes do not fit in a team's shared memory, of which %lld "
             "bytes are in use and %lld were reserved",
             n,
             sizeof(T),
             first,
             {},
             bytes});
      }
      exit_kernel();
    }
    used = first + static_cast<unsigned>(count * sizeof(T));
    return View{reinterpret_cast<T*>(start + first), static_cast<unsigned>(count)}.named(
        "a team's shared memory");
  }

  char* start = nullptr;
  unsigned bytes = 0, used = 0;
};

/// What a body gets as `team`. Users may call `rank`, `size`, `sync` and the members down to
/// `shared`. The others are for the library's own parts.
///
/// A count `n` is an integer or a count in device memory, and is the same in every thread. If it is
/// negative or too large for the body's index, the team's threads end and the next `synchronize`
/// throws.
template <class Threads>
class Team : public Threads {
 public:
  __device__ explicit Team(const Threads& threads) : Threads{threads} {}

  /// Shares out `f(j)` for each `j < n` among the threads, and ends with a barrier.
  template <LinearCount N, class F>
  __device__ __forceinline__ void for_each(N n, F&& f, Where where = {}) {
    each<std::remove_cvref_t<F>>(n, where, [&](auto index, bool /*is_first*/) { f(index); });
    this->sync();
  }

  /// Returns to every thread the sum of `term(j)` for each `j < n`, with the same bits on every
  /// run. With no terms its bytes are zero. It ends with a barrier.
  template <LinearCount N, class Term>
  __device__ __forceinline__ auto sum(N n, Term&& term, Where where = {}) {
    using T = SumOf<TermOf<Term>>;
    const T zero = BytesOf<T>{}.get();
    return fold(n, term, Plus<T>{}, zero, where, [](const T& total) { return total; });
  }

  /// Does the same with `op`, which must be associative and commutative, and applies `init` once.
  /// The result has the type of `init`, or the common type if `init` and the terms are numbers.
  template <LinearCount N, class Term, class Op, class Init>
  __device__ __forceinline__ auto reduce(N n, Term&& term, Op op, Init init, Where where = {}) {
    using T = ReductionOf<TermOf<Term>, Init>;
    const auto start = static_cast<T>(init);
    return fold(n, term, op, start, where,
                [&](const T& total) { return detail::call_with_values<T>(op, start, total); });
  }

  /// Calls `f()` in one thread, between two barriers.
  template <class F>
  __device__ void once(F&& f) {
    this->sync_for_leader();
    if (is_leader()) f();
    this->sync();
  }

  /// Returns the next `n` elements of the team's shared memory, aligned for `T` and uninitialized.
  /// Asking for more than was reserved ends the team's threads, and the next `synchronize` throws.
  template <class T, std::integral N>
  [[nodiscard]] __device__ __forceinline__ View<T> shared(N n, Where where = {}) {
    return memory.take<T>(static_cast<std::int64_t>(n), is_leader(), where);
  }

  [[nodiscard]] __device__ bool is_leader() const { return this->rank() == 0; }

  /// Has the leader call `test` once all earlier writes are visible, and returns the result to all.
  template <class Test>
  __device__ bool evaluate(const Test& test, const Where& where) {
    static_assert(std::same_as<decltype(detail::call_body(test)), bool>, "a test must return bool");
    this->sync_for_leader();
    note_step(where);
    return this->release(is_leader() && detail::call_body(test));
  }

  /// Calls the body `f` for this thread's share of the items of `range`, with no barrier.
  template <class Range, class F>
  __device__ __forceinline__ void share(const Range& range, const F& f, const Where& where) const {
    const auto unchecked = static_cast<std::uint64_t>(range.load());
    if (!Range::is_box && is_wide_enough) __builtin_assume(unchecked <= 1024);
    const std::int64_t count = detail::items_for<F>(range, where);
    detail::with_numbers(range, f, [&]<class Flat>(const Flat& flat) {
      using Counter = CounterFor<IndexOf<Flat>>;
#pragma unroll 1
      for (auto i = static_cast<Counter>(this->rank()); i < static_cast<Counter>(count);
           i += this->size()) {
        detail::call_body(flat, static_cast<IndexOf<Flat>>(i));
        if (is_wide_enough) break;
      }
    });
  }

  /// True if the team is one block with a thread for each item of the running part. The compiler
  /// knows the value, and then leaves out the loop and the check of the count.
  bool is_wide_enough = false;
  /// A hint that what follows the running part is work for the leader alone.
  bool leader_is_next = false;
  TeamMemory memory;

 private:
  /// Calls `visit(index, is_first)` for this thread's share of the indices, and returns their
  /// count.
  template <class F, class N, class Visit>
  __device__ __forceinline__ std::int64_t each(const N& n, const Where& where,
                                               const Visit& visit) const {
    using Index = IndexOf<F>;
    using Counter = CounterFor<Index>;
    const auto range = detail::count_of(n);
    const std::int64_t count = detail::items_for<F>(range, where, is_leader());
    const auto rank = static_cast<Counter>(this->rank());
    const auto past = static_cast<Counter>(count);
    const auto at = [&](Counter i) {
      return static_cast<Index>(i + static_cast<Counter>(range.first()));
    };
    if constexpr (Threads::fixed_size != 0) {
      // In this form the compiler unrolls the loop if it knows the count.
      __builtin_assume(rank < Threads::fixed_size);
      for (Counter done = 0; done < past; done += Threads::fixed_size) {
        if (done + rank < past) visit(at(done + rank), done == 0);
      }
    } else {
#pragma unroll 1
      for (Counter i = rank; i < past; i += this->size()) visit(at(i), i == rank);
    }
    return count;
  }

  /// Returns `finish` of the fold of the terms, or `empty` if there are none.
  template <class N, class Term, class Op, class T, class Finish>
  __device__ __forceinline__ T fold(const N& n, Term& term, const Op& op, const T& empty,
                                    const Where& where, const Finish& finish) {
    T value = empty;
    const std::int64_t count =
        each<std::remove_cv_t<Term>>(n, where, [&](auto index, bool is_first) {
          const T next = detail::convert_result<T>(term(index));
          value = is_first && !is_plain_sum<T, Op> ? next
                                                   : detail::call_with_values<T>(op, value, next);
        });
    // A plain sum starts from zero, so in a team of fixed size it is cheaper to count every thread.
    const bool counts_all = is_plain_sum<T, Op> && Threads::fixed_size != 0;
    const int valid = counts_all ? this->size() : static_cast<int>(clamp(count, 1, this->size()));
    const T total = this->fold_for_all(value, valid, op);
    return count == 0 ? empty : finish(total);
  }
};

}  // namespace muda_like::detail
