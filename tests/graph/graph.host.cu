#include "muda_like/fuse.cuh"
#include "tests/support/host.cuh"

TEST_CASE("overlap goes on generated kernels whose PTX can wait") {
  const ParallelFor loop{100, [] __device__(int) {}};
  on({}).then(loop);
  CHECK(state().last.overlap);
  on({}).then(loop.no_overlap());
  CHECK_FALSE(state().last.overlap);
  static_cast<void>(Graph::for_device(loop));
  CHECK_FALSE(state().last.overlap);
  state().ptx = 80;
  on({}).then(Once{[] __device__ {}});
  state().ptx = 90;
  CHECK_FALSE(state().last.overlap);
}

TEST_CASE("Fuse picks one block or one cluster or the grid") {
  const auto fuse = [](int n) {
    on({}).then(Fuse{ParallelFor{n, [] __device__(int) {}}});
    return state().last;
  };
  CHECK(fuse(1000).grid.x == 1);
  CHECK(fuse(8000).cluster.x == 8);
  CHECK(fuse(9000).cooperative);
  CHECK(fuse(1 << 24).grid.x == 264);
}

TEST_CASE("update rebuilds only for a new shape") {
  const Balanced balanced;
  const Once step{Pause{0}};
  Graph graph{step};
  const int before = state().calls["cudaGraphInstantiateWithFlags"];
  graph.update(step);
  CHECK(state().calls["cudaGraphInstantiateWithFlags"] == before);
  graph.update(step, step);
  CHECK(state().calls["cudaGraphInstantiateWithFlags"] == before + 1);
  const Graph taken = std::move(graph);
  CHECK_ERROR("moved from", on({}).then(graph));  // NOLINT(bugprone-use-after-move)
}

TEST_CASE("a wrapper refers to an lvalue Graph and owns a temporary one") {
  const Balanced balanced;
  int order = 0;
  const auto digit = [&](int d) { return HostCall{[&order, d] { order = order * 10 + d; }}; };
  Graph graph{digit(9)};
  const Repeat both{2, graph, Graph{digit(2)},
                    [calls = 0, &order](StreamView) mutable { order += ++calls; }};
  graph.update(digit(1));
  on({}).then(both);
  CHECK(order == 1314);
}

TEST_CASE("a recorded Repeat does not multiply its scratch memory") {
  const Balanced balanced;
  const NestedFor large{1'000'000, [] __device__(int) { return 0; }, [] __device__(int, int) {}};
  const Graph graph{Repeat{300, large}};
  std::size_t bytes = 0;
  for (const auto& entry : state().live) bytes += entry.second.bytes;
  CHECK(bytes < 3 * 8'000'000);
}

TEST_CASE("errors in recording name their cause and line") {
  const Balanced balanced;
  DeviceVar<int> count;
  const Below few{count.view(), 1};
  const std::string here = "graph.host.cu:" + std::to_string(__LINE__ + 1) + ": ";
  CHECK_ERROR(here + "a HostCall is not allowed", on({}).then(While{few, HostCall{[] {}}}));
  CHECK_ERROR("default stream", const Graph graph{[](StreamView) { Kernel{Pause{0}}(); }});
  CHECK_ERROR("-1 is negative", on({}).then(Repeat{-1, Once{Pause{0}}}));
  state().reject_instantiation = true;
  CHECK_ERROR("a device-side launch is not allowed", on({}).then(While{few, Once{Pause{0}}}));
  state().reject_instantiation = false;
}
