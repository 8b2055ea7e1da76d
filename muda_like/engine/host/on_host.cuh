#pragma once
#include "muda_like/engine/part.cuh"
#include "muda_like/team/host_threads.cuh"

namespace muda_like {
namespace detail {

/// A static object whose destructor tells why the program is exiting, if that is inside `on_host`.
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

class HostScope : NotCopyable {
 public:
  HostScope() {
    static const ExplainsExit at_exit;
    RunsOnHost::add(1);
  }
  ~HostScope() {
    RunsOnHost::add(-1);
    step_on_host = outer_;
  }

 private:
  const Where* outer_ = step_on_host;
};

}  // namespace detail

/// Runs the steps at once, in order, in the calling thread, with no GPU and no driver. It is for
/// debuggers, sanitizers and machines that have no GPU.
///
/// Each step needs `fused()`, bodies must be `__host__ __device__`, and views must be of host
/// memory. Every team has one thread. A fault is thrown at once as an `Error`, and whatever a body
/// throws passes through. It returns nothing.
template <Step... S>
auto on_host(const S&... steps) {
  const auto parts = detail::parts_of(steps...);
  const detail::HostScope scope;
  detail::TeamState<detail::HostThreads> thread{};
  detail::Team team{thread};
  parts.run(team);
}

}  // namespace muda_like
