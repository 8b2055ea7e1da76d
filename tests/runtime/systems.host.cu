// Systems that differ from ours in ways that CUDA's documents allow.
#include "muda_like/fuse.cuh"
#include "tests/support/host.cuh"

TEST_CASE("set and assign have read their values even if copies run late") {
  const Stream stream;
  DeviceVar<int> value;
  DeviceBuffer<int> buffer(5000);
  const Pretend lazy{state().is_lazy, true};
  int source = 7;
  value.set(source, stream);
  source = 0;  // NOLINT(clang-analyzer-deadcode.DeadStores)
  CHECK(value.get(stream) == 7);
  for (const int n : {1, 256, 257, 1024, 5000}) {
    auto values = iota(n, 1);
    buffer.assign(values, stream);
    std::ranges::fill(values, 0);
    CHECK((buffer.to_host(stream) == iota(n, 1)));
  }
}

TEST_CASE("owners and scratch memory work on a device with no memory pools") {
  cudaDeviceReset();
  {
    const Pretend no_pools{state().has_pools, false};
    const Stream stream;
    const std::size_t live = state().live.size();
    {
      DeviceBuffer<int> buffer(iota(3));
      buffer.resize(5000, stream);
      auto room = DeviceBuffer<int>::temporary(5000, stream);
      const NestedFor nested{10, [] __device__(int) { return 1; }, [] __device__(int, int) {}};
      on(stream).then(Copy{buffer, room}, nested, Graph{nested});
      CHECK(room.to_host(stream)[2] == 2);
      buffer.free(stream);
    }
    release_cached_memory();
    CHECK(state().live.size() == live);
    CHECK(state().misuses.empty());
  }
  cudaDeviceReset();
}

TEST_CASE("a launch and a graph get the idle memory before they report that there is none") {
  const Stream stream;
  const Once step{Pause{0}};
  const Pretend out_of_memory{state().failure, cudaErrorMemoryAllocation};
  std::set<std::string> survived;
  for (int call = 0; call < 100; ++call) {
    state().failed.clear();
    state().fail_in = call;
    on_threads(1, [&](int) {
      if (error_of([&] { on(stream).then(step, Graph{step}); }).code() == cudaSuccess)
        survived.insert(state().failed);
    });
    state().fail_in = -1;
  }
  for (const char* call :
       {"cudaFuncGetAttributes", "cudaLaunchKernelExC", "cudaGraphInstantiateWithFlags"})
    CHECK_MESSAGE(survived.contains(call), std::string{call});
}

TEST_CASE("graphs and Fuse fit a device with no clusters and 1536 threads a multiprocessor") {
  const Pretend no_clusters{state().has_clusters, false};
  const Pretend ampere{state().ptx, 80};
  const Pretend smaller{state().threads_per_sm, 1536};
  DeviceBuffer<int> from(4);
  DeviceBuffer<int> to(4);
  Graph graph{Copy{from, to}, Once{Pause{0}}};
  CHECK_NOTHROW(graph.update(Copy{to, from}, Once{Pause{0}}));
  const Fuse wide{ParallelFor{1 << 24, [] __device__(int) {}}};
  on({}).then(wide);
  CHECK(state().last.block.x == 768);
  CHECK(state().last.grid.x == 264);
  const Pretend green{state().stream_sms, 10};
  on({}).then(wide);
  CHECK(state().last.grid.x == 20);
}

TEST_CASE("SegmentedSum fills a device whose shared memory limits its blocks") {
  const Pretend turing{state().shared_bytes_per_sm, 64 << 10};
  const Pretend staged{state().static_bytes, 15 << 10};
  constexpr int rows = 1 << 16;
  const DeviceBuffer<int> starts(rows + 1);
  DeviceBuffer<double> sums(rows);
  std::vector<unsigned> grids;
  const Pretend<std::function<void(void**)>> watch{
      state().read_arguments, [&](void**) { grids.push_back(state().last.grid.x); }};
  on({}).then(SegmentedSum{rows, starts, [] __device__(int, int) { return 1.0; }, sums});
  CHECK(grids == std::vector{4 * 132U, 4 * 132U});
}

TEST_CASE("errors name MPS and the display's watchdog") {
  const Stream stream;
  const While loop{Below{}, Once{Pause{0}}};
  const auto failing_launch = [&](cudaError_t status) {
    const Pretend failure{state().failure, status};
    Kernel{stream, Pause{0}}();
    const Pretend next{state().fail_in, 1};
    return error_of([&] { Kernel{stream, Pause{0}}(); });
  };
  CHECK_MENTIONS(failing_launch(cudaErrorLaunchTimeout), "watchdog");
  CHECK_FALSE(mentions(failing_launch(cudaErrorNotSupported), "MPS"));
  const Pretend mps{state().has_mps, true};
  CHECK_MENTIONS(failing_launch(cudaErrorNotSupported), "under MPS");
  const Pretend rejected{state().reject_instantiation, true};
  CHECK_ERROR("under MPS a cooperative launch", on(stream).then(loop));
}
