// The host's threads, which are OpenMP's. No other file of the library depends on the compiler's
// flag for that, and what does here has a name of its own for each setting. So units that were
// built with and without the flag can be in one program, and share an `Executor`.
#pragma once
#ifdef _OPENMP
#include <omp.h>
#endif

#include "muda_like/team/workers.cuh"

namespace muda_like::detail {

/// OpenMP ends the process if it cannot start a thread, so larger numbers are refused.
inline constexpr int most_host_threads = 1024;

struct WithoutOpenMp {
  static int all_threads() { return 1; }
  static constexpr Workers::Spread spread = nullptr;
};

#ifdef _OPENMP
struct WithOpenMp {
  static int all_threads() { return std::min(omp_get_max_threads(), most_host_threads); }

  /// It always asks for all the threads, since OpenMP may end those that a region leaves out.
  static void spread(const Workers::Job& job, int threads) {
#pragma omp parallel num_threads(threads)
    {
      if (job.sharing == Sharing::fixed) {  // NOLINT(bugprone-branch-clone)
#pragma omp for schedule(static) nowait
        for (int piece = 0; piece < job.pieces; ++piece) job.run(job.context, piece);
      } else {
#pragma omp for schedule(dynamic) nowait
        for (int piece = 0; piece < job.pieces; ++piece) job.run(job.context, piece);
      }
    }
  }
};
using ThreadsOfUnit = WithOpenMp;
#else
using ThreadsOfUnit = WithoutOpenMp;
#endif

/// Returns that many workers, or throws if `Threads` cannot give them.
template <class Threads>
Workers workers_of(std::int64_t count, const Where& where) {
  if (count < 1 || count > most_host_threads) {
    raise(where,
          format("an Executor takes from 1 to %lld threads, not %lld", most_host_threads, count));
  }
  if (count > 1 && std::same_as<Threads, WithoutOpenMp>) {
    raise(where,
          format("%lld threads need OpenMP: link the CMake target muda_like::openmp, or give "
                 "nvcc the flag -Xcompiler=-fopenmp",
                 count));
  }
  return {static_cast<int>(count), Threads::spread};
}

}  // namespace muda_like::detail
