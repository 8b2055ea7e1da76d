// What stream/stream.hpp gives to a plain C++ compiler.
#include <cstdio>
#include <muda_like/stream/stream.hpp>

#include "expect.hpp"

using namespace muda_like;

namespace {

template <class S>
void use_common_members(const S& stream) {
  const Event start = Event::timed();
  const Event end = Event::timed();
  stream.record(start);
  stream.wait(start);
  stream.wait(start, cudaEventWaitDefault);
  stream.record(end.get());
  end.synchronize();
  stream.synchronize();
  const cudaEvent_t raw = end;
  EXPECT(raw == end.get() && end.query() && stream.query());
  EXPECT(stream.synchronize_no_throw() == cudaSuccess);
  const Event::Duration time = elapsed(start, end);
  EXPECT(time.count() >= 0 && time == Event::elapsed(start, end));

  stream.begin_capture();
  EXPECT(stream.is_capturing());
  CapturedGraph captured = stream.end_capture();
  EXPECT(captured.get() != nullptr && cudaGraphDestroy(captured.release()) == cudaSuccess);
  stream.begin_capture(cudaStreamCaptureModeRelaxed);
  captured = stream.end_capture();
  const cudaStream_t handle = stream;
  EXPECT(handle == stream.get() && !stream.is_capturing());
}

void use_streams() {
  Stream plain;
  const Stream urgent{Stream::Priority{-1}};
  const Stream apart = Stream::non_blocking();
  const Stream both = Stream::non_blocking(Stream::Priority{.value = -1});
  use_common_members(plain);
  use_common_members(urgent.view());
  use_common_members(StreamView{apart});
  use_common_members(StreamView{both.get()});
  const Stream adopted{plain.release()};
  EXPECT(adopted.is_valid() && !plain.is_valid());
  EXPECT(StreamView{}.get() == cudaStreamLegacy);
  EXPECT(StreamView{Stream::Default{}}.get() == cudaStreamLegacy);
  const Event untimed;
  const CapturedGraph none;
  EXPECT(untimed.query() && none.get() == nullptr);

  std::string message;
  try {
    plain.synchronize();
  } catch (const Error& error) {
    EXPECT(error.code() == cudaErrorInvalidResourceHandle && !error.is_fatal());
    message = static_cast<const std::runtime_error&>(error).what();
  }
  EXPECT(!message.empty() && Error{cudaErrorIllegalAddress, "made by a user"}.is_fatal());
}

}  // namespace

int main() try {
  for (const auto use : {use_streams, use_memory, use_launches, use_device_launches, use_steps,
                         use_graphs, use_fuse, use_algorithms, use_interop}) {
    use();
  }
} catch (const std::exception& error) {
  std::fprintf(stderr, "%s\n", error.what());
  return 1;
}
