#pragma once
#include <chrono>

#include "muda_like/stream/event_order.hpp"

namespace muda_like {

/// Owns a CUDA event on the device that was current when it was made. An event that was never
/// recorded counts as complete. Members throw if their CUDA call fails.
class Event {
 public:
  /// A time in milliseconds.
  using Duration = std::chrono::duration<double, std::milli>;

  /// Makes an event that keeps no time, which is the cheap kind.
  Event(detail::Where where = {}) : Event{cudaEventDisableTiming, where} {}
  /// Makes an event that `elapsed` can measure.
  [[nodiscard]] static Event timed(detail::Where where = {}) { return {cudaEventDefault, where}; }

  /// Returns the handle. The caller does not own it.
  [[nodiscard]] cudaEvent_t get() const& noexcept { return event_.get(); }
  operator cudaEvent_t() const& noexcept { return get(); }
  void get() const&& MUDA_LIKE_DETAIL_NOT_FROM_TEMPORARY;
  operator cudaEvent_t() const&& MUDA_LIKE_DETAIL_NOT_FROM_TEMPORARY;

  /// Blocks until the event has happened. Then throws any failure on its device, as a stream does.
  void synchronize(detail::Where where = {}) const {
    detail::check(cudaEventSynchronize(get()), "cudaEventSynchronize", where);
    detail::throw_pending(event_.origin().device);
  }

  /// Returns true if the event has happened, without waiting.
  [[nodiscard]] bool query(detail::Where where = {}) const {
    return detail::is_ready(cudaEventQuery(get()), "cudaEventQuery", where);
  }

  /// Waits for both events and returns the time between them. Throws unless both were made by
  /// `timed` and have been recorded.
  [[nodiscard]] static Duration elapsed(const Event& from, const Event& to,
                                        detail::Where where = {}) {
    from.synchronize(where);
    to.synchronize(where);
    float milliseconds = 0;
    detail::check(cudaEventElapsedTime(&milliseconds, from, to),
                  "elapsed needs two recorded events made by Event::timed()", where);
    return Duration{milliseconds};
  }

 private:
  Event(unsigned flags, detail::Where where) : event_{detail::new_origin(where)} {
    detail::check(event_.created(cudaEventCreateWithFlags(event_.out(), flags)), "cudaEventCreate",
                  where);
  }

  detail::Owned<cudaEvent_t, detail::destroy_event> event_;
};

/// The same as `Event::elapsed`.
[[nodiscard]] inline Event::Duration elapsed(const Event& from, const Event& to,
                                             detail::Where where = {}) {
  return Event::elapsed(from, to, where);
}

}  // namespace muda_like
