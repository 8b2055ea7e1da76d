// The host's threads, among which a step shares out its work.
//
// The work is cut into numbered pieces, and each piece is done by one thread. How the threads are
// started is left to a function that an `Executor` supplies, so only a program that asks for
// threads needs OpenMP. The invariant is that nothing which a caller can see depends on which
// thread took a piece: results are combined in the order of the pieces, and of several exceptions
// the caller gets that of the first piece, as it would from one thread.
#pragma once
#include <atomic>
#include <exception>

#include "muda_like/view/index.cuh"

namespace muda_like::detail {

/// A static object whose destructor tells why the program is exiting, if that is inside a step.
struct ExplainsExit {
  ~ExplainsExit() {
    if (RunsOnHost::get() == 0) return;
    const std::string message = locate(
        step_on_host != nullptr ? *step_on_host : Where{},
        "the program exited inside on_host, as it does if the host calls a __device__ function. "
        "Make each body, run and operator that the steps use __host__ __device__");
    std::fprintf(stderr, "muda_like: %s\n", message.c_str());
  }
};

/// Marks the calling thread as one that runs steps on the host, until the end of the scope.
class HostScope : NotCopyable {
 public:
  explicit HostScope(const Where* step = step_on_host) {
    static const ExplainsExit at_exit;
    RunsOnHost::add(1);
    step_on_host = step;
  }
  ~HostScope() {
    RunsOnHost::add(-1);
    step_on_host = outer_;
  }

 private:
  const Where* outer_ = step_on_host;
};

/// The numbers below `n`, cut into `count` runs whose lengths differ by at most one.
struct Pieces {
  /// Makes as many pieces as are `wanted`, unless they would then be shorter than `least`.
  Pieces(std::int64_t items, std::int64_t wanted, std::int64_t least = 1)
      : n{items}, count{static_cast<int>(clamp(items / least, 1, wanted))} {}

  /// Returns the first number of a piece. That of piece `count` is `n`.
  [[nodiscard]] std::int64_t first(int piece) const {
    return n / count * piece + min_of(piece, n % count);
  }

  std::int64_t n;
  int count;
};

/// The result of one piece. A vector of plain `bool` could not be written by several threads.
template <class T>
struct Boxed {
  T value;
};

/// How pieces go to threads. Fixed shares keep each thread's memory in its own cache from step to
/// step. On demand, a thread takes the next piece when it is free, which suits uneven work.
enum class Sharing : bool { fixed, on_demand };

/// The elements that make it worth waking a thread, for work as light as a copy.
inline constexpr std::int64_t light_piece = 16'384;

/// Returns the pieces of light work whose result must not depend on the number of threads.
inline Pieces light_pieces(std::int64_t n) { return {n, 1024, light_piece}; }

class Workers {
 public:
  /// The work of one step. It throws nothing.
  struct Job {
    void (*run)(const void* context, int piece);
    const void* context;
    int pieces;
    Sharing sharing;
  };
  /// Has some threads run each piece of a job once, and returns when they are done.
  using Spread = void (*)(const Job&, int threads);

  /// Makes the calling thread do all the work, in order.
  Workers() = default;
  Workers(int count, Spread spread) : count_{count}, spread_{spread} {}

  [[nodiscard]] int count() const { return count_; }

  /// Calls `f(piece)` for each `piece < pieces`.
  template <class F>
  void for_each(int pieces, Sharing sharing, const F& f) const {
    run({[](const void* body, int piece) { (*static_cast<const F*>(body))(piece); }, &f, pieces,
         sharing});
  }

  /// Calls `f(first, past)` for runs that together hold each number below `n`. Only a single run is
  /// shorter than `least`.
  template <class F>
  void for_runs(std::int64_t n, Sharing sharing, std::int64_t least, const F& f) const {
    constexpr std::int64_t pieces_on_demand = 32;
    const Pieces pieces{
        n, sharing == Sharing::fixed || count_ == 1 ? count_ : pieces_on_demand * count_, least};
    if (n == 0) return;
    // With nvcc 12.8 `F` may be less visible than this lambda, and g++ warns if it is captured.
    const void* const body = &f;
    for_each(pieces.count, sharing, [&](int piece) {
      (*static_cast<const F*>(body))(pieces.first(piece), pieces.first(piece + 1));
    });
  }

 private:
  /// A job whose pieces may throw.
  struct Guarded {
    static void run(const void* context, int piece) noexcept {
      const Guarded& self = *static_cast<const Guarded*>(context);
      if (piece > self.failed_piece.load(std::memory_order_relaxed)) return;
      try {
        const HostScope scope{self.step};
        self.job.run(self.job.context, piece);
      } catch (...) {
        const std::lock_guard guard{self.lock};
        if (piece > self.failed_piece) return;
        self.failed_piece = piece;
        self.failure = std::current_exception();
      }
    }

    const Job& job;
    const Where* step = step_on_host;
    mutable std::atomic<int> failed_piece = INT32_MAX;
    mutable std::exception_ptr failure{};
    mutable std::mutex lock{};  // NOLINT(readability-redundant-member-init)
  };

  void run(const Job& job) const {
    if (count_ == 1 || job.pieces == 1) {
      for (int piece = 0; piece < job.pieces; ++piece) job.run(job.context, piece);
      return;
    }
    const Guarded guarded{job};
    spread_({Guarded::run, &guarded, job.pieces, job.sharing}, count_);
    if (guarded.failure) std::rethrow_exception(guarded.failure);
  }

  int count_ = 1;
  Spread spread_ = nullptr;
};

}  // namespace muda_like::detail
