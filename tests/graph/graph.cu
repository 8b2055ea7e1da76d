#include "tests/support/gpu.cuh"

namespace {

__global__ void add_one(View<int, 0> to) { *to += 1; }

int occurrences(const std::string& text, const std::string& part) {
  int count = 0;
  for (auto at = text.find(part); at != std::string::npos; at = text.find(part, at + 1)) ++count;
  return count;
}

}  // namespace

TEST_CASE("host code runs at recording and the work at each replay") {
  const Stream stream;
  DeviceVar<int> count;
  int recordings = 0;
  const Graph graph{[&](StreamView s) {
    ++recordings;
    Kernel{s, add_one}(count);
  }};
  CHECK(count.get(stream) == 0);
  on(stream).then(Repeat{5, graph});
  CHECK(count.get(stream) == 5);
  CHECK(recordings == 1);
}

TEST_CASE("what cannot be recorded is named and leaves things usable") {
  const Stream stream;
  DeviceVar<int> count;
  DeviceBuffer<int> buffer(4);
  const Event event;
  const auto record = [](auto step) { const Graph graph{step}; };
  CHECK_THROWS_AS(record([](StreamView) { throw std::range_error{""}; }), std::range_error);
  CHECK_ERROR("get is not", record([&](StreamView s) { return count.get(s); }));
  CHECK_ERROR("to_host on", record([&](StreamView) { return buffer.to_host(stream); }));
  CHECK_ERROR("synchronize is not", record([](StreamView s) { s.synchronize(); }));
  CHECK_ERROR("synchronize", record([&](StreamView) { stream.synchronize(); }));
  CHECK_ERROR("default stream", record([&](StreamView) { Kernel{add_one}(count); }));
  CHECK_ERROR("left out", record([&](StreamView) { Kernel{stream, add_one}(count); }));
  CHECK_ERROR("allocation", record([&](StreamView s) { buffer.resize(100, s); }));
  CHECK_ERROR("never joined", record([&](StreamView s) {
                s.record(event);
                on(stream).wait(event).kernel(1, 1, add_one)(count);
              }));
  Kernel{stream, add_one}(count);
  CHECK(count.get(stream) == 1);
}

TEST_CASE("a mistake in the user's own capture leaves the stream usable") {
  const Stream stream;
  const Stream other;
  const Event event;
  DeviceVar<int> count;
  const auto mistake = [&](const char* cause, auto call) {
    stream.begin_capture();
    const Error during = error_of(call);
    const Error after = error_of([&] { static_cast<void>(stream.end_capture()); });
    CHECK_MENTIONS(during.code() != cudaSuccess ? during : after, cause);
    Kernel{stream, add_one}(count).synchronize();
  };
  mistake("get is not", [&] { return count.get(stream); });
  mistake("synchronize is not", [&] { stream.synchronize(); });
  // A green context makes every stream non-blocking, so there the default stream is no mistake.
  if (small_gpu_size() == 0)
    mistake("cudaErrorStreamCaptureImplicit", [&] { Kernel{add_one}(count); });
  mistake("never joined", [&] {
    stream.record(event);
    on(other).wait(event).kernel(1, 1, add_one)(count);
  });
  CHECK(count.get(stream) == (small_gpu_size() != 0 ? 3 : 4));
}

TEST_CASE("older owners may be dropped while recording") {
  const Stream stream;
  DeviceVar<int> count;
  auto buffer = std::make_unique<DeviceBuffer<int>>(1000);
  auto pinned = std::make_unique<PinnedBuffer<int>>(1000);
  auto older = std::make_unique<Graph>(Repeat{2000, Once{Add{count.view()}}});
  const Graph graph{Once{Add{count.view()}}, [&](StreamView s) {
                      buffer.reset();
                      pinned.reset();
                      older.reset();
                      Kernel{s, add_one}(count);
                    }};
  on(stream).then(graph);
  CHECK(count.get(stream) == 2);
}

TEST_CASE("a recorded HostCall runs on each replay and is destroyed once") {
  const Stream stream;
  int calls = 0;
  int destructions = 0;
  {
    std::shared_ptr<void> token{nullptr, [&](void*) { ++destructions; }};
    const Graph graph{HostCall{[&calls, held = std::move(token)] { ++calls; }}};
    on(stream).then(Repeat{1000, graph});
    CHECK(destructions == 0);
  }
  CHECK(calls == 1000);
  CHECK(destructions == 1);
}

