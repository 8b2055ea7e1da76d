// Temporaries, the pool and a user's allocator.
#include "tests/support/gpu.cuh"

namespace {

struct ElementOfView {
  __device__ int operator()(int i) const { return values(i); }
  View<int> values;
};

struct AddElement {
  __device__ void operator()() const { *to += *from; }
  View<int, 0> from, to;
};

/// Adds `n * value` to `total`, by way of two temporaries.
struct ThroughTemporaries {
  void operator()(StreamView stream) const {
    auto values = DeviceBuffer<int>::temporary(n, stream, "values");
    auto sum = DeviceBuffer<int>::temporary(1, stream);
    on(stream).then(Fill{values, value}, Sum{n, ElementOfView{values}, sum.view().element(0)},
                    Once{AddElement{sum.view().element(0), total}});
  }
  int n, value;
  View<int, 0> total;
};

std::size_t free_megabytes() {
  std::size_t free = 0;
  std::size_t total = 0;
  cudaMemGetInfo(&free, &total);
  return free >> 20;
}

struct PlainAllocator {
  [[nodiscard]] void* allocate(std::size_t bytes, cudaStream_t stream) const {
    void* address = nullptr;
    ++*live;
    return cudaMallocAsync(&address, bytes, stream) == cudaSuccess ? address : nullptr;
  }
  void deallocate(void* address, std::size_t /*bytes*/, cudaStream_t stream) const {
    --*live;
    cudaFreeAsync(address, stream);
  }
  int* live;
};

}  // namespace

TEST_CASE("temporaries are ordered on their stream and never wait") {
  const Stream stream;
  DeviceVar<int> total;
  const ThroughTemporaries step{scaled(1 << 18, 1 << 12), 2, total};
  for (const int milliseconds : {0, 200})
    on(stream).then(Once{Pause{milliseconds}}, Repeat{5, step});
  CHECK_PENDING(stream);
  CHECK(total.get(stream) == 20 * step.n);
}

TEST_CASE("temporaries live as long as the graph that recorded them") {
  const Stream stream;
  DeviceVar<int> total;
  DeviceVar<int> unused;
  const ThroughTemporaries ones{5000, 1, total};
  const ThroughTemporaries twos{5000, 2, total};
  const Graph graph{ones, twos, Fork{ones, ThroughTemporaries{5000, 9, unused}}};
  release_cached_memory();
  const DeviceBuffer<int> bystander(iota(5000));
  on(stream).then(graph, graph);
  CHECK(total.get(stream) == 40'000);
  CHECK(bystander.to_host(stream) == iota(5000));
  if (!can_loop()) return;
  on(stream).then(While{Below{total, 100'000}, ones, twos});
  CHECK(total.get(stream) == 100'000);
}

TEST_CASE("the pools keep a bounded share of freed memory" * doctest::test_suite("large")) {
  if (ran_in_own_process()) return;
  const Stream stream;
  const std::size_t before = free_megabytes();
  const std::size_t most = (before * 3 / 5) << 20;
  const auto use_and_drop = [&] {
    static_cast<void>(DeviceBuffer<char>::temporary(most, stream));
    stream.synchronize();
  };
  use_and_drop();
  CHECK(free_megabytes() > before - before / 12);
  static_cast<void>(DeviceBuffer<char>(most));
  CHECK(free_megabytes() > before - before / 6);
  release_cached_memory();
  static_cast<void>(DeviceBuffer<char>::temporary(most / 16, stream));
  stream.synchronize();
  CHECK(free_megabytes() < before - before / 32);
  release_cached_memory();
  CHECK(free_megabytes() > before - 200);
  static_cast<void>(DeviceBuffer<char>(most));
  void* plain = nullptr;
  CHECK(cudaMalloc(&plain, most) == cudaSuccess);
  cudaFree(plain);
  use_and_drop();
  CHECK_NOTHROW(detail::Scratch(most, stream, {}));

  cudaMemPool_t pool = nullptr;
  std::uint64_t threshold = 1;
  cudaDeviceGetDefaultMemPool(&pool, 0);
  cudaMemPoolGetAttribute(pool, cudaMemPoolAttrReleaseThreshold, &threshold);
  CHECK(threshold == 0);
}

TEST_CASE("memory that was freed on a stream which nobody has synchronized comes back" *
          doctest::test_suite("large")) {
  if (ran_in_own_process()) return;
  const Stream stream;
  const DeviceBuffer<int> bystander(iota(100));
  const std::size_t before = free_megabytes();
  const std::size_t most = (before * 3 / 5) << 20;
  const auto use_temporary = [&](StreamView s) {
    auto room = DeviceBuffer<char>::temporary(most, s);
    Fill{room.view().subview(0, 9), 0}(s);
  };
  use_temporary(stream);
  release_cached_memory();
  CHECK(free_megabytes() > before - 200);
  DeviceBuffer<char>(most).free(stream);
  CHECK_NOTHROW(use_temporary(stream));
  CHECK_NOTHROW(on(stream).then(Graph{use_temporary}));
  CHECK(bystander.to_host(stream) == iota(100));
}

TEST_CASE("an allocator serves owners and temporaries and a graph's scratch memory") {
  const Stream stream;
  int live = 0;
  set_allocator(PlainAllocator{&live});
  {
    DeviceVar<int> total;
    const ThroughTemporaries step{5000, 3, total};
    on(stream).then(step);
    CHECK(live == 1);
    const Graph graph{step};
    CHECK(live > 2);
    set_allocator(nullptr);
    CHECK(total.get(on(stream).then(graph).stream()) == 30'000);
  }
  release_cached_memory();
  CHECK(live == 0);
}

TEST_CASE("many threads each read their own sum") {
  on_threads(24, [](int t) {
    const Stream stream = Stream::non_blocking();
    DeviceVar<int> total;
    for (int i = 1; i <= scaled(100, 3); ++i) {
      on(stream).then(Once{Add{total, t}});
      if (total.get(stream) != i * t) throw std::runtime_error{"a wrong sum"};
    }
  });
}
