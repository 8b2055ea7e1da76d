// The memory of a temporary buffer, which is allocated and freed in the order of one stream.
//
// Under stream capture it is scratch memory, which the graph keeps and later steps may share. The
// invariant is that the stream is still there when the memory is freed: a `Stream` that is dropped
// first is destroyed only with its last temporary.
#pragma once
#include <pthread.h>

#include "muda_like/memory/scratch.hpp"
#include "muda_like/stream/stream.hpp"

namespace muda_like::detail {

class Temporary : NotCopyable {
 public:
  /// The stream's `device` must be current and have its context.
  Temporary(std::size_t bytes, int device, StreamView stream, Where where)
      : device_{device}, stream_{stream} {
    if (bytes > 0 && stream.is_capturing(where)) {
      capture_ = CaptureInfo{stream, where}.id;
      recorded_ = std::make_unique<Scratch>(bytes, stream, where);
      address_ = recorded_->get();
    } else if (bytes > 0) {
      address_ = allocate(bytes, Use::temporary, device, stream, where);
    }
    const std::lock_guard guard{contexts[device].lock};
    ++contexts[device].stream_users[stream].count;
  }

  [[nodiscard]] void* address() const { return address_; }
  [[nodiscard]] cudaStream_t stream() const { return stream_; }

  /// Frees the memory and deletes the `Temporary` at `handle`. Its device must be current.
  static cudaError_t drop(void* handle) noexcept {
    const std::unique_ptr<Temporary> it{static_cast<Temporary*>(handle)};
    if (it->address_ != nullptr) it->free();
    Context& owner = contexts[it->device_];
    std::unique_lock guard{owner.lock};
    const auto users = owner.stream_users.find(it->stream_);
    if (--users->second.count > 0) return cudaSuccess;
    const bool is_orphan = owner.stream_users.extract(users).mapped().is_orphan;
    guard.unlock();
    return is_orphan ? cudaStreamDestroy(it->stream_) : cudaSuccess;
  }

 private:
  void free() noexcept {
    // On another thread, the handle of the per-thread stream means another stream.
    const bool has_stream =
        stream_.get() != cudaStreamPerThread || pthread_equal(thread_, pthread_self()) != 0;
    try {
      const bool capturing = has_stream && stream_.is_capturing();
      if (recorded_) {
        // After its capture, work outside the graph may have used the memory too.
        if (!capturing || CaptureInfo{stream_, {}}.id != capture_) wait_for_device();
        return recorded_.reset();
      }
      if (has_stream && !capturing) return free_in_order(address_, device_, stream_);
      if (capturing) {  // The graph may use it, and a recorded free would run on every replay.
        const Origin origin{device_, contexts[device_].generation};
        using Kept = Owned<void*, when_idle<free_idle>>;
        return keep(stream_, std::make_shared<Kept>(origin, std::exchange(address_, nullptr)), {});
      }
    } catch (const Error&) {  // NOLINT(bugprone-empty-catch): the wait below is always safe.
    }
    wait_for_device();
    if (!recorded_ && address_ != nullptr) free_idle(address_);
    recorded_.reset();
  }

  int device_;
  StreamView stream_;
  pthread_t thread_ = pthread_self();
  void* address_ = nullptr;
  unsigned long long capture_ = 0;
  std::unique_ptr<Scratch> recorded_;
};

}  // namespace muda_like::detail
