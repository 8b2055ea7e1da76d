// A shared library with hidden visibility, as a Python extension is. plugins.cpp loads it.
#include <muda_like/muda_like.cuh>

using namespace muda_like;

#define EXPORTED extern "C" __attribute__((visibility("default")))

EXPORTED DeviceBuffer<char>* make_buffer() { return new DeviceBuffer<char>(1 << 28); }
EXPORTED void drop_buffer(DeviceBuffer<char>* buffer) { delete buffer; }

EXPORTED void cause_fault(StreamView stream) {
  on(stream).then(ParallelFor{1000, [] __device__(signed char) {}}.named("narrow"));
}

EXPORTED void allocate(StreamView /*stream*/) { const DeviceBuffer<int> buffer(1); }

/// Records a step of another binary's, and replays it.
EXPORTED void replay(void (*step)(StreamView), StreamView stream) { on(stream).then(Graph{step}); }

EXPORTED DeviceBuffer<char>* make_temporary(StreamView stream) {
  return new DeviceBuffer<char>{DeviceBuffer<char>::temporary(100, stream)};
}

/// Captures, replays and drops a graph that owns memory, which CUDA releases at a time of its own.
EXPORTED void capture_and_drop(StreamView stream) {
  stream.begin_capture();
  on(stream).then([](StreamView s) {
    auto room = DeviceBuffer<int>::temporary(100, s);
    Fill{room, 1}(s);
  });
  on(stream).then(Graph{stream.end_capture()}).synchronize();
}
