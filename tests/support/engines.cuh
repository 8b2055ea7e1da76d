#pragma once
#include "muda_like/fuse.cuh"
#include "tests/support/gpu.cuh"

namespace testing {

/// Calls `check` with `step` as it is, in a `Graph` and in a `Fuse`.
template <class S, class Check>
void under_each_engine(const S& step, const Check& check) {
  const Graph graph{step};
  for (const AnyStep& engine : {AnyStep{step}, AnyStep{std::cref(graph)}, AnyStep{Fuse{step}}})
    check(engine);
}

}  // namespace testing
