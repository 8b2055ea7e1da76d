#pragma once
#include "muda_like/launch/arguments.cuh"
#include "muda_like/launch/chain.cuh"

namespace muda_like {

/// One launch of a `__global__` function, or of a device lambda or functor that every thread calls:
/// `Kernel{grid, block, bytes, stream, f}(arguments...)`. It cannot be copied or moved, and only a
/// temporary can be called.
///
/// `grid` and `block` are integers, `Extent`s or `dim3`s, and `bytes` is dynamic shared memory. The
/// shorter forms mean one thread, no shared memory and the default stream. An empty grid launches
/// nothing.
///
/// On the host a bad launch throws at once. In device code the stream must be `TailLaunch` or
/// `FireAndForget`, and a bad launch makes the host's next `synchronize` throw.
template <detail::KernelBody F>
class [[nodiscard]] Kernel {
  using Dims = detail::Dims;
  using Where = detail::Where;
  using Body = detail::BodyArgument<F>;

 public:
  [[nodiscard]] __host__ __device__ explicit Kernel(Body f, Where where = {})
      : Kernel{1, 1, f, where} {}
  [[nodiscard]] __host__ __device__ Kernel(StreamView stream, Body f, Where where = {})
      : Kernel{1, 1, stream, f, where} {}
  [[nodiscard]] __host__ __device__ Kernel(Dims grid, Dims block, Body f, Where where = {})
      : Kernel{grid, block, 0, f, where} {}
  template <detail::Integer Bytes>
  [[nodiscard]] __host__ __device__ Kernel(Dims grid, Dims block, Bytes bytes, Body f,
                                           Where where = {})
      : Kernel{grid, block, bytes, StreamView{nullptr, where}, f, where} {}
  [[nodiscard]] __host__ __device__ Kernel(Dims grid, Dims block, StreamView stream, Body f,
                                           Where where = {})
      : Kernel{grid, block, 0, stream, f, where} {}
#pragma nv_exec_check_disable
  template <detail::Integer Bytes>
  [[nodiscard]] __host__
  __device__ Kernel(Dims grid, Dims block, Bytes bytes, StreamView stream, Body f, Where where = {})
      : config_{grid, block, stream, where.of_step(nullptr)}, f_{detail::body_of(f)} {
    config_.bytes = static_cast<std::int64_t>(bytes);
  }

  Kernel(const Kernel&) = delete;
  Kernel(Kernel&&) = delete;
  Kernel& operator=(const Kernel&) = delete;
  Kernel& operator=(Kernel&&) = delete;

  /// Names the launch in errors, profiles and `Graph::dot`.
  [[nodiscard]] __host__ __device__ Kernel&& named(const char* name) && {
    config_.name = name;
    return static_cast<Kernel&&>(*this);
  }
  /// Makes it a cooperative launch, so that the whole grid can synchronize. Only the host can do
  /// that, and the launch throws if the grid does not fit on the GPU at once.
  [[nodiscard]] __host__ __device__ Kernel&& cooperative() && {
    config_.cooperative = true;
    return static_cast<Kernel&&>(*this);
  }
  /// Groups the blocks into thread block clusters of this shape. Only the host can do that, and the
  /// launch throws unless the shape divides the grid.
  [[nodiscard]] __host__ __device__ Kernel&& cluster(Dims blocks) && {
    config_.clustered = true;
    config_.cluster = blocks;
    return static_cast<Kernel&&>(*this);
  }
  /// Makes it a programmatic dependent launch, which may start before the previous kernel has
  /// ended. Every thread must call `cudaGridDependencySynchronize()` before it touches global
  /// memory. This has no effect in device code, or on a kernel that was built for less than sm_90.
  [[nodiscard]] __host__ __device__ Kernel&& overlap() && {
    config_.overlap = true;
    return static_cast<Kernel&&>(*this);
  }

  /// Converts the arguments to the kernel's parameter types, and owners to their views, and
  /// launches. An integer that does not fit its parameter is a bad launch. Returns a chain on the
  /// same stream.
  template <class... A>
  MUDA_LIKE_DETAIL_LOCAL __host__ __device__ Chain operator()(A&&... arguments) && {
    const Where site = config_.where.as_run();
    config_.where = site;
#ifndef __CUDA_ARCH__
    if (config_.name != nullptr) config_.where.step = detail::label_of("Kernel", config_.name);
#endif
    return {detail::convert_and_launch(config_, f_, static_cast<A&&>(arguments)...), site};
  }
  template <class... A>
  __host__ __device__ Chain operator()(A&&... /*arguments*/) const& {
    static_assert(sizeof(F) == 0, "only a temporary Kernel can be called: Kernel{...}(arguments)");
    return on(config_.stream);
  }

 private:
  detail::Config config_;
  F f_;
};

template <class F>
inline constexpr bool detail::is_kernel<Kernel<F>> = true;

template <class F>
Kernel(F, detail::Where = {}) -> Kernel<F>;
template <detail::KernelBody F>
Kernel(StreamView, F, detail::Where = {}) -> Kernel<F>;
template <detail::KernelBody F>
Kernel(detail::Dims, detail::Dims, F, detail::Where = {}) -> Kernel<F>;
template <detail::Integer Bytes, detail::KernelBody F>
Kernel(detail::Dims, detail::Dims, Bytes, F, detail::Where = {}) -> Kernel<F>;
template <detail::KernelBody F>
Kernel(detail::Dims, detail::Dims, StreamView, F, detail::Where = {}) -> Kernel<F>;
template <detail::Integer Bytes, detail::KernelBody F>
Kernel(detail::Dims, detail::Dims, Bytes, StreamView, F, detail::Where = {}) -> Kernel<F>;

}  // namespace muda_like
