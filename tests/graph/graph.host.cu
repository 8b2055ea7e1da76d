#include "muda_like/algorithms/cub.cuh"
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
  CHECK(fuse(3000).cluster.x == 8);
  CHECK(fuse(16'384).cluster.x == 16);
  CHECK(fuse(16'385).cooperative);
  CHECK(fuse(1 << 24).grid.x == 264);
  const Pretend portable{state().largest_cluster, 8};
  CHECK(fuse(8000).cluster.x == 8);
  CHECK(fuse(9000).cooperative);
}

TEST_CASE("Fuse spreads loops that may be heavy, unless it is given a width") {
  const Pretend no_folds{state().static_bytes, 0};
  const auto loop = [](int n) { return Fuse{ParallelFor{n, [] __device__(int) {}}}; };
  const auto shape = [](const auto& step) {
    on({}).then(step);
    return std::pair{state().last.grid.x, state().last.block.x};
  };
  CHECK(shape(loop(380)) == std::pair{1U, 384U});
  CHECK(shape(loop(1024)) == std::pair{8U, 128U});
  CHECK(shape(loop(16'384)) == std::pair{64U, 256U});
  CHECK(shape(loop(16'384).width(1000)) == std::pair{1U, 1024U});
  CHECK(shape(loop(5).width(4096)) == std::pair{16U, 256U});
  CHECK_ERROR("-1 is negative", static_cast<void>(loop(5).width(-1)));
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

TEST_CASE("scratch memory lives exactly as long as its graph") {
  const Balanced balanced;
  void* recorded = nullptr;
  const auto needing = [](std::size_t needed, void** given) {
    return Cub{[=](void* scratch, std::size_t& bytes, cudaStream_t) {
      bytes = needed;
      *given = scratch;
      return cudaSuccess;
    }};
  };
  auto graph = std::make_unique<Graph>(needing(100, &recorded));
  void* larger = nullptr;
  on({}).then(needing(100'000, &larger));
  CHECK(state().live.contains(recorded));
  CHECK_FALSE(state().live.contains(larger));
  graph.reset();
  CHECK_FALSE(state().live.contains(recorded));
}

TEST_CASE("a Repeat counts the nodes inside a captured graph") {
  const Balanced balanced;
  const Stream stream;
  const auto capture = [&](const auto& steps) {
    stream.begin_capture();
    on(stream).then(steps);
    return Graph{stream.end_capture()};
  };
  const Graph inner = capture(Repeat{1000, Once{Pause{0}}});
  const Graph outer = capture(inner);
  const int before = state().calls["cudaGraphAddNode"];
  const Graph repeated{Repeat{1000, outer}};
  CHECK(state().calls["cudaGraphAddNode"] - before < 10);
}

TEST_CASE("a Graph cannot come to hold itself") {
  const Balanced balanced;
  int calls = 0;
  const HostCall call{[&] { ++calls; }};
  Graph graph{call};
  const Graph outer{graph, call};
  CHECK_ERROR("among the steps that update it", graph.update(graph, call));
  CHECK_ERROR("among the steps that update it", graph.update(outer));
  on({}).then(Graph{outer, graph});
  CHECK(calls == 3);
}
