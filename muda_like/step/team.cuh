// A team is a group of threads that work together, and that all make the same calls in the same
// order. `Team` has what is common to all of them. Its `Threads` say which threads these are and
// how they synchronize, by these members:
//
//   rank(), size()            this thread's number, and the number of threads;
//   sync()                    a barrier, after which every thread sees all earlier writes;
//   sync_for_leader()         the first half of one, after which thread 0 sees them and only it may
//                             work;
//   release(verdict)          the second half, which gives thread 0's `verdict` to every thread;
//   fold_for_leader(...)      the first half, which also gives thread 0 a fold of the threads'
//   values.
#pragma once
#include "muda_like/step/count.cuh"
#include "muda_like/step/fold.cuh"

namespace muda_like::detail {

/// The threads of one block.
struct BlockThreads {
  [[nodiscard]] __device__ static int rank() { return static_cast<int>(threadIdx.x); }
  [[nodiscard]] __device__ static int size() { return static_cast<int>(blockDim.x); }
  __device__ static void sync() { __syncthreads(); }
  __device__ static void sync_for_leader() { __syncthreads(); }
  __device__ static bool release(bool verdict) { return __syncthreads_or(verdict) != 0; }

  /// The fold of the block is the whole result, and has passed a barrier already.
  template <class T, class Op>
  __device__ static T fold_for_leader(const T& of_block, int /*blocks*/, const Op& /*op*/) {
    return of_block;
  }
};

/// What a part gets as `team`. Users may call `rank`, `size`, `sync`, `for_each` and `once`. The
/// other members are for the library's own parts.
template <class Threads>
class Team : public Threads {
 public:
  __device__ explicit Team(const Threads& threads) : Threads{threads} {}

  /// Shares out `f(i)` for each `i < n` among the threads, and ends with a barrier. A count that is
  /// negative or too large for `f`'s index ends the kernel, and the next `synchronize` throws.
  template <std::integral N, class F>
  __device__ void for_each(N n, F&& f, Where where = {}) {
    using Body = std::remove_cvref_t<F>;
    const std::int64_t count = detail::items_for<Body>(detail::count_of(n), where);
    for (std::int64_t i = this->rank(); i < count; i += this->size())
      f(static_cast<IndexOf<Body>>(i));
    this->sync();
  }

  /// Calls `f()` in one thread, between two barriers.
  template <class F>
  __device__ void once(F&& f) {
    this->sync_for_leader();
    if (is_leader()) f();
    this->sync();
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
    if (!Range::is_box && is_wide_enough)
      __builtin_assume(static_cast<std::uint64_t>(range.load()) <= 1024);
    const std::int64_t count = detail::items_for<F>(range, where);
    detail::with_flat(range, f, [&]<class Flat>(const Flat& flat) {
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
};

}  // namespace muda_like::detail
