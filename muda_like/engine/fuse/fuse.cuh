#pragma once
#include "muda_like/engine/fuse/launch.cuh"
#include "muda_like/engine/part.cuh"

namespace muda_like {

/// A step that runs other steps, loops included, as one kernel with barriers between them. Each
/// needs `fused()`, or the program does not compile. Data that any of them writes must not be read
/// through `__ldg` or `const __restrict__`, and no body may launch a kernel. It throws what the
/// steps would, but a bad count in device memory ends the whole kernel.
template <class... S>
  requires(Step<S> && ...)
class [[nodiscard]] Fuse {
 public:
  [[nodiscard]] explicit Fuse(const S&... steps, detail::Where where = {})
      : program_{detail::parts_of(steps...)}, where_{where.of_step("Fuse")} {}

  void operator()(StreamView stream) const {
    detail::launch_fused(program_, stream, "Fuse", where_);
  }

  /// Returns the parts of all the steps, so that one `Fuse` can be nested in another.
  [[nodiscard]] auto fused() const { return detail::Synchronized{program_}; }

 private:
  decltype(detail::parts_of(std::declval<const S&>()...)) program_;
  detail::Where where_;
};

template <Step... S>
Fuse(const S&...) -> Fuse<S...>;

}  // namespace muda_like
