#pragma once
#include "muda_like/runtime/check.hpp"

namespace muda_like::detail {

/// Returns true if the process can see exactly one GPU, which cannot change while it runs.
inline bool has_one_device() {
  static const bool answer = [] {
    int count = 0;
    return cudaGetDeviceCount(&count) == cudaSuccess && count == 1;
  }();
  return answer;
}

/// Returns the calling thread's current device. Throws if there is no usable GPU.
inline int current_device(const Where& where) {
  if (has_one_device()) return 0;
  int device = 0;
  check(cudaGetDevice(&device), "cudaGetDevice", where);
  if (device >= max_devices) [[unlikely]] {
    raise(where, format("device %lld is past the limit of %lld devices", device, max_devices));
  }
  return device;
}

inline int device_attribute(cudaDeviceAttr attribute, int device, Where where) {
  int value = 0;
  check(cudaDeviceGetAttribute(&value, attribute, device), "cudaDeviceGetAttribute", where);
  return value;
}

/// Returns a function of the driver, as CUDA 12.4 declares it. The library does not link the
/// driver, so that a program can start on a machine that has none.
template <class Function>
Function* driver_function(const char* name, const Where& where) {
  void* function = nullptr;
  check(cudaGetDriverEntryPointByVersion(name, &function, 12040, cudaEnableLegacyStream),
        "cudaGetDriverEntryPointByVersion", where);
  return reinterpret_cast<Function*>(function);
}

/// A base for scopes, whose destructor must run exactly once.
struct NotCopyable {
  NotCopyable() = default;
  NotCopyable(NotCopyable&&) = delete;
};

/// Makes a device current until the end of the scope. A negative number keeps the current device.
class DeviceScope : NotCopyable {
 public:
  /// A caller that knows the `current` device saves a call to CUDA by passing it.
  DeviceScope(int device, const Where& where, int current = -1)
      : previous_{current >= 0 ? current : current_device(where)},
        device_{device < 0 ? previous_ : device} {
    if (device_ != previous_) check(cudaSetDevice(device_), "cudaSetDevice", where);
  }
  ~DeviceScope() {
    if (device_ != previous_) cudaSetDevice(previous_);
  }

  [[nodiscard]] int device() const { return device_; }

 private:
  int previous_;
  int device_;
};

/// Puts this thread in relaxed stream capture mode until the end of the scope. It may then
/// allocate, free and wait without invalidating a capture that it or another thread has begun.
class RelaxedCapture : NotCopyable {
 public:
  RelaxedCapture() { cudaThreadExchangeStreamCaptureMode(&mode_); }
  ~RelaxedCapture() { cudaThreadExchangeStreamCaptureMode(&mode_); }

 private:
  cudaStreamCaptureMode mode_ = cudaStreamCaptureModeRelaxed;
};

}  // namespace muda_like::detail
