// A replay does what the same steps do on a stream.
#include "muda_like/fuse.cuh"
#include "tests/support/gpu.cuh"

namespace {

__device__ void store_cluster_size([[maybe_unused]] View<int, 0> out) {
#if __CUDA_ARCH__ >= 900
  *out = static_cast<int>(cooperative_groups::this_cluster().num_blocks());
#endif
}

__global__ void in_any_cluster(View<int, 0> out) { store_cluster_size(out); }

template <int blocks>
#if !defined(__CUDA_ARCH__) || __CUDA_ARCH__ >= 900
__cluster_dims__(blocks)
#endif
    __global__ void in_fixed_cluster(View<int, 0> out) {
  store_cluster_size(out);
}

int edges_of(const Graph& graph) { return static_cast<int>(std::ranges::count(graph.dot(), '>')); }

}  // namespace

TEST_CASE("update follows a change of cluster size at any depth" * doctest::test_suite("loops") *
          doctest::skip(std::max({__CUDA_ARCH_LIST__}) < 900)) {
  const Stream stream;
  DeviceVar<int> seen;
  const auto launch = [&](int blocks) -> AnyStep {
    return [&, blocks](StreamView s) {
      if (blocks > 0) Kernel{8, 1, s, in_any_cluster}.cluster(blocks)(seen);
      if (blocks == 0) Kernel{8, 1, s, in_any_cluster}(seen);
      if (blocks < 0)
        Kernel{8, 1, s, blocks == -2 ? in_fixed_cluster<2> : in_fixed_cluster<4>}(seen);
    };
  };
  const Below always{seen.view(), 100};
  Graph flat{launch(0)};
  Graph deep{If{always, If{always, launch(0)}}};
  for (const int blocks : {0, 8, 2, 4, 0, -2, -4, 0}) {
    flat.update(launch(blocks));
    deep.update(If{always, If{always, launch(blocks)}});
    const int expected = std::max(1, std::abs(blocks));
    CHECK(seen.get(on(stream).then(Fill{seen, 0}, flat).stream()) == expected);
    CHECK(seen.get(on(stream).then(Fill{seen, 0}, deep).stream()) == expected);
    CHECK(seen.get(on(stream).then(Fill{seen, 0}, If{always, launch(blocks)}).stream()) ==
          expected);
  }
}

TEST_CASE("a copy of pageable memory sees what a HostCall wrote") {
  const Stream stream;
  for (const int n : {16, 1 << 20}) {
    std::vector<int> host(n);
    DeviceBuffer<int> device(n);
    const Sequence steps{Once{Pause{5}}, HostCall{[&] { ++host[0]; }}, Copy{host, device}};
    const Graph graph{steps};
    CHECK(device.to_host(on(stream).then(steps).stream())[0] == 1);
    CHECK(device.to_host(on(stream).then(graph, graph).stream())[0] == 3);
  }
}

TEST_CASE("a wait for another graph's event works or explains") {
  const Stream first = Stream::non_blocking();
  const Stream second = Stream::non_blocking();
  const auto order_seen = [&](bool reader_first, unsigned record_flags, unsigned wait_flags) {
    const Event event;
    DeviceVar<int> order;
    const auto write = [&](StreamView s) {
      on(s).then(Once{Pause{20}}, Once{Digit{order.view(), 1}}).record(event, record_flags);
    };
    const auto read = [&](StreamView s) {
      on(s).wait(event, wait_flags).then(Once{Digit{order.view(), 2}});
    };
    const Graph early = reader_first ? Graph{read} : Graph{write};
    const Graph late = reader_first ? Graph{write} : Graph{read};
    on(first).then(reader_first ? late : early);
    on(second).then(reader_first ? early : late);
    first.synchronize();
    return order.get(second);
  };
  for (const unsigned wait_flags : {cudaEventWaitDefault, cudaEventWaitExternal}) {
    CHECK(order_seen(false, cudaEventRecordExternal, wait_flags) == 12);
    CHECK(order_seen(true, cudaEventRecordExternal, wait_flags) == 12);
    CHECK(order_seen(true, 0, wait_flags) == 12);
    CHECK_ERROR("external event", order_seen(false, 0, wait_flags));
  }
}

