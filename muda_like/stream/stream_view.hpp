#pragma once
#include "muda_like/stream/captured_graph.hpp"
#include "muda_like/stream/event_order.hpp"

namespace muda_like {

class Stream;

namespace detail {

/// One of CUDA's named streams. Their handles are integers cast to pointers, which cannot be
/// template arguments, so each gets an empty type that can.
template <std::uintptr_t value>
struct Sentinel {
  __host__ __device__ static cudaStream_t get() {
    return reinterpret_cast<cudaStream_t>(value);  // NOLINT(performance-no-int-to-ptr)
  }
};

using Default = Sentinel<0>;
using TailLaunch = Sentinel<3>;
using FireAndForget = Sentinel<4>;
using GraphTailLaunch = Sentinel<std::uintptr_t{1} << 56>;
using GraphFireAndForget = Sentinel<std::uintptr_t{2} << 56>;

/// Gives `stream` back unless it is a sentinel, on which the host's CUDA calls would crash.
inline cudaStream_t require_host_stream(cudaStream_t stream, const Where& where) {
  const auto value = reinterpret_cast<std::uintptr_t>(stream);
  if (value == 3 || value == 4 || (value != 0 && value << 8 == 0)) [[unlikely]] {
    raise(where, "this needs a real stream, not a sentinel for launches in kernels",
          cudaErrorInvalidResourceHandle);
  }
  return stream;
}

/// Throws before a `call` that stream capture forbids. The call itself would invalidate the
/// capture.
inline void refuse_capture(cudaStream_t stream, const char* call, Where where) {
  if (!is_capturing(require_host_stream(stream, where), where)) return;
  raise(where, std::string{call} + " is not allowed while recording a graph",
        cudaErrorStreamCaptureUnsupported);
}

struct StreamAccess;

}  // namespace detail

/// A stream that someone else owns, or a sentinel. Pass it by value, on the host or to a kernel.
/// Only the host can call the members that act on the stream. They throw on a sentinel, and if
/// their CUDA call fails.
class StreamView {
 public:
  /// A null handle becomes `cudaStreamLegacy` or `cudaStreamPerThread`, whichever it means in the
  /// caller's translation unit.
  __host__ __device__ StreamView(cudaStream_t handle = nullptr, detail::Where where = {})
      : handle_{handle != nullptr  ? handle
                : where.per_thread ? cudaStreamPerThread
                                   : cudaStreamLegacy},
        per_thread_{where.per_thread} {}
  template <std::uintptr_t value>
  __host__ __device__ StreamView(detail::Sentinel<value> sentinel, detail::Where where = {})
      : StreamView{sentinel.get(), where} {}
  /// Throws if `stream` was moved from or released.
  inline StreamView(const Stream& stream, const detail::Where& where = {});
  StreamView(const Stream&&) MUDA_LIKE_DETAIL_NOT_FROM_TEMPORARY;

  /// Returns the handle, which is never null.
  [[nodiscard]] __host__ __device__ cudaStream_t get() const noexcept { return handle_; }
  __host__ __device__ operator cudaStream_t() const noexcept { return handle_; }

  /// Blocks until the stream is idle. Then throws any failure on its device that nothing has thrown
  /// yet, whether it came from a kernel or from a `HostCall`. Throws during stream capture.
  void synchronize(detail::Where where = {}) const {
    const detail::DeviceScope scope{device_, where};
    detail::refuse_capture(handle_, "synchronize", where);
    detail::check(cudaStreamSynchronize(handle_), "synchronize", where);
    int device = device_;
    if (device < 0) detail::check(cudaStreamGetDevice(handle_, &device), "synchronize", where);
    detail::run_deferred_releases();
    detail::throw_pending(device);
  }

  /// Does what `synchronize` does, but returns the code of the error instead of throwing it.
  [[nodiscard]] cudaError_t synchronize_no_throw() const noexcept {
    try {
      synchronize();
      return cudaSuccess;
    } catch (const Error& error) {
      return error.code();
    } catch (...) {
      return cudaErrorUnknown;
    }
  }

  /// Returns true if the stream is idle, without waiting. Throws during stream capture.
  [[nodiscard]] bool query(detail::Where where = {}) const {
    detail::refuse_capture(handle_, "query", where);
    return detail::is_ready(cudaStreamQuery(handle_), "query", where);
  }

