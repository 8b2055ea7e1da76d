#include "tests/support/host.cuh"

static_assert(std::is_trivially_copyable_v<StreamView>);
static_assert(!std::is_copy_constructible_v<Stream> &&
              std::is_nothrow_move_constructible_v<Stream>);
static_assert(!std::is_copy_constructible_v<Event> && std::is_nothrow_move_constructible_v<Event>);

TEST_CASE("a stream is destroyed once through moves and adoption") {
  const Balanced balanced;
  Stream first;
  cudaStream_t handle = first.get();
  Stream second = std::move(first);
  CHECK_FALSE(first.is_valid());  // NOLINT(bugprone-use-after-move)
  CHECK_ERROR("moved from", first.synchronize());
  CHECK(first.synchronize_no_throw() == cudaErrorInvalidResourceHandle);
  first = Stream{second.release()};
  CHECK(first.view().get() == handle);
  first = Stream::non_blocking();
  CHECK_FALSE(state().live.contains(handle));
  CHECK_ERROR("cannot be owned", const Stream stream{cudaStreamPerThread});
}

TEST_CASE("the default stream has one meaning") {
  CHECK(StreamView{}.get() == cudaStreamLegacy);
  CHECK(StreamView{Stream::Default{}}.get() == cudaStreamLegacy);
}

TEST_CASE("no sentinel reaches the runtime") {
  const Event event;
  DeviceVar<int> value;
  const StreamView sentinels[] = {Stream::TailLaunch{}, Stream::FireAndForget{},
                                  Stream::GraphTailLaunch{}, Stream::GraphFireAndForget{}};
  for (const StreamView s : sentinels) {
    CHECK_ERROR("sentinel", s.synchronize());
    CHECK_ERROR("sentinel", static_cast<void>(s.query()));
    CHECK_ERROR("sentinel", s.record(event));
    CHECK_ERROR("sentinel", on(s).wait(event));
    CHECK_ERROR("sentinel", s.begin_capture());
    CHECK_ERROR("sentinel", on(s).then([](StreamView) { FAIL("a host step got a sentinel"); }));
    CHECK_ERROR("sentinel", Fill(value, 1)(s));
    CHECK_ERROR("sentinel", value.set(1, s));
  }
  CHECK_ERROR("sentinel", on(Stream::GraphTailLaunch{}).then(Once{Pause{0}}));
}

TEST_CASE("owners act on their own device and restore the caller's") {
  const Balanced balanced;
  cudaSetDevice(1);
  {
    const Stream stream;
    const Event event;
    DeviceBuffer<int> buffer(4);
    const PinnedBuffer<int> pinned(4);
    DeviceVar<int> value;
    AppendList<int> list(4);
    Graph graph{Fill{buffer, 1}};
    cudaSetDevice(0);
    const Stream elsewhere;
    Kernel{stream, Pause{0}}();
    CHECK(state().last.device == 1);
    buffer.resize(1000, {});
    CHECK(state().live.at(buffer.data()).device == 1);
    graph.update(Fill{buffer, 2}, Repeat{5000, Fill{buffer, 3}});
    CHECK(state().last.device == 1);
    const std::function<void()> uses[] = {
        [&] { buffer.assign(iota(5000), {}); },
        [&] { CHECK(buffer.clone({}).to_host({}) == iota(5000)); },
        [&] { value.set(value.get({}) + 1, {}); }, [&] { list.reserve(100 + list.size({}), {}); },
        [&] { on({}).then(graph); }};
    for (const auto& use : uses) {
      state().worked_on.clear();
      use();
      CHECK(state().worked_on == std::set{1});
    }
    state().fail_in = 1;
    CHECK_ERROR("cudaSetDevice", Kernel{stream, Pause{0}}());
    CHECK_ERROR("memory is on device 1 and the stream on 0", buffer.resize(1, elsewhere));
    CHECK(stand_in::device == 0);
  }
  CHECK(stand_in::device == 0);
}
