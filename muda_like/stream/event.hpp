#pragma once
#include <chrono>

#include "muda_like/runtime/owned.hpp"

namespace muda_like {

/// Owns a CUDA event. One that was never recorded counts as complete.
class Event {
 public:
  using Duration = std::chrono::duration<double, std::milli>;

  /// An untimed event, the cheap kind.
  Event(detail::Where where = {}) : Event{cudaEventDisableTiming, where} {}
  /// An event for `elapsed`.
  [[nodiscard]] static Event timed(detail::Where where = {}) { return {cudaEventDefault, where}; }

  [[nodiscard]] cudaEvent_t get() const& noexcept { return event_.get(); }
  operator cudaEvent_t() const& noexcept { return get(); }
  void get() const&& MUDA_LIKE_DETAIL_NOT_FROM_TEMPORARY;
  operator cudaEvent_t() const&& MUDA_LIKE_DETAIL_NOT_FROM_TEMPORARY;

  /// Blocks until the event has happened. Throws what failed on its device.
  void synchronize(detail::Where where = {}) const {
    detail::check(cudaEventSynchronize(get()), "cudaEventSynchronize", where);
    detail::throw_pending(event_.origin().device);
  }

  /// True once the event has happened.
  [[nodiscard]] bool query(detail::Where where = {}) const {
    return detail::is_ready(cudaEventQuery(get()), "cudaEventQuery", where);
  }

  /// Waits for both events and gives the time between them. Also callable unqualified.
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
    detail::check(cudaEventCreateWithFlags(event_.out(), flags), "cudaEventCreate", where);
  }

  detail::Owned<cudaEvent_t, cudaEventDestroy> event_;
};

[[nodiscard]] inline Event::Duration elapsed(const Event& from, const Event& to,
                                             detail::Where where = {}) {
  return Event::elapsed(from, to, where);
}

}  // namespace muda_like