  /// Makes `event` happen after the work that is now in the stream. In a graph, give
  /// `cudaEventRecordExternal` as `flags` if anything outside that graph is to wait for it.
  void record(cudaEvent_t event, unsigned flags = 0, detail::Where where = {}) const {
    const detail::DeviceScope scope{device_, where};
    detail::record_event(on_host(where), event, flags, where);
  }

  /// Makes later work in the stream wait for `event`, without blocking the host. `flags` are those
  /// of `cudaStreamWaitEvent`. In a graph, a wait for an event that the graph has not recorded is
  /// external. Throws for an event that another graph recorded without the external flag.
  void wait(cudaEvent_t event, unsigned flags = 0, detail::Where where = {}) const {
    const detail::DeviceScope scope{device_, where};
    detail::wait_for_event(on_host(where), event, flags, where);
  }

  /// Begins stream capture: until `end_capture`, work on the stream is recorded and does not run.
  void begin_capture(cudaStreamCaptureMode mode = cudaStreamCaptureModeThreadLocal,
                     detail::Where where = {}) const {
    const detail::DeviceScope scope{device_, where};
    detail::context(scope.device(), where);
    detail::NewOwners::exchange(0);  // Owners from before the capture are not its temporaries.
    detail::check(cudaStreamBeginCapture(on_host(where), mode), "begin_capture", where);
  }

  /// Ends stream capture and returns what was recorded. Throws if the capture was invalidated. The
  /// stream runs work again in either case.
  CapturedGraph end_capture(detail::Where where = {}) const {
    CapturedGraph captured;
    cudaStreamCaptureStatus status{};
    const cudaError_t asked = cudaStreamGetCaptureInfo(on_host(where), &status, &captured.capture_);
    cudaGraph_t graph = nullptr;
    detail::check(cudaStreamEndCapture(handle_, &graph), "end_capture", where);
    std::unique_ptr<CUgraph_st, cudaError_t (*)(cudaGraph_t)> homeless{graph, cudaGraphDestroy};
    detail::check(asked, "end_capture", where);
    const detail::DeviceScope scope{device_, where};
    const detail::Origin origin = detail::new_origin(where);
    captured.graph_ = decltype(captured.graph_){origin, homeless.release()};
    return captured;
  }

  /// Returns true during stream capture, even if the capture has been invalidated.
  [[nodiscard]] bool is_capturing(const detail::Where& where = {}) const {
    return detail::is_capturing(on_host(where), where);
  }

 private:
  friend struct detail::StreamAccess;

  [[nodiscard]] cudaStream_t on_host(const detail::Where& where) const {
    return detail::require_host_stream(handle_, where);
  }

  cudaStream_t handle_;
  int device_ = -1;  // The device is known only for a view of a `Stream`.
  bool per_thread_;
};

namespace detail {

/// What the rest of the library needs to know about a `StreamView`.
struct StreamAccess {
  /// Returns the stream's device, or -1 if the view was made from a raw handle.
  static int device(StreamView stream) { return stream.device_; }
  /// Returns a view of the same stream that knows its device.
  static StreamView of_device(StreamView stream, int device) {
    stream.device_ = static_cast<decltype(stream.device_)>(device);
    return stream;
  }

  /// Gives the sentinels their meaning on the host. Both become the default stream, and
  /// `TailLaunch` first waits for the device.
  static StreamView resolve(StreamView stream, const Where& where) {
    if (stream.get() == TailLaunch::get()) {
      check(wait_for_device(), "waiting for the device", where);
    } else if (stream.get() != FireAndForget::get()) {
      return stream;
    }
    return stream.per_thread_ ? cudaStreamPerThread : cudaStreamLegacy;
  }

  /// Returns the stream on which a launch runs after one on `stream`. Fire-and-forget launches have
  /// no order, so their successor is a tail launch.
  __host__ __device__ static StreamView after(StreamView stream) {
    if (stream.handle_ == FireAndForget::get()) stream.handle_ = TailLaunch::get();
    return stream;
  }
};

}  // namespace detail
}  // namespace muda_like
