#include "tests/support/gpu.cuh"

TEST_CASE("the sentinels have CUDA's values") {
  CHECK(Stream::TailLaunch::get() == cudaStreamTailLaunch);
  CHECK(Stream::FireAndForget::get() == cudaStreamFireAndForget);
  CHECK(Stream::GraphTailLaunch::get() == cudaStreamGraphTailLaunch);
  CHECK(Stream::GraphFireAndForget::get() == cudaStreamGraphFireAndForget);
}

TEST_CASE("streams have the flags and priority asked for") {
  const Stream plain;
  const Stream urgent = Stream::non_blocking(Stream::Priority{-1});
  unsigned flags = 9;
  int priority = 9;
  cudaStreamGetFlags(plain, &flags);
  // A green context makes every stream non-blocking.
  CHECK(flags == (small_gpu_size() != 0 ? cudaStreamNonBlocking : cudaStreamDefault));
  cudaStreamGetFlags(urgent, &flags);
  cudaStreamGetPriority(urgent, &priority);
  CHECK(flags == cudaStreamNonBlocking);
  CHECK(priority == -1);
}

TEST_CASE("wait orders a stream without blocking the host") {
  const Stream first = Stream::non_blocking();
  const Stream second = Stream::non_blocking();
  const Event start = Event::timed();
  const Event end = Event::timed();
  DeviceVar<int> order;
  CHECK(end.query());
  on(first).then(Once{Digit{order.view(), 0}}, Once{Pause{0}}).synchronize();  // Loads the kernels.
  on(first).record(start).then(Once{Pause{100}}, Once{Digit{order.view(), 1}}).record(end);
  on(second).wait(end).then(Once{Digit{order.view(), 2}});
  CHECK_PENDING(second);
  CHECK_PENDING(end);
  CHECK(order.get(second) == 12);
  CHECK(second.query());
  CHECK(elapsed(start, end) > std::chrono::milliseconds{20});
  const Event untimed;
  first.record(untimed);
  CHECK_ERROR("Event::timed()", static_cast<void>(Event::elapsed(start, untimed)));
}

TEST_CASE("a capture replays and survives a refused synchronize") {
  const Stream stream;
  DeviceVar<int> count;
  stream.begin_capture();
  CHECK(stream.is_capturing());
  on(stream).then(Once{Add{count.view()}});
  CHECK_ERROR("synchronize is not allowed", stream.synchronize());
  const Graph graph{stream.end_capture()};
  CHECK(count.get(stream) == 0);
  on(stream).then(graph, graph, Graph{graph, graph});
  CHECK(count.get(stream) == 4);
}
