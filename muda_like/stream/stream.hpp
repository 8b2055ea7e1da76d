#pragma once
#include "muda_like/stream/event.hpp"
#include "muda_like/stream/stream_view.hpp"

namespace muda_like {
namespace detail {

/// Destroys a stream of the current device, or else hands it to the temporaries that still need it.
inline cudaError_t destroy_when_unused(cudaStream_t stream) {
  int device = 0;
  cudaGetDevice(&device);
  std::unique_lock guard{contexts[device].lock};
  auto& temporaries = contexts[device].temporaries;
  if (const auto users = temporaries.find(stream); users != temporaries.end()) {
    users->second.own_the_stream = true;
    return cudaSuccess;
  }
  guard.unlock();
  return cudaStreamDestroy(stream);
}

}  // namespace detail

/// Owns a stream on the device that was current when it was made. Dropping it does not wait, and
/// work in it still finishes. Making one throws if there is no usable GPU. The members that it
/// shares with `StreamView` are described there, and also throw after a move or `release`.
class Stream {
 public:
  /// The default stream, as a type that can be a template argument.
  using Default = detail::Default;
  /// A sentinel for launches in a kernel. They run one by one, after the kernel and all its other
  /// children have finished.
  using TailLaunch = detail::TailLaunch;
  /// A sentinel for launches in a kernel. They run as soon as possible and in no particular order.
  using FireAndForget = detail::FireAndForget;
  /// The counterparts of those two sentinels for `GraphHandle::launch`.
  using GraphTailLaunch = detail::GraphTailLaunch;
  using GraphFireAndForget = detail::GraphFireAndForget;

  /// A stream with a lower value runs sooner, and 0 is ordinary. CUDA clamps it to the device's
  /// range.
  struct Priority {
    int value;
  };

  /// Makes a stream that synchronizes with the legacy default stream.
  Stream(detail::Where where = {}) : Stream{Priority{0}, where} {}
  explicit Stream(Priority priority, detail::Where where = {})
      : Stream{cudaStreamDefault, priority, where} {}
  /// Makes a stream that does not synchronize with the legacy default stream.
  [[nodiscard]] static Stream non_blocking(Priority priority = {0}, detail::Where where = {}) {
    return {cudaStreamNonBlocking, priority, where};
  }
  /// Takes ownership of a stream of the current device. Throws for the default streams and the
  /// sentinels, which nobody owns.
  explicit Stream(cudaStream_t handle, detail::Where where = {}) {
    detail::require_host_stream(handle, where);
    if (handle == nullptr || handle == cudaStreamLegacy || handle == cudaStreamPerThread) {
      detail::raise(where, "the default stream cannot be owned; use a StreamView");
    }
    stream_ = Handle{detail::new_origin(where), handle};
  }

  /// Returns false after a move or `release`.
  [[nodiscard]] bool is_valid() const noexcept { return get() != nullptr; }
  /// Hands the stream to the caller, who must destroy it.
  [[nodiscard]] cudaStream_t release() noexcept { return stream_.release(); }

  /// Returns a view, which must not be used after the stream is dropped.
  [[nodiscard]] StreamView view(detail::Where where = {}) const& { return {*this, where}; }
  /// Returns the handle, or null after a move or `release`. The caller does not own it.
  [[nodiscard]] cudaStream_t get() const& noexcept { return stream_.get(); }
  operator cudaStream_t() const& { return view(); }
  void view() const&& MUDA_LIKE_DETAIL_NOT_FROM_TEMPORARY;
  void get() const&& MUDA_LIKE_DETAIL_NOT_FROM_TEMPORARY;
  operator cudaStream_t() const&& MUDA_LIKE_DETAIL_NOT_FROM_TEMPORARY;

  void synchronize(detail::Where where = {}) const { view(where).synchronize(where); }
  [[nodiscard]] cudaError_t synchronize_no_throw() const noexcept {
    return is_valid() ? view().synchronize_no_throw() : cudaErrorInvalidResourceHandle;
  }
  [[nodiscard]] bool query(detail::Where where = {}) const { return view(where).query(where); }
  void record(cudaEvent_t event, unsigned flags = 0, detail::Where where = {}) const {
    view(where).record(event, flags, where);
  }
  void wait(cudaEvent_t event, unsigned flags = 0, detail::Where where = {}) const {
    view(where).wait(event, flags, where);
  }
  void begin_capture(cudaStreamCaptureMode mode = cudaStreamCaptureModeThreadLocal,
                     detail::Where where = {}) const {
    view(where).begin_capture(mode, where);
  }
  CapturedGraph end_capture(detail::Where where = {}) const {
    return view(where).end_capture(where);
  }
  [[nodiscard]] bool is_capturing(detail::Where where = {}) const {
    return view(where).is_capturing(where);
  }

 private:
  friend class StreamView;
  using Handle = detail::Owned<cudaStream_t, detail::destroy_when_unused>;

  Stream(unsigned flags, Priority priority, detail::Where where)
      : stream_{detail::new_origin(where)} {
    detail::check(
        stream_.created(cudaStreamCreateWithPriority(stream_.out(), flags, priority.value)),
        "cudaStreamCreate", where);
  }

  Handle stream_;
};

inline StreamView::StreamView(const Stream& stream, const detail::Where& where)
    : handle_{stream.get()},
      device_{stream.stream_.origin().device},
      per_thread_{where.per_thread} {
  if (handle_ == nullptr) [[unlikely]] {
    detail::raise(where, "the Stream was moved from or released", cudaErrorInvalidResourceHandle);
  }
}

}  // namespace muda_like
