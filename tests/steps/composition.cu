#include "tests/support/gpu.cuh"

TEST_CASE("copies and host calls run in stream order") {
  const Stream stream;
  const auto source = iota(1000);
  DeviceBuffer<int> device(1000);
  PinnedBuffer<int> pinned(1000);
  int seen = 0;
  on(stream)
      .then(Copy{source, device}, Once{Pause{10}},
            ParallelFor{1000, [v = device.view()] __device__(int i) { v(i) *= 2; }},
            Copy{device, pinned}, HostCall{[&] { seen = pinned[999]; }})
      .synchronize();
  CHECK(seen == 1998);
}

TEST_CASE("an exception in a HostCall is thrown by the next synchronize") {
  const Stream stream;
  on(stream).then(HostCall{[] { throw std::range_error{"too far"}; }});
  CHECK_THROWS_WITH_AS(stream.synchronize(), "too far", std::range_error);
  CHECK_NOTHROW(stream.synchronize());
}

TEST_CASE("a HostCall may hold the last reference to a buffer") {
  const Stream stream;
  auto buffer = std::make_shared<DeviceBuffer<int>>(10);
  const std::weak_ptr<void> watch = buffer;
  on(stream).then(Once{Pause{10}}, HostCall{[held = std::move(buffer)] {}});
  stream.synchronize();
  CHECK(watch.expired());
  CHECK(DeviceBuffer<int>(1).to_host(stream) == std::vector{0});
}

TEST_CASE("a fork starts after earlier work and is joined") {
  const Stream stream;
  DeviceVar<int> a;
  DeviceVar<int> b;
  const auto slowly = [](View<int, 0> to, int d) {
    return Sequence{Once{Pause{5}}, Once{Digit{to, d}}};
  };
  const Sequence steps{Fill{a, 0}, Fill{b, 0}, slowly(a, 1),
                       Fork{Once{Digit{a.view(), 2}}, Fork{slowly(b, 3), Sequence{}}},
                       Once{[x = a.view(), y = b.view()] __device__ { *x = *x * 10 + *y; }}};
  on(stream).then(steps);
  CHECK(a.get(stream) == 123);
  on(stream).then(Graph{steps});
  CHECK(a.get(stream) == 123);
}

TEST_CASE("empty steps keep a chain in order") {
  const Stream stream;
  DeviceVar<int> order;
  DeviceBuffer<int> none;
  DeviceVar<int> sum{7};
  const AppendList<int> no_items(4);
  const auto one = [] __device__(auto...) { return 1; };
  const Graph empty{Sequence{}};
  const Sequence steps{Once{Pause{5}},
                       Once{Digit{order.view(), 1}},
                       Fill{none, 1},
                       ParallelFor{0, [] __device__(int) {}},
                       ParallelFor{no_items, [o = order.view()] __device__(int) { *o = 9; }},
                       Sum{0, one, sum},
                       Reduce{no_items, one, one, 3, sum},
                       NestedFor{0, one, one},
                       Copy{none, none},
                       Repeat{0, Once{Digit{order.view(), 9}}},
                       empty,
                       Once{Digit{order.view(), 2}}};
  on(stream).then(steps, Graph{steps, Sequence{}});
  CHECK(order.get(stream) == 1212);
  CHECK(sum.get(stream) == 3);
}
