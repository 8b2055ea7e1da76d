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

const std::pair<const char*, void (*)(World&)> operations[] = {
    {"Stream", [](World&) { const Stream s = Stream::non_blocking(); }},
    {"stream members",
     [](World& w) {
       on(w.stream).record(w.event).wait(w.event).synchronize();
       static_cast<void>(w.stream.query() && w.event.query());
       static_cast<void>(elapsed(w.event, w.event));
     }},
    {"raw streams",
     [](World& w) {
       StreamView{w.stream.get()}.synchronize();
       StreamView{}.synchronize();
       if (const cudaError_t status = w.stream.synchronize_no_throw()) throw Error{status, ""};
     }},
    {"Event", [](World&) { const Event e, timed = Event::timed(); }},
    {"buffers",
     [](World&) {
       const DeviceBuffer<int> a(10);
       const DeviceBuffer<int> b(iota(10));
       const DeviceVar<int> c{1};
       const PinnedBuffer<int> d(10);
       const PinnedBuffer<int> e(iota(10));
       const AppendList<int> f(10);
     }},
    {"resize", [](World& w) { w.buffer.resize(100, w.stream); }},
    {"resize_for_overwrite", [](World& w) { w.buffer.resize_for_overwrite(100, w.stream); }},
    {"reserve", [](World& w) { w.buffer.reserve(100, w.stream); }},
    {"assign", [](World& w) { w.buffer.assign(iota(5000), w.stream); }},
    {"within capacity",
     [](World& w) {
       DeviceBuffer<int> roomy(100);
       roomy.assign(iota(5), w.stream);
       roomy.resize(50, w.stream);
     }},
    {"clone and free",
     [](World& w) {
       w.buffer.clone(w.stream).free(w.stream);
       DeviceVar<int>{}.free(w.stream);
       AppendList<int>{4}.free(w.stream);
     }},
    {"reads and writes",
     [](World& w) {
       w.value.set(w.value.get(w.stream) + w.buffer.to_host(w.stream)[0], w.stream);
     }},
    {"temporaries",
     [](World& w) {
       auto buffer = DeviceBuffer<int>::temporary(10, w.stream);
       on(w.stream).then(Maximum{Extent{999, 9}, One{}, buffer.view().element(0)},
                         Copy{w.pinned.view().slice({{0, 2}}), buffer.view().slice({{2, 4}})});
     }},
    {"release_cached_memory", [](World&) { release_cached_memory(); }},
    {"AppendList",
     [](World& w) {
       w.list.clear(w.stream);
       w.list.reserve(50 + w.list.overflow(w.stream), w.stream);
       static_cast<void>(w.list.to_host(w.stream));
     }},
    {"Kernel",
     [](World& w) {
       Kernel{1, 1, 100'000, w.stream, kernel}.overlap()(1).kernel(1, 1, kernel)(2);
       Kernel{4, 1, w.stream, kernel}.cooperative().cluster(2)(3);
       fixed::Kernel<1, 1, Stream::TailLaunch{}, kernel>(4);
     }},
    {"limits",
     [](World&) { allow_shared_memory(kernel, 100'000), set_pending_launch_limit(4096); }},
    {"steps",
     [](World& w) {
       on(w.stream).then(ParallelFor{w.list, One{}}, w.add, Sum{10, One{}, w.value},
                         NestedFor{10, One{}, One{}}, Fill{w.buffer, 1}, Copy{w.pinned, w.buffer},
                         HostCall{[] {}}, Fork{w.add, w.add}, Repeat{2, w.add},
                         Reduce{10, One{}, One{}, 0, w.value});
     }},
    {"Cub",
     [](World& w) {
       on(w.stream).then(Cub{[](void* scratch, std::size_t& bytes, cudaStream_t s) {
         bytes = 100;
         return scratch == nullptr ? cudaSuccess : cudaMemsetAsync(scratch, 0, bytes, s);
       }});
     }},
    {"Fuse",
     [](World& w) {
       for (const int n : {10, 5000, 1 << 24}) on(w.stream).then(Fuse{ParallelFor{n, One{}}});
     }},
    {"loops",
     [](World& w) {
       on(w.stream).then(While{w.few, If{w.few, w.add, NestedFor{10, One{}, One{}}},
                               Copy{w.pinned, w.buffer}, w.add});
     }},
    {"Graph",
     [](World& w) {
       const Graph graph{w.add.named("add"), w.graph, Fork{w.add, w.add}, Repeat{2000, w.add}};
       on(w.stream).then(graph);
       static_cast<void>(graph.dot());
     }},
    {"update", [](World& w) { w.graph.update(w.add), w.graph.update(w.add, w.add); }},
    {"for_device", [](World& w) { Graph::for_device(w.add).update(w.add, w.add); }},
    {"the user's capture",
     [](World& w) {
       w.stream.begin_capture();
       try {
         w.value.set(1, w.stream);
         on(w.stream).then(HostCall{[] {}}, While{w.few, w.add});
       } catch (const Error&) {
         static_cast<void>(w.stream.end_capture());
         throw;
       }
       on(w.stream).then(Graph{w.stream.end_capture()});
     }},
    {"a captured graph in another",
     [](World& w) {
       w.stream.begin_capture();
       const Graph captured{w.stream.end_capture()};
       on(w.stream).then(While{w.few, captured});
     }},
};

// Destructors make these calls too, and cannot throw. Only the wait for the device calls
// cudaMalloc, and it has another way. Scratch memory asks where a capture stands as it is dropped.
const std::set<std::string> in_destructors{"a release", "cudaFreeAsync", "cudaMalloc",
                                           "cudaStreamGetCaptureInfo"};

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
      Error error{cudaSuccess, ""};
      // A new thread has cached nothing, so it makes every call.
      on_threads(1, [&](int) {
        error = error_of([&] { entry.second(world); });
        CHECK(detail::recording() == nullptr);
      });
      state().fail_in = -1;
      CHECK_FALSE(world.stream.is_capturing());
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
    CHECK(state().live.size() <= 3);  // The library's stream and byte, and the value.
    CHECK(state().misuses.empty());
  }
}
