#pragma once
#include "muda_like/engine/part.cuh"
#include "muda_like/stream/recording.hpp"

namespace muda_like {
namespace detail {

template <class F>
struct HostCallPart {
  auto run(HostTeam auto& team) const {
    team.note_step(nullptr);
    (*f)();
  }

  std::shared_ptr<F> f;
};

}  // namespace detail

/// A step that calls `f()` on one of CUDA's host threads, in stream order. `f` must not call CUDA.
/// Copies of the step share one `f`, which lives until its last call has returned. If it throws,
/// the next `synchronize` rethrows the first such exception.
template <std::invocable F>
class [[nodiscard]] HostCall {
  static_assert(detail::is_not_mistaken_for_a_step<F>());

 public:
  [[nodiscard]] explicit HostCall(F f, detail::Where where = {})
      : f_{std::make_shared<F>(std::move(f))}, where_{where} {}

  void operator()(StreamView stream) const {
    const detail::EnqueueScope scope{stream, "HostCall", where_};
    const bool recorded = stream.is_capturing(where_);
    auto call = std::make_shared<Call>(Call{f_, scope.device(), nullptr});
    if (recorded) detail::keep(stream, call, where_);
    if (!recorded) call->self = call;
    Call* const raw = call.get();
    call.reset();
    const cudaError_t status = cudaLaunchHostFunc(stream, run, raw);
    if (status != cudaSuccess) call = std::move(raw->self);
    detail::check(status, "HostCall", where_);
    detail::finish_if_synchronous(stream, where_);
  }

  /// Returns the step's part for `on_host`, which calls `f` at once. It cannot be fused.
  [[nodiscard]] auto fused() const { return detail::host_only(detail::HostCallPart<F>{f_}); }

 private:
  struct Call {
    std::shared_ptr<F> f;
    int device;
    std::shared_ptr<Call> self;  // A call that runs once owns itself. A graph owns the others.
  };

  /// The callback that CUDA calls.
  static void run(void* pointer) noexcept {
    Call& call = *static_cast<Call*>(pointer);
    detail::InCallback::exchange(true);
    try {
      (*call.f)();
    } catch (...) {
      detail::post_current_exception(call.device);
    }
    std::shared_ptr<Call>{}.swap(call.self);
    detail::InCallback::exchange(false);
  }

  std::shared_ptr<F> f_;
  detail::Where where_;
};

}  // namespace muda_like
