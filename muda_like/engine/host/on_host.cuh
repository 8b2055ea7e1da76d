#pragma once
#include "muda_like/engine/part.cuh"
#include "muda_like/team/host_threads.cuh"

namespace muda_like {
namespace detail {

/// Runs the steps at once, in order, and shares the work of each among the `workers`.
template <class... S>
auto run_on_host(const Workers& workers, const S&... steps) {
  const auto parts = detail::parts_of(steps...);
  const HostScope scope;
  TeamState<HostThreads> thread{{workers}};
  Team team{thread};
  parts.run(team);
}

}  // namespace detail

/// Runs the steps at once, in order, in the calling thread, with no GPU and no driver. It is for
/// debuggers, sanitizers and machines that have no GPU.
///
/// Each step needs `fused()`, bodies must be `__host__ __device__`, and views must be of host
/// memory. Every team has one thread. A fault is thrown at once as an `Error`, and whatever a body
/// throws passes through. It returns nothing.
template <Step... S>
auto on_host(const S&... steps) {
  detail::run_on_host({}, steps...);
}

}  // namespace muda_like
