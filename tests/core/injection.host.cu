// Each CUDA call of each public operation fails in turn.
#include <set>

#include "muda_like/algorithms/cub.cuh"
#include "muda_like/fuse.cuh"
#include "tests/support/host.cuh"

namespace {

struct World {
  Stream stream;
  Event event = Event::timed();
  DeviceBuffer<int> buffer{iota(8)};
  DeviceVar<int> value{5};
  AppendList<int> list{4};
  PinnedBuffer<int> pinned{iota(8)};
  Graph graph{HostCall{[] {}}};
  Once<Add> add{Add{value.view()}};
  Below few{value.view(), 3};
};

struct One {
  __device__ int operator()(int /*i*/, int /*j*/ = 0) const { return 1; }
};

__global__ void kernel(int /*unused*/) {}

void ruin_capture(const Stream& stream) {
  state().fail_in = -1;
  if (stream.is_capturing()) static_cast<void>(stream.end_capture());
}

const std::pair<const char*, void (*)(World&)> operations[] = {
    {"Stream", [](World&) { const Stream s = Stream::non_blocking(); }},
    {"stream members",
     [](World& w) {
       on(w.stream).record(w.event).wait(w.event).synchronize();
       static_cast<void>(w.stream.query() && w.event.query());
       static_cast<void>(elapsed(w.event, w.event));
     }},
    {"Event", [](World&) { const Event e; }},
    {"buffers",
     [](World&) {
       const DeviceBuffer<int> a(10);
       const DeviceBuffer<int> b(iota(10));
       const DeviceVar<int> c{1};
       const PinnedBuffer<int> d(10);
       const AppendList<int> e(10);
     }},
    {"resize", [](World& w) { w.buffer.resize(100, w.stream); }},
    {"resize_for_overwrite", [](World& w) { w.buffer.resize_for_overwrite(100, w.stream); }},
    {"reserve", [](World& w) { w.buffer.reserve(100, w.stream); }},
    {"assign", [](World& w) { w.buffer.assign(iota(5000), w.stream); }},
    {"clone and free", [](World& w) { w.buffer.clone(w.stream).free(w.stream); }},
    {"reads and writes",
     [](World& w) {
       w.value.set(w.value.get(w.stream) + w.buffer.to_host(w.stream)[0], w.stream);
     }},
    {"AppendList",
     [](World& w) {
       w.list.clear(w.stream);
       w.list.reserve(50 + w.list.overflow(w.stream), w.stream);
       static_cast<void>(w.list.to_host(w.stream));
     }},
    {"Kernel",
     [](World& w) {
       Kernel{1, 1, 100'000, w.stream, kernel}.overlap()(1).kernel(1, 1, kernel)(2);
       Kernel{Stream::TailLaunch{}, kernel}(3);
     }},
    {"limits",
     [](World&) { allow_shared_memory(kernel, 100'000), set_pending_launch_limit(4096); }},
    {"steps",
     [](World& w) {
       on(w.stream).then(ParallelFor{w.list, One{}}, w.add, Sum{10, One{}, w.value},
                         NestedFor{10, One{}, One{}}, Fill{w.buffer, 1}, Copy{w.pinned, w.buffer},
                         HostCall{[] {}}, Fork{w.add, w.add}, Repeat{2, w.add});
     }},
    {"Cub",
     [](World& w) {
       on(w.stream).then(Cub{[](void* scratch, std::size_t& bytes, cudaStream_t s) {
         bytes = 100;
         return scratch == nullptr ? cudaSuccess : cudaMemsetAsync(scratch, 0, bytes, s);
       }});
     }},
    {"Fuse", [](World& w) { on(w.stream).then(Fuse{ParallelFor{100'000, One{}}}); }},
    {"loops",
     [](World& w) {
       on(w.stream).then(While{w.few, If{w.few, w.add, NestedFor{10, One{}, One{}}}, w.add});
     }},
    {"Graph",
     [](World& w) {
       const Graph graph{w.add.named("add"), w.graph, Repeat{2000, w.add}};
       on(w.stream).then(graph);
       static_cast<void>(graph.dot());
     }},
    {"update", [](World& w) { w.graph.update(w.add), w.graph.update(w.add, w.add); }},
    {"for_device", [](World& w) { static_cast<void>(Graph::for_device(w.add)); }},
    {"the user's capture",
     [](World& w) {
       w.stream.begin_capture();
       w.value.set(1, w.stream);
       on(w.stream).then(HostCall{[] {}}, While{w.few, w.add});
       on(w.stream).then(Graph{w.stream.end_capture()});
     }},
};

// Destructors make these calls too, and cannot throw. Only the wait for the device calls
// cudaMalloc, and it has another way.
const std::set<std::string> in_destructors{"a release", "cudaGetDevice", "cudaFreeAsync",
                                           "cudaMalloc"};

}  // namespace

TEST_CASE("a failing CUDA call throws and leaks nothing and leaves objects usable") {
  for (const auto& entry : operations) {
    const std::string name = entry.first;
    CAPTURE(name);
    int thrown = 0;
    for (int call = 0;; ++call) {
      CAPTURE(call);
      const Balanced balanced;
      World world;
      state().failed.clear();
      state().fail_in = call;
      const Error error = error_of([&] { entry.second(world); });
      ruin_capture(world.stream);
      const std::string failed = state().failed;
      if (failed.empty()) break;
      CAPTURE(failed);
      thrown += error.code() != cudaSuccess ? 1 : 0;
      if (error.code() == cudaSuccess) {
        CHECK(in_destructors.contains(failed));
      } else {
        CHECK(world.buffer.to_host(world.stream).size() == 8);
      }
      CHECK(world.buffer.to_host(world.stream)[7] == 7);
      CHECK(detail::recording == nullptr);
      CHECK_NOTHROW(entry.second(world));
    }
    CHECK(thrown > 0);
  }
}

TEST_CASE("setting up a device survives each failing call") {
  for (int call = 0;; ++call) {
    cudaDeviceReset();
    state().failed.clear();
    state().fail_in = call;
    const Error error = error_of([] { const Stream stream; });
    state().fail_in = -1;
    if (state().failed.empty()) break;
    CHECK((error.code() != cudaSuccess || in_destructors.contains(state().failed)));
    const DeviceVar<int> value{3};
    CHECK(value.get({}) == 3);
    CHECK(state().live.size() == 3);  // The library's stream and pool, and the value.
  }
}
