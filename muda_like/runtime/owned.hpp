// Ownership of CUDA handles. Every owner in the library holds an `Owned`, which keeps one
// invariant: dropping it is safe at any time and on any thread, and releases the handle at most
// once.
//
// An `Owned` remembers the device on which its handle was made, and makes that device current for
// the release. It skips the release if a reset or the end of the process has already destroyed the
// handle. CUDA's callback threads may not call CUDA, so a release there is put on a list, which the
// next synchronize or new owner works off. Memory that was made inside a user's stream capture goes
// on that list only when the user's graph is destroyed.
#pragma once
#include <memory>

#include "muda_like/runtime/deallocate.hpp"
#include "muda_like/runtime/owner_swaps.hpp"

namespace muda_like::detail {

/// The device on which a handle was made, and the generation of that device's context at the time.
struct Origin {
  int device = 0;
  unsigned generation = 0;
  std::size_t batch = 0;  ///< For memory, the batch of `NewOwners` that it belongs to.
};

/// Returns true if the fault record of `device` is known not to be pinned, which means that the
/// device has not been set up, or has been reset since.
inline bool was_reset(int device) noexcept {
  cudaPointerAttributes attributes{};
  return cudaPointerGetAttributes(&attributes, &fault_records[device]) == cudaSuccess &&
         attributes.type == cudaMemoryTypeUnregistered;
}

/// The pending destruction of one handle.
struct Release {
  Origin origin;
  cudaError_t (*destroy)(void*);
  void* handle;
  std::shared_ptr<void> kept = nullptr;  ///< This stays alive until the release has run.

  /// Destroys the handle if it still exists, and leaves the user's device and last error as they
  /// were.
  void operator()() const noexcept {
    const cudaError_t users_error = cudaPeekAtLastError();
    int previous = origin.device;
    if (cudaGetDevice(&previous) == cudaErrorCudartUnloading) return;
    const RelaxedCapture relaxed;
    if (previous != origin.device) cudaSetDevice(origin.device);
    if (!was_reset(origin.device) && contexts[origin.device].generation == origin.generation)
      destroy(handle);
    if (previous != origin.device) cudaSetDevice(previous);
    if (users_error == cudaSuccess) cudaGetLastError();
  }
};

/// True on a thread that runs a CUDA callback, which may not call CUDA.
using InCallback = PerThread<&ThreadState::in_callback>;

/// The releases of owners that were dropped in a callback. The mailbox's lock guards them.
inline auto& deferred_releases() { return process_wide<Shared::deferred, std::vector<Release>>(); }

inline void run_deferred_releases() {
  std::unique_lock guard{mailbox().lock};
  const auto due = std::exchange(deferred_releases(), {});
  guard.unlock();
  for (const Release& release : due) release();
}

/// Returns the origin of an owner that is being made on the current device, and first runs the
/// deferred releases.
inline Origin new_origin(Where where) {
  run_deferred_releases();
  const int device = current_device(where);
  return {device, context(device, where).generation};
}

/// The number of the batch of memory owners that this thread has made since it last enqueued work,
/// or 0. Making an owner names no stream, so only the next work reveals a capture around it.
using NewOwners = PerThread<&ThreadState::new_owners>;

/// The batches that a user's graph keeps, each with the releases that wait for that graph's end.
struct KeptOwners {
  struct Batch {
    std::size_t number;
    std::vector<Release> releases;
  };
  std::atomic<std::size_t> last_number;
  std::vector<Batch*> batches;
};

inline KeptOwners& kept_owners() { return process_wide<Shared::kept_owners, KeptOwners>(); }

/// Does what `new_origin` does, for an owner of memory that steps can use.
inline Origin new_memory_origin(Where where) {
  Origin origin = new_origin(where);
  if (NewOwners::get() == 0) NewOwners::exchange(++kept_owners().last_number);
  origin.batch = NewOwners::get();
  return origin;
}

/// Holds back the releases of a batch until the result is given to `release_batch`.
inline void* hold_batch(std::size_t number) {
  const std::lock_guard guard{mailbox().lock};
  return kept_owners().batches.emplace_back(new KeptOwners::Batch{number, {}});
}

/// A CUDA callback that defers what `hold_batch` has held back.
inline void release_batch(void* held) {
  auto* const batch = static_cast<KeptOwners::Batch*>(held);
  const std::lock_guard guard{mailbox().lock};
  std::erase(kept_owners().batches, batch);
  for (Release& release : batch->releases) deferred_releases().push_back(std::move(release));
  delete batch;
}

/// Runs `release` now, unless a user's graph holds it back or this thread is in a CUDA callback.
inline void release_when_allowed(Release release) noexcept {
  std::unique_lock guard{mailbox().lock};
  for (KeptOwners::Batch* batch : kept_owners().batches) {
    if (batch->number == release.origin.batch) return batch->releases.push_back(std::move(release));
  }
  if (InCallback::get()) return deferred_releases().push_back(std::move(release));
  guard.unlock();
  release();
}

/// Keeps `thing` alive until the work that is now on the device has finished.
inline void drop_when_idle(Origin origin, std::shared_ptr<void> thing) noexcept {
  release_when_allowed(
      {origin, [](void*) { return wait_for_device(); }, nullptr, std::move(thing)});
}

/// Calls `release` once the device is idle, for memory that any stream may still be using.
template <cudaError_t (*release)(void*)>
cudaError_t when_idle(void* address) {
  wait_for_device();
  return release(address);
}

/// Unique ownership of a CUDA handle, which `destroy` releases.
template <class Handle, cudaError_t (*destroy)(Handle)>
class Owned {
 public:
  Owned() = default;
  explicit Owned(Origin origin, Handle handle = nullptr) : origin_{origin} { hold(handle); }
  Owned(Owned&& other) noexcept : origin_{other.origin_} { hold(other.hold(nullptr)); }
  Owned& operator=(Owned&& other) noexcept {
    Owned taken{std::move(other)};
    std::swap(origin_, taken.origin_);
    taken.hold(hold(taken.handle_));
    return *this;
  }
  ~Owned() {
    if (handle_ != nullptr) release_when_allowed({origin_, destroy_erased, hold(nullptr)});
  }

  [[nodiscard]] Handle get() const { return handle_; }
  [[nodiscard]] Origin origin() const { return origin_; }
  /// The address to give to the CUDA call that creates the handle.
  Handle* out() { return &handle_; }
  /// Passes on the status of that call. A call that fails may still have written a handle.
  cudaError_t created(cudaError_t status) {
    if (status != cudaSuccess) handle_ = nullptr;
    return status;
  }
  Handle release() { return std::exchange(handle_, nullptr); }

 private:
  /// Exchanges the handle. If it is memory, a `SwapWatch` may have to know.
  Handle hold(Handle handle) noexcept {
    if constexpr (std::is_same_v<Handle, void*>) {
      if (auto* const log = OwnerLog::get()) log->push_back({this, handle_, handle});
    }
    return std::exchange(handle_, handle);
  }

  static cudaError_t destroy_erased(void* handle) { return destroy(static_cast<Handle>(handle)); }

  Origin origin_;
  Handle handle_ = nullptr;
};

}  // namespace muda_like::detail

/// Ends the declaration of an rvalue overload whose result would dangle, and makes calling it an
/// error.
#define MUDA_LIKE_DETAIL_NOT_FROM_TEMPORARY \
  __attribute__((unavailable("a temporary owner dies before its view or handle is used")))
