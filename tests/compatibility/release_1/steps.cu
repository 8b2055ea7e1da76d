// The steps and graphs of muda_like.cuh, and what fuse.cuh adds.
#include <muda_like/fuse.cuh>

#include "expect.hpp"

using namespace muda_like;

namespace {

struct Add {
  __device__ void operator()() const { atomicAdd(to.data(), amount); }
  View<int, 0> to;
  int amount;
};

struct Below {
  __device__ bool operator()() const { return *value < limit; }
  View<const int, 0> value;
  int limit;
};

struct Tally {
  template <class... I>
  __device__ void operator()(I... /*index*/) const {
    atomicAdd(to.data(), 1);
  }
  View<int, 0> to;
};

struct Identity {
  __device__ int operator()(int i) const { return i; }
};

struct Larger {
  __device__ int operator()(int a, int b) const { return max(a, b); }
};

void run(StreamView stream, const Step auto& step) { step(stream); }

}  // namespace

void use_steps() {
  static_assert(Step<Once<Add>> && Step<Fill<int>> && Step<Copy> && Step<Sequence<>> && !Step<int>);
  const Stream stream;
  DeviceVar<int> total;
  DeviceVar<int> sum;
  DeviceVar<int> most;
  const DeviceVar<int> four{4};
  const AppendList<int> empty(3);
  const Tally tally{total.view()};
  on(stream).then(ParallelFor{10, tally}.named("ten").no_overlap().block(32),
                  ParallelFor{Extent{2, 3}, tally}, ParallelFor{Extent{2, 2, 2}, tally},
                  ParallelFor{four, tally}, ParallelFor{four.view(), tally},
                  ParallelFor{empty, tally}, Once{tally}.named("one").no_overlap(),
                  NestedFor{4, Identity{}, tally}.named("six").no_overlap(),
                  NestedFor{four, 9, Identity{}, tally}, NestedFor{empty, Identity{}, tally},
                  Sum{four, Identity{}, sum}.named("sum").no_overlap(),
                  Reduce{9, Identity{}, Larger{}, -1, most}.named("most").no_overlap());
  EXPECT(total.get(stream) == 45 && sum.get(stream) == 6 && most.get(stream) == 8);

  DeviceBuffer<int> buffer(3);
  PinnedBuffer<int> pinned(3);
  std::vector<int> host(3);
  int seen = 0;
  const View<int> v = buffer;
  run(stream, Sequence{Fill{buffer, 1}, ParallelFor{3, [v] __device__(int i) { v(i) += i; }},
                       Fork{Copy{buffer, pinned}, Fill{total.view(), 2}}, Copy{v, host},
                       HostCall{[&] { seen = pinned[2]; }}, [](StreamView s) { s.synchronize(); }});
  EXPECT(seen == 3 && host == std::vector{1, 2, 3} && total.get(stream) == 2);
}

void use_graphs() {
  const Stream stream;
  DeviceVar<int> total;
  const View<int, 0> count = total;
  const Once<Add> one{Add{count, 1}};
  const Once hundred{Add{count, 100}};
  Graph graph{one.named("first"), While{Below{count, 5}, one}, If{Below{count, 6}, hundred},
              If{Below{count, 0}, hundred, one}, Repeat{2, one, one}};
  EXPECT(total.get(on(stream).then(graph).stream()) == 110);
  EXPECT(graph.dot().find("first") != std::string::npos);
  graph.update(one, one);
  const Graph moved = std::move(graph);
  const Graph nested{Sequence{moved}};
  stream.begin_capture();
  hundred(stream);
  const Graph captured{stream.end_capture()};
  on(stream).then(nested, captured, Repeat{2, moved}, While{Below{count, 220}, one});
  EXPECT(total.get(stream) == 220);

  const Graph again = Graph::for_device(Once{[count] __device__ {
    if (++*count < 225) GraphHandle::current().launch(Stream::GraphTailLaunch{});
  }});
  const Graph beside = Graph::for_device(one);
  const GraphHandle handle = again.handle();
  const Graph start{Once{[handle, other = beside.handle()] __device__ {
    other.launch(Stream::GraphFireAndForget{});
    handle.launch(Stream::GraphTailLaunch{});
  }}};
  EXPECT(total.get(on(stream).then(start).stream()) == 225);
}

void use_fuse() {
  const Stream stream;
  DeviceVar<int> total;
  DeviceVar<int> sum;
  DeviceVar<int> most;
  const View<int, 0> count = total;
  const Once one{Add{count, 1}};
  const Fuse inner{Fill{total, 0}, ParallelFor{20'000, Tally{count}}};
  const Fuse fused{inner, Sequence{While{Below{count, 20'005}, one}, Repeat{2, one}},
                   If{Below{count, 0}, one, Sum{5, Identity{}, sum}},
                   Reduce{9, Identity{}, Larger{}, -1, most}};
  on(stream).then(fused, Graph{fused});
  EXPECT(total.get(stream) == 20'007 && sum.get(stream) == 10 && most.get(stream) == 8);
}
