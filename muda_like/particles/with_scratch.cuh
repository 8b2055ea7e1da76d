// The base of a step that is made of other steps and some scratch memory, on either side.
#pragma once
#include "muda_like/engine/host/on_host.cuh"
#include "muda_like/engine/kernel_step.cuh"
#include "muda_like/memory/scratch.hpp"

namespace muda_like::detail {

/// Hands out arrays from one piece of scratch memory. With no memory it only adds up their size.
class Carver {
 public:
  explicit Carver(void* memory) : memory_{static_cast<char*>(memory)} {}

  template <class T>
  T* take(std::int64_t n) {
    const std::size_t first = bytes_;
    bytes_ += ceil_div(n * std::int64_t{sizeof(T)}, memory_alignment) * memory_alignment;
    return memory_ != nullptr ? reinterpret_cast<T*>(memory_ + first) : nullptr;
  }
  [[nodiscard]] std::size_t bytes() const { return bytes_; }

 private:
  char* memory_;
  std::size_t bytes_ = 0;
};

/// `Derived` has three members. `plan(carver)` takes the scratch memory that it needs, and returns
/// where that is. `run(plan, use)` calls `use` with the steps that do the work.
/// `check_views(check)` calls `check` with the views that those steps use.
template <class Derived>
class WithScratch : public NamedStep<Derived> {
 public:
  void operator()(StreamView stream) const {
    const Where where = this->where_.as_run();
    const EnqueueScope scope{stream, this->kind_, where};
    self().check_views([&](const auto&... views) { detail::require_for_gpu(where, views...); });
    const Scratch scratch{bytes(), stream, where};
    Carver carver{scratch.get()};
    self().run(self().plan(carver), [&](const auto& steps) { steps(stream); });
  }

  /// Returns the step's part for the host. It cannot be fused.
  [[nodiscard]] auto fused() const { return detail::host_only(Part{self()}); }

 protected:
  using NamedStep<Derived>::NamedStep;

 private:
  struct Part {
    auto run(HostTeam auto& team) const {
      team.note_step(&step.where_);
      step.check_views([](const auto&... views) { (reachable_data(views), ...); });
      const auto memory = std::make_unique_for_overwrite<uint4[]>(step.bytes() / sizeof(uint4));
      Carver carver{memory.get()};
      step.run(step.plan(carver),
               [&](const auto& steps) { detail::run_on_host(team.state().workers, steps); });
    }

    Derived step;
  };

  [[nodiscard]] const Derived& self() const { return static_cast<const Derived&>(*this); }
  [[nodiscard]] std::size_t bytes() const {
    Carver counter{nullptr};
    static_cast<void>(self().plan(counter));
    return counter.bytes();
  }
};

}  // namespace muda_like::detail