TEST_CASE("the user's graph keeps a buffer that was dropped during its capture") {
  const Stream stream = Stream::non_blocking();
  const int* address = nullptr;
  REQUIRE(cudaStreamBeginCapture(stream, cudaStreamCaptureModeGlobal) == cudaSuccess);
  {
    DeviceBuffer<int> temporary(1024);
    address = temporary.data();
    on(stream).then(Fill{temporary, 7});
  }
  const Graph graph{stream.end_capture()};
  DeviceBuffer<int> bystander(1024);
  CHECK(bystander.data() != address);
  CHECK(all_are(bystander.to_host(on(stream).then(graph).stream()), 0));
}

TEST_CASE("graphs that hold one captured graph do not share its temporaries at once") {
  const Stream a = Stream::non_blocking();
  const Stream b = Stream::non_blocking();
  DeviceVar<int> total;
  a.begin_capture();
  {
    auto room = DeviceBuffer<int>::temporary(1, a);
    const View<int, 0> x = room.view().element(0);
    on(a).then(Fill{x, 0}, Repeat{5, Once{Pause{1}}, Once{Add{x}}},
               Once{[x, sum = total.view()] __device__ { atomicAdd(sum.data(), *x); }});
  }
  const Graph inner{a.end_capture()};
  const Graph parent{Once{Pause{2}}, inner};
  for (int run = 0; run < 4; ++run) on(a).then(inner), on(b).then(parent);
  b.synchronize();
  CHECK(total.get(a) == 40);
  CHECK_ERROR("cannot run beside itself", const Graph forked{Fork{inner, inner}});
}

TEST_CASE("forks in a row make few edges and keep their stream's priority") {
  const Once step{Pause{0}};
  CHECK(edges_of(Graph{Repeat{100, Fork{step, step}}}) == 4 * 99);
  const Stream urgent{Stream::Priority{-1}};
  int priority = 0;
  const Fork asks{[&](StreamView s) { cudaStreamGetPriority(s, &priority); }};
  on(urgent).then(asks);
  CHECK(priority == -1);
  urgent.begin_capture();
  on(urgent).then(step, Fork{step, step});
  CHECK(edges_of(Graph{urgent.end_capture()}) == 2);
}

TEST_CASE("dot names every step that shares a kernel") {
  DeviceVar<int> sum;
  const Graph graph{While{Below{sum.view(), 0},
                          Sum{9, [] __device__(int) { return 1; }, sum}.named("sum"),
                          Once{Pause{0}}.named("once")}};
  CHECK(graph.dot().find("sum + once") != std::string::npos);
}

TEST_CASE("neither a loop nor its graph waits for another stream" *
          doctest::test_suite("loops large")) {
  const Stream mine = Stream::non_blocking();
  const Stream other = Stream::non_blocking();
  DeviceVar<int> count;
  const auto up_to = [&](int n) { return While{Below{count.view(), n}, Once{Add{count.view()}}}; };
  on(mine).then(up_to(1), Once{Pause{0}}).synchronize();  // This loads the kernels.
  on(other).then(Once{Pause{500}});
  for (int n = 2; n < 10; ++n) on(mine).then(Once{Pause{n % 2}}, up_to(n), Graph{up_to(n)});
  CHECK(count.get(mine) == 9);
  CHECK_PENDING(other);
}

TEST_CASE("threads record graphs while others drop buffers" * doctest::test_suite("loops large")) {
  on_threads(8, [](int) {
    for (int round = 1; round <= 150; ++round) {
      const Stream stream = Stream::non_blocking();
      DeviceVar<int> count;
      const While loop{Below{count.view(), 2}, Once{Add{count.view()}}};
      const Graph graph{loop, Once{Add{count.view(), round}}};
      CHECK(count.get(on(stream).then(loop, graph).stream()) == 2 + round);
    }
  });
}
