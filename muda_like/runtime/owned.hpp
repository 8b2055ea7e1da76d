#pragma once
#include <memory>

#include "muda_like/runtime/context.hpp"

namespace muda_like::detail {

/// The device of an owner, and which of its lives between resets.
struct Home {
  int device = 0;
  unsigned life = 0;
};

struct Release {
  Home home;
  cudaError_t (*destroy)(void*);
  void* handle;
  std::shared_ptr<void> kept = nullptr;  ///< Lives until the release has run.

  /// Does nothing where a reset or the end of the process has already taken the handle.
  void operator()() const noexcept {
    const cudaError_t users_error = cudaPeekAtLastError();
    int previous = home.device;
    if (cudaGetDevice(&previous) == cudaErrorCudartUnloading) return;
    const BesideCapture beside;
    if (previous != home.device) cudaSetDevice(home.device);
    bool pinned = false;
    const bool was_reset = is_pinned(&fault_records[home.device], pinned) == cudaSuccess && !pinned;
    if (!was_reset && contexts[home.device].life == home.life) destroy(handle);
    if (previous != home.device) cudaSetDevice(previous);
    if (users_error == cudaSuccess) cudaGetLastError();
  }
};

/// True on a thread that runs a CUDA callback, which may not call CUDA.
inline thread_local bool in_callback = false;

/// Owners that were dropped in a callback. The next new owner releases them.
struct Deferred {
  std::mutex lock;
  std::vector<Release> releases;
};

inline Deferred& deferred() {
  static auto* const list = new Deferred;  // Never destroyed: callbacks may come after `main`.
  return *list;
}

/// The home of an owner that is made now, on the current device.
inline Home new_home(Where where) {
  std::vector<Release> due;
  {
    const std::lock_guard guard{deferred().lock};
    due.swap(deferred().releases);
  }
  for (const Release& release : due) release();
  const int device = current_device(where);
  return {device, context(device, where).life};
}

inline void release_when_allowed(Release release) noexcept {
  if (!in_callback) return release();
  const std::lock_guard guard{deferred().lock};
  deferred().releases.push_back(std::move(release));
}

/// Keeps `thing` until the work that is now on the device is done.
inline void drop_when_idle(Home home, std::shared_ptr<void> thing) noexcept {
  release_when_allowed({home, [](void*) { return wait_for_device(); }, nullptr, std::move(thing)});
}

/// Unique ownership of a CUDA handle, safe to drop at any time and on any thread.
template <class Handle, cudaError_t (*destroy)(Handle)>
class Owned {
 public:
  Owned() = default;
  explicit Owned(Home home, Handle handle = nullptr) : home_{home}, handle_{handle} {}
  Owned(Owned&& other) noexcept : home_{other.home_}, handle_{other.release()} {}
  Owned& operator=(Owned&& other) noexcept {
    Owned taken{std::move(other)};
    std::swap(home_, taken.home_);
    std::swap(handle_, taken.handle_);
    return *this;
  }
  ~Owned() {
    if (handle_ != nullptr) release_when_allowed({home_, destroy_erased, handle_});
  }

  [[nodiscard]] Handle get() const { return handle_; }
  [[nodiscard]] Home home() const { return home_; }
  /// Where the call that creates the handle puts it.
  Handle* out() { return &handle_; }
  Handle release() { return std::exchange(handle_, nullptr); }

 private:
  static cudaError_t destroy_erased(void* handle) { return destroy(static_cast<Handle>(handle)); }

  Home home_;
  Handle handle_ = nullptr;
};

}  // namespace muda_like::detail

/// Ends the declaration of a member that would leave a view or handle dangling.
#define MUDA_LIKE_DETAIL_NOT_FROM_TEMPORARY \
  __attribute__((unavailable("a temporary owner dies before its view or handle is used")))