TEST_CASE("update takes new arguments and new shapes while a replay is in flight") {
  const Stream stream;
  DeviceVar<int> order;
  const auto digit = [&](int d) { return Once{Digit{order.view(), d}}; };
  Graph graph{Once{Pause{300}}, digit(1)};
  on(stream).then(graph);
  graph.update(Once{Pause{20}}, digit(2));
  CHECK_PENDING(stream);
  on(stream).then(graph);
  graph.update(digit(3), Fork{digit(4), Once{Pause{1}}}, HostCall{[] {}});
  CHECK_ERROR("synchronize", graph.update([](StreamView s) { s.synchronize(); }));
  on(stream).then(graph);
  CHECK(order.get(stream) == 1234);
}

TEST_CASE("a replay in flight keeps its host calls through an update or a drop in a callback") {
  const Stream stream;
  const Stream other;
  std::atomic<int> calls = 0;
  std::atomic<int> calls_when_dropped = -1;
  const auto slow_call = [&] {
    std::shared_ptr<void> token{nullptr, [&](void*) { calls_when_dropped = calls.load(); }};
    return Sequence{Once{Pause{100}}, HostCall{[&calls, held = std::move(token)] { ++calls; }}};
  };
  auto graph = std::make_unique<Graph>(slow_call());
  on(stream).then(*graph);
  graph->update(slow_call());
  CHECK(calls_when_dropped == 1);

  on(stream).then(*graph);
  on(other).then(HostCall{[&] { graph.reset(); }}).synchronize();
  stream.synchronize();
  const Event next_owner;
  CHECK(calls_when_dropped == 2);
}

TEST_CASE("update follows a reallocated buffer") {
  const Stream stream;
  DeviceBuffer<int> buffer(10);
  Graph graph{Fill{buffer, 1}};
  buffer.resize(1'000'000, stream);
  graph.update(Fill{buffer, 2});
  on(stream).then(graph);
  CHECK(all_are(buffer.to_host(stream), 2));
}

TEST_CASE("steps work in the user's own capture" * doctest::test_suite("loops")) {
  const Stream stream;
  DeviceVar<int> count;
  DeviceVar<int> sum;
  int calls = 0;
  const Once add{Add{count.view()}};
  REQUIRE(cudaStreamBeginCapture(stream, cudaStreamCaptureModeGlobal) == cudaSuccess);
  count.set(5, stream);
  on(stream).then(While{Below{count.view(), 10}, add}, Repeat{2000, add},
                  NestedFor{3, [] __device__(int i) { return i; },
                            [c = count.data()] __device__(int, int) { atomicAdd(c, 1); }},
                  Fork{Sum{4, [c = count.view()] __device__(int) { return *c; }, sum},
                       HostCall{[&] { ++calls; }}});
  const Graph graph{stream.end_capture()};
  on(stream).then(graph, graph);
  CHECK(sum.get(stream) == 4 * 2013);
  CHECK(calls == 2);
}

TEST_CASE("dot shows names as text and bodies as clusters") {
  DeviceVar<int> count;
  const Once add{Add{count.view()}};
  const Graph graph{add.named("a\"];\\N &lt;\nb"),
                    While{Below{count.view(), 1}, add.named("body")}};
  const std::string dot = graph.dot();
  CAPTURE(dot);
  CHECK(occurrences(dot, R"([label="a\"];\\N &amp;lt;\nb"])") == 1);
  CHECK(occurrences(dot, "[label=\"body\"]") == 1);
  CHECK(occurrences(dot, "subgraph cluster_") == 1);
  CHECK(occurrences(dot, " -> ") == 3);
}

TEST_CASE("a large Repeat makes a small graph" * doctest::test_suite("loops")) {
  const Stream stream;
  DeviceVar<int> count;
  const Once add{Add{count.view()}};
  const Graph graph{Repeat{101, Repeat{2003, add}}};
  CHECK(occurrences(graph.dot(), "label=") < 1000);
  on(stream).then(graph, graph);
  CHECK(count.get(stream) == 2 * 101 * 2003);

  int calls = 0;
  const HostCall call{[&] { ++calls; }};
  on(stream).then(Graph{Repeat{1100, call}}).synchronize();
  CHECK(calls == 1100);
  CHECK_ERROR("a HostCall keeps this Repeat", const Graph g{Repeat{1'000'000'000, call}});
}

TEST_CASE("every step that launches a kernel takes a name" * doctest::test_suite("loops")) {
  DeviceBuffer<int> a(100);
  DeviceBuffer<int> b(100);
  DeviceVar<int> count;
  AppendList<int> list{4};
  const Once add{Add{count.view()}};
  const Graph graph{Fill{a, 1}.named("[fill]"), Copy{a, b}.named("[copy]"),
                    Clear{list}.named("[clear]"), If{Below{count.view(), 1}, add}.named("[if]"),
                    While{Below{count.view(), 1}, add}.named("[while]")};
  for (const char* name : {"[fill]", "[copy]", "[clear]", "[if]", "[while]"})
    CHECK_MESSAGE(occurrences(graph.dot(), name) > 0, std::string{name});
}
