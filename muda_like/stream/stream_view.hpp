#pragma once
#include "muda_like/stream/captured_graph.hpp"

namespace muda_like {

class Stream;

namespace detail {

/// One of CUDA's named streams. Their handles are integers cast to pointers, which cannot be
/// template arguments; these types can.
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
inline cudaStream_t require_host_stream(cudaStream_t stream, Where where) {
  const auto value = reinterpret_cast<std::uintptr_t>(stream);
  if (value == 3 || value == 4 || (value != 0 && value << 8 == 0)) [[unlikely]] {
    raise(where, "this needs a real stream, not a sentinel for launches in kernels",
          cudaErrorInvalidResourceHandle);
  }
  return stream;
}

inline bool is_capturing(cudaStream_t stream, Where where) {
  cudaStreamCaptureStatus status{};
  check(cudaStreamIsCapturing(require_host_stream(stream, where), &status), "cudaStreamIsCapturing",
        where);
  return status != cudaStreamCaptureStatusNone;
}

/// Throws before a `call` that stream capture forbids. The call itself would invalidate the
/// capture.
inline void refuse_capture(cudaStream_t stream, const char* call, Where where) {
  if (!is_capturing(stream, where)) return;
  raise(where, std::string{call} + " is not allowed while recording a graph",
        cudaErrorStreamCaptureUnsupported);
}

struct StreamAccess;

}  // namespace detail

/// A stream that someone else owns. Pass it by value. Its host members throw on a sentinel.
class StreamView {
 public:
  /// A null handle becomes `cudaStreamLegacy` or `cudaStreamPerThread`, as the caller is built.
  __host__ __device__ StreamView(cudaStream_t handle = nullptr, detail::Where where = {})
      : handle_{handle != nullptr  ? handle
                : where.per_thread ? cudaStreamPerThread
                                   : cudaStreamLegacy},
        per_thread_{where.per_thread} {}
  template <std::uintptr_t value>
  __host__ __device__ StreamView(detail::Sentinel<value> sentinel, detail::Where where = {})
      : StreamView{sentinel.get(), where} {}
  /// Throws if `stream` was moved from or released.
  inline StreamView(const Stream& stream, detail::Where where = {});
  StreamView(const Stream&&) MUDA_LIKE_DETAIL_NOT_FROM_TEMPORARY;

  [[nodiscard]] __host__ __device__ cudaStream_t get() const noexcept { return handle_; }
  __host__ __device__ operator cudaStream_t() const noexcept { return handle_; }

  /// Blocks until the stream is idle. Throws what failed on its device, on either side.
  void synchronize(detail::Where where = {}) const {
    const detail::DeviceScope on{device_, where};
    detail::refuse_capture(handle_, "synchronize", where);
    detail::check(cudaStreamSynchronize(handle_), "synchronize", where);
    int device = device_;
    if (device < 0) detail::check(cudaStreamGetDevice(handle_, &device), "synchronize", where);
    detail::throw_pending(device);
  }

  /// As `synchronize`, but gives the code of what that would throw.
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

  /// True if the stream is idle.
  [[nodiscard]] bool query(detail::Where where = {}) const {
    detail::refuse_capture(handle_, "query", where);
    return detail::is_ready(cudaStreamQuery(handle_), "query", where);
  }

  /// Makes `event` happen after the work now in the stream.
  void record(cudaEvent_t event, detail::Where where = {}) const {
    detail::check(cudaEventRecord(event, on_host(where)), "record", where);
  }

  /// Makes later work in the stream wait for `event`. Does not block the host.
  void wait(cudaEvent_t event, unsigned flags = 0, detail::Where where = {}) const {
    detail::check(cudaStreamWaitEvent(on_host(where), event, flags), "wait", where);
  }

  /// Records work instead of running it, until `end_capture`.
  void begin_capture(cudaStreamCaptureMode mode = cudaStreamCaptureModeThreadLocal,
                     detail::Where where = {}) const {
    const detail::DeviceScope on{device_, where};
    detail::context(on.device(), where);
    detail::check(cudaStreamBeginCapture(on_host(where), mode), "begin_capture", where);
  }

  /// The stream runs work again afterwards, even if this throws for a ruined capture.
  CapturedGraph end_capture(detail::Where where = {}) const {
    cudaGraph_t graph = nullptr;
    detail::check(cudaStreamEndCapture(on_host(where), &graph), "end_capture", where);
    std::unique_ptr<CUgraph_st, cudaError_t (*)(cudaGraph_t)> homeless{graph, cudaGraphDestroy};
    const detail::DeviceScope on{device_, where};
    const detail::Origin origin = detail::new_origin(where);
    CapturedGraph captured;
    captured.graph_ = decltype(captured.graph_){origin, homeless.release()};
    return captured;
  }

  [[nodiscard]] bool is_capturing(detail::Where where = {}) const {
    return detail::is_capturing(handle_, where);
  }

 private:
  friend struct detail::StreamAccess;

  [[nodiscard]] cudaStream_t on_host(detail::Where where) const {
    return detail::require_host_stream(handle_, where);
  }

  cudaStream_t handle_;
  int device_ = -1;  // Known only for a view of a `Stream`.
  bool per_thread_;
};

namespace detail {

/// What the rest of the library asks of a stream.
struct StreamAccess {
  static int device(StreamView stream) { return stream.device_; }

  /// Gives `TailLaunch` and `FireAndForget` their meaning on the host.
  static StreamView resolve(StreamView stream, Where where) {
    if (stream.get() == TailLaunch::get()) {
      check(wait_for_device(), "waiting for the device", where);
    } else if (stream.get() != FireAndForget::get()) {
      return stream;
    }
    return stream.per_thread_ ? cudaStreamPerThread : cudaStreamLegacy;
  }

  /// The stream on which a launch runs after one on `stream`.
  __host__ __device__ static StreamView after(StreamView stream) {
    if (stream.handle_ == FireAndForget::get()) stream.handle_ = TailLaunch::get();
    return stream;
  }
};

}  // namespace detail
}  // namespace muda_like
