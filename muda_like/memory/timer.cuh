#pragma once
#include <chrono>

#include "muda_like/memory/storage.cuh"

namespace muda_like {
namespace detail {

struct TimerTotals {
  unsigned long long nanoseconds, runs;
};

/// Where a timer keeps what ran on each side.
struct TimerView {
  TimerTotals* on_device;
  TimerTotals* on_host;
};

}  // namespace detail

/// Owns the total time and the number of runs of the `Timed` steps that were given it, and must
/// outlive them. It is made and dropped as a `DeviceVar` is, and belongs to the current device. On
/// a machine with no GPU it serves `on_host` alone. After a move its members throw.
class Timer {
 public:
  Timer(detail::Where where = {}) : on_host_{std::make_unique<detail::TimerTotals>()} {
    if (int gpus = 0; cudaGetDeviceCount(&gpus) != cudaSuccess || gpus == 0) return;
    on_device_ = std::make_unique<detail::Storage>(sizeof(detail::TimerTotals), nullptr, 0, where);
  }

  /// Waits for the stream and returns the time of all the runs.
  [[nodiscard]] Event::Duration total(StreamView stream, detail::Where where = {}) const {
    return std::chrono::nanoseconds{read(stream, "total", where).nanoseconds};
  }
  /// Waits for the stream and returns the number of runs.
  [[nodiscard]] std::int64_t count(StreamView stream, detail::Where where = {}) const {
    return static_cast<std::int64_t>(read(stream, "count", where).runs);
  }
  /// Sets both to zero, in stream order.
  void reset(StreamView stream, detail::Where where = {}) {
    *totals_of(*this, where).on_host = {};
    if (on_device_) on_device_->zero(0, sizeof(detail::TimerTotals), stream, where);
  }

 private:
  friend detail::TimerView totals_of(const Timer& timer, detail::Where where) {
    if (!timer.on_host_) detail::raise(where, "the Timer was moved from");
    char* const address = timer.on_device_ ? timer.on_device_->data() : nullptr;
    return {reinterpret_cast<detail::TimerTotals*>(address), timer.on_host_.get()};
  }

  detail::TimerTotals read(StreamView stream, const char* call, detail::Where where) const {
    const detail::TimerTotals host = *totals_of(*this, where).on_host;
    detail::TimerTotals device{};
    if (on_device_) on_device_->read(&device, sizeof device, stream, call, where);
    return {host.nanoseconds + device.nanoseconds, host.runs + device.runs};
  }

  std::unique_ptr<detail::TimerTotals> on_host_;
  std::unique_ptr<detail::Storage> on_device_;
};

}  // namespace muda_like
