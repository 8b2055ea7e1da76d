#include "muda_like/interop.cuh"
#include "tests/support/host.cuh"

namespace {

/// Gives memory of a kind of its own, so that freeing it any other way is noted as a misuse.
struct Counting {
  [[nodiscard]] void* allocate(std::size_t bytes, cudaStream_t /*stream*/) const {
    if (bytes > most) throw std::runtime_error{"the arena is full"};
    *held += bytes;
    return stand_in::acquire("lent", bytes);
  }
  void deallocate(void* address, std::size_t bytes, cudaStream_t /*stream*/) const {
    *held -= bytes;
    stand_in::release(address, "lent");
  }

  std::size_t* held;
  std::size_t most = 1 << 20;
};

// The forms of libcu++'s memory resources, in its older and newer versions.
struct OldSynchronous {
  void* allocate(std::size_t bytes, std::size_t alignment) {
    return alignment == 256 ? from.allocate(bytes, nullptr) : nullptr;
  }
  void deallocate(void* address, std::size_t bytes, std::size_t /*alignment*/) {
    from.deallocate(address, bytes, nullptr);
  }
  Counting from;
};
struct NewSynchronous {
  void* allocate_sync(std::size_t bytes, std::size_t alignment) {
    return old.allocate(bytes, alignment);
  }
  void deallocate_sync(void* address, std::size_t bytes, std::size_t alignment) {
    old.deallocate(address, bytes, alignment);
  }
  OldSynchronous old;
};
struct OldResource : OldSynchronous {
  void* allocate_async(std::size_t bytes, std::size_t alignment, cuda::stream_ref /*stream*/) {
    return allocate(bytes, alignment);
  }
  void deallocate_async(void* address, std::size_t bytes, std::size_t alignment,
                        cuda::stream_ref /*stream*/) {
    deallocate(address, bytes, alignment);
  }
};
struct NewResource : NewSynchronous {
  void* allocate(cuda::stream_ref /*stream*/, std::size_t bytes, std::size_t alignment) {
    return allocate_sync(bytes, alignment);
  }
  void deallocate(cuda::stream_ref /*stream*/, void* address, std::size_t bytes,
                  std::size_t alignment) {
    deallocate_sync(address, bytes, alignment);
  }
};

int waits() { return state().calls["cudaFree"] + state().calls["cudaStreamSynchronize"]; }

}  // namespace

TEST_CASE("memory goes back to the allocator that gave it") {
  const Balanced balanced;
  const Stream stream;
  std::size_t first = 0;
  std::size_t second = 0;
  {
    const DeviceBuffer<char> before(10);
    set_allocator(Counting{&first});
    DeviceBuffer<char> grown(100);
    const auto temporary = DeviceBuffer<char>::temporary(20, stream);
    CHECK(first == 120);
    Counting referred{&second};
    set_allocator(std::ref(referred));
    grown.resize(1000, stream);
    CHECK(first == 20);
    CHECK(second == 1000);
    CHECK_ERROR("the allocator threw: the arena is full", grown.resize(1 << 21, stream));
    CHECK(grown.size() == 1000);
    cudaSetDevice(1);
    const DeviceBuffer<char> on_another_device(10);
    cudaSetDevice(0);
    set_allocator(nullptr);
    const DeviceBuffer<char> after(10);
    CHECK(second == 1000);
    grown.free(stream);
  }
  CHECK(first + second == 0);
}

TEST_CASE("memory resources serve as allocators and wait only if they know no streams") {
  const Balanced balanced;
  const Stream stream;
  std::size_t held = 0;
  const auto waits_with = [&](const auto& resource) {
    set_allocator(resource);
    const int before = waits();
    {
      const auto room = DeviceBuffer<char>::temporary(20, stream);
      CHECK(held == 20);
    }
    CHECK(held == 0);
    set_allocator(nullptr);
    return waits() - before;
  };
  const OldSynchronous plain{{&held}};
  NewResource newest{{plain}};
  CHECK(waits_with(newest) == 0);
  CHECK(waits_with(&newest) == 0);
  CHECK(waits_with(std::make_shared<OldResource>(OldResource{plain})) == 0);
  CHECK(waits_with(plain) == 1);
  CHECK(waits_with(NewSynchronous{plain}) == 1);
  CHECK_ERROR("is null", set_allocator(static_cast<NewResource*>(nullptr)));
}

TEST_CASE("a temporary never waits even when it grows or outlives its Stream") {
  const Balanced balanced;
  auto stream = std::make_unique<Stream>();
  const Stream other;
  const int before = waits();
  {
    auto buffer = DeviceBuffer<int>::temporary(0, *stream, "scratch");
    buffer.resize(100, *stream);
    CHECK_ERROR("only on the stream for which it was made", buffer.resize(1000, other));
    CHECK_ERROR("-1 is negative", static_cast<void>(DeviceBuffer<int>::temporary(-1, other)));
    cudaStream_t handle = stream->get();
    stream.reset();
    CHECK(state().live.contains(handle));
  }
  CHECK(waits() == before);
}

TEST_CASE("a graph keeps the memory of a temporary and sees no swap in its moves") {
  const Balanced balanced;
  const Stream stream;
  const void* address = nullptr;
  const auto step = [&](StreamView s) {
    std::vector<DeviceBuffer<int>> moved;
    moved.push_back(DeviceBuffer<int>::temporary(10, s));
    address = moved[0].data();
    on(s).then(Fill{moved[0], 1});
  };
  const Graph graph{step};
  CHECK(state().live.contains(address));
  CHECK_NOTHROW(on(stream).then(Repeat{3, graph}));

  auto older = std::make_unique<DeviceBuffer<int>>(DeviceBuffer<int>::temporary(10, stream));
  address = older->data();
  stream.begin_capture();
  older.reset();
  const CapturedGraph captured = stream.end_capture();
  CHECK(state().live.contains(address));
}
