#pragma once
#include "muda_like/host/host_team.cuh"

namespace muda_like {

/// Runs the steps at once, in order, in the calling thread, with no GPU and no driver. It is for
/// debuggers, sanitizers and machines that have no GPU.
///
/// Each step needs `fused()`, bodies must be `__host__ __device__`, and views must be of host
/// memory. Every team has one thread. A fault is thrown at once as an `Error`, and whatever a body
/// throws passes through.
template <Step... S>
void on_host(const S&... steps) {
  struct RestoresStep {
    ~RestoresStep() { detail::step_on_host = outer; }
    const detail::Where* outer = detail::step_on_host;
  };
  const auto parts = detail::parts_of(steps...);
  const RestoresStep scope;
  detail::HostTeam team;
  parts.run(team);
}

}  // namespace muda_like
