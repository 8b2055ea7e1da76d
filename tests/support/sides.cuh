// For the tests of what a step means, which are built twice: for the GPU's engines, and with
// ON_HOST for the host. There MUDA_LIKE_TEST_THREADS sets the number of threads.
#pragma once
#include "muda_like/fuse.cuh"
#include "muda_like/portable.cuh"
#include "tests/support/gpu.cuh"

namespace testing {

#ifdef ON_HOST
inline constexpr bool is_on_host = true;
#else
inline constexpr bool is_on_host = false;
#endif

inline int host_threads() {
  const char* const asked = std::getenv("MUDA_LIKE_TEST_THREADS");
  return asked != nullptr ? std::stoi(asked) : 1;
}

/// Memory on the side under test.
struct Side : Arena {
  Side() : Arena{is_on_host ? Executor::host(host_threads()) : Executor::gpu({})} {}

  template <class T>
  View<T> make(const std::vector<T>& values) {
    return array(values, "made");
  }
  template <class T>
  View<T, 0> holding(T value) {
    return make(std::vector{value}).element(0);
  }
};

template <Step S>
void run(const S& step) {
  if constexpr (is_on_host) {
    // An executor would compile the kernels too.
    detail::run_on_host(detail::workers_of<detail::ThreadsOfUnit>(host_threads(), {}), step);
  } else {
    on({}).then(step).synchronize();
  }
}

template <class T, int Rank>
auto read(View<T, Rank> view) {
  std::vector<std::remove_const_t<T>> values(static_cast<std::size_t>(view.size()));
  run(Copy{view, values});
  return values;
}

template <class T>
auto get(View<T, 0> view) {
  return read(view)[0];
}

/// Calls `check` once for each engine, with a function that runs `step` under it and waits.
template <bool fusable = true, Step S, class Check>
void for_each_engine(const S& step, const Check& check) {
  check([&] { run(step); });
  if constexpr (!is_on_host) {
    DeviceVar<int> pass;
    const Graph graph{step};
    const Graph looped{Fill{pass, 0}, While{Below{pass, 1}, step, Once{Add{pass}}}};
    check([&] { run(graph); });
    if (can_loop()) check([&] { run(looped); });
    if constexpr (fusable) check([&] { run(Fuse{step}); });
  }
}

}  // namespace testing
