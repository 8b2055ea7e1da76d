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

/// Frees the temporary whose `StreamUser` is at `handle`. Its device must be current.
inline cudaError_t drop_temporary(void* handle) {
  auto* const user = static_cast<StreamUser*>(handle);
  return user->drop(user);
}

MUDA_LIKE_DETAIL_ON_DEMAND
class Temporary : public StreamUser, NotCopyable {
 public:
  /// The stream's `device` must be current and have its context.
  Temporary(std::size_t bytes, int device, StreamView order, Where where)
      : StreamUser{nullptr, order, unlink_and_delete}, device_{device}, stream_{order} {
    if (bytes > 0 && order.is_capturing(where)) {
      capture_ = CaptureInfo{order, where}.id;
      recorded_ = std::make_unique<Scratch>(bytes, order, where);
      address = recorded_->get();
    } else if (bytes > 0) {
      address = allocate(bytes, Use::temporary, device, order, where);
    }
    const std::lock_guard guard{contexts[device].lock};
    older = std::exchange(contexts[device].newest_temporary, this);
  }

 private:
  static cudaError_t unlink_and_delete(StreamUser* user) noexcept {
    const std::unique_ptr<Temporary> it{static_cast<Temporary*>(user)};
    if (it->address != nullptr) it->free();
    std::unique_lock guard{contexts[it->device_].lock};
    StreamUser** link = &contexts[it->device_].newest_temporary;
    while (*link != user) link = &(*link)->older;
    *link = user->older;
    guard.unlock();
    return user->owns_stream ? destroy_when_unused(user->stream) : cudaSuccess;
  }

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
      if (has_stream && !capturing) return free_in_order(address, device_, stream_);
      if (capturing) {  // The graph may use it, and a recorded free would run on every replay.
        const Origin origin{device_, contexts[device_].generation};
        using Kept = Owned<void*, when_idle<free_idle>>;
        return keep(stream_, std::make_shared<Kept>(origin, std::exchange(address, nullptr)), {});
      }
    } catch (const Error&) {  // NOLINT(bugprone-empty-catch): the wait below is always safe.
    }
    wait_for_device();
    if (!recorded_ && address != nullptr) free_idle(address);
    recorded_.reset();
  }

  int device_;
  StreamView stream_;
  pthread_t thread_ = pthread_self();
  unsigned long long capture_ = 0;
  std::unique_ptr<Scratch> recorded_;
};

}  // namespace muda_like::detail
