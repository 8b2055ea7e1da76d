#include "tests/support/gpu.cuh"

namespace {

template <class Mode>
struct LaunchAll {
  __device__ void operator()() const {
    for (int i = 0; i < handles.size(); ++i) handles(i).launch(Mode{});
  }
  View<const GraphHandle> handles;
};

}  // namespace

TEST_CASE("a kernel launches graphs in both modes") {
  const Stream stream;
  DeviceVar<int> order;
  const Graph first = Graph::for_device(Once{Pause{2}}, Once{Digit{order.view(), 1}});
  Graph second = Graph::for_device(Once{Digit{order.view(), 9}});
  second.update(Repeat{2, Once{Digit{order.view(), 2}}});
  const Graph parent{Once{[a = first.handle(), b = second.handle()] __device__ {
    b.launch(Stream::GraphTailLaunch{});
    a.launch(Stream::GraphFireAndForget{});
  }}};
  on(stream).then(parent, parent, Once{Digit{order.view(), 3}});
  CHECK(order.get(stream) == 1221223);
  CHECK_ERROR("for_device", static_cast<void>(parent.handle()));
}

TEST_CASE("a step that tail-launches a graph may release the next one early") {
  const Stream stream;
  DeviceVar<int> order;
  const Graph tail = Graph::for_device(Once{Digit{order.view(), 2}});
  const Graph parent{Fill{order, 0},
                     Once{[h = tail.handle()] __device__ { h.launch(Stream::GraphTailLaunch{}); }},
                     Once{Digit{order.view(), 1}}};
  for (int round = 0; round < 50; ++round) CHECK(order.get(on(stream).then(parent).stream()) == 12);
}

TEST_CASE("a graph relaunches itself") {
  const Stream stream;
  DeviceVar<int> count;
  DeviceVar<int> sum;
  const Graph graph =
      Graph::for_device(Sum{1000, [c = count.view()] __device__(int) { return *c; }, sum},
                        Once{[c = count.view()] __device__ {
                          if (++*c < 1000) GraphHandle::current().launch(Stream::GraphTailLaunch{});
                        }});
  on(stream).then(graph);
  CHECK(count.get(stream) == 1000);
  CHECK(sum.get(stream) == 999'000);
}

TEST_CASE("graph launches past CUDA's limits reach the host") {
  const Stream stream;
  DeviceVar<int> count;
  std::vector<Graph> graphs;
  std::vector<GraphHandle> handles;
  handles.reserve(300);
  for (int i = 0; i < 300; ++i) {
    handles.push_back(graphs.emplace_back(Graph::for_device(Once{Add{count.view()}})).handle());
  }
  const DeviceBuffer<GraphHandle> on_device(handles);
  CHECK(on_device.to_host(stream).size() == 300);  // A type with no default constructor.
  const auto check = [&](int launches, const Graph& parent) {
    count.set(0, stream);
    const Error error = error_of([&] { on(stream).then(parent).synchronize(); });
    CHECK_MENTIONS(error, "device_graph.cu:");
    CHECK_MENTIONS(error, "launches lost: " + std::to_string(launches - count.get(stream)) + ";");
  };
  const Once tails{LaunchAll<Stream::GraphTailLaunch>{on_device}};
  check(300, Graph{tails});
  check(300, Graph{Once{LaunchAll<Stream::GraphFireAndForget>{on_device}}});
  check(3, Graph::for_device(Once{[c = count.view()] __device__ {
          if (++*c > 1) return;
          GraphHandle::current().launch(Stream::GraphTailLaunch{});
          GraphHandle::current().launch(Stream::GraphTailLaunch{});
        }}));
  CHECK_ERROR("a kernel inside a graph", on(stream).then(tails).synchronize());
}

TEST_CASE("what a device graph cannot hold is refused") {
  DeviceVar<int> count;
  const Once add{Add{count.view()}};
  CHECK_ERROR("While or If",
              static_cast<void>(Graph::for_device(While{Below{count.view(), 1}, add})));
  CHECK_ERROR("only kernels", static_cast<void>(Graph::for_device(add, HostCall{[] {}})));
}
