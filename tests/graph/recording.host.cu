// How much is recorded, and what a recording refuses because a replay could not repeat it.
#include <optional>

#include "muda_like/algorithms/cub.cuh"
#include "muda_like/fuse.cuh"
#include "tests/support/host.cuh"

TEST_CASE("a chain of branches is recorded in quadratic time") {
  const Balanced balanced;
  const Once step{Pause{0}};
  int recorded = 0;
  AnyStep chain = [&](StreamView s) { ++recorded, step(s); };
  for (int depth = 0; depth < 14; ++depth) chain = If{Below{}, step, chain};
  const Graph graph{chain};
  CHECK(recorded <= 14);
}

TEST_CASE("a swap of owners is unrolled or refused") {
  const Balanced balanced;
  DeviceBuffer<int> now(1);
  DeviceBuffer<int> next(1);
  int passes = 0;
  const auto swap = [&](StreamView s) { ++passes, Fill{next, 1}(s), std::swap(now, next); };
  const Graph unrolled{Repeat{2000, swap}};
  CHECK(passes == 2000);
  const Graph looped{Repeat{2000, swap, swap}};
  CHECK(passes < 2500);
  CHECK_ERROR("a swap of owners keeps this Repeat", const Graph g{Repeat{100'000, swap}});
  CHECK_ERROR("a swap of owners on the host", on({}).then(While{Below{}, swap}));
  const Graph even{swap};
  const Graph odd{swap};
  CHECK_ERROR("a Graph whose steps swap owners", on({}).then(Repeat{2, even}));
  CHECK_NOTHROW(on({}).then(Repeat{3, even, odd}, Repeat{3, looped}));
}

TEST_CASE("dropping an owner in a body is no swap but replacing one is") {
  const Balanced balanced;
  const Stream stream;
  const auto in_a_loop = [&](const AnyStep& step) { on(stream).then(Graph{While{Below{}, step}}); };
  std::optional<DeviceBuffer<int>> older = DeviceBuffer<int>::temporary(10, stream);
  DeviceBuffer<int> ordinary(10);
  CHECK_NOTHROW(in_a_loop([&](StreamView) { older.reset(); }));
  CHECK_NOTHROW(in_a_loop([&](StreamView) { const auto dropped = std::move(ordinary); }));
  CHECK_NOTHROW(in_a_loop([&](StreamView s) { older = DeviceBuffer<int>::temporary(10, s); }));
  CHECK_ERROR("a swap of owners",
              in_a_loop([&](StreamView s) { older = DeviceBuffer<int>::temporary(10, s); }));
  CHECK_ERROR("a swap of owners", in_a_loop([&](StreamView) { std::swap(*older, ordinary); }));
}

TEST_CASE("steps in a row share scratch memory") {
  const Balanced balanced;
  std::set<void*> blocks;
  const Cub step{[&](void* scratch, std::size_t& bytes, cudaStream_t s) {
    bytes = 100;
    if (scratch != nullptr) blocks.insert(scratch), Once{Pause{0}}(s);
    return cudaSuccess;
  }};
  const Graph graph{step, step, Once{Pause{0}}, step};
  CHECK(blocks.size() == 1);
}

TEST_CASE("a loop on a stream reuses its executable graph") {
  const Balanced balanced;
  const int before = state().calls["cudaGraphInstantiateWithFlags"];
  on({}).then(Repeat{10, While{Below{}, Once{Pause{0}}}});
  CHECK(state().calls["cudaGraphInstantiateWithFlags"] == before + 1);
}

TEST_CASE("Fuse fits the multiprocessors that its stream has") {
  state().stream_sms = 3;
  for (const int n : {8000, 1 << 24}) {
    on({}).then(Fuse{ParallelFor{n, [] __device__(int) {}}});
    CHECK((state().last.cooperative && state().last.grid.x <= 6));
  }
  state().stream_sms = 132;
}
