#pragma once
#include "muda_like/launch/body_argument.cuh"
#include "muda_like/launch/config.cuh"
#include "muda_like/launch/step.cuh"

namespace muda_like {
namespace detail {

/// What a `Kernel` can launch: a `__global__` function, or a device lambda or functor.
template <class F>
concept KernelBody =
    std::is_class_v<F> || (std::is_pointer_v<F> && std::is_function_v<std::remove_pointer_t<F>>);

}  // namespace detail

template <detail::KernelBody F>
class Kernel;

/// A position in a stream, to which more work can be linked. Each link runs after the one before
/// it. A chain owns nothing, and works on the host and in kernels.
class Chain {
 public:
  /// Returns a `Kernel` on the chain's stream, which launches when it is called with its arguments.
  template <detail::KernelBody F>
  [[nodiscard]] __host__ __device__ Kernel<F> kernel(
      detail::Dims grid, detail::Dims block, F f, detail::Where where = {},
      const detail::StatementIfLambda<F>& /*mark*/ = {}) const {
    return {grid, block, stream_, static_cast<const F&>(f), where};
  }
  template <detail::KernelBody F>
  [[nodiscard]] __host__ __device__ Kernel<F> kernel(
      detail::Dims grid, detail::Dims block, detail::Integer auto bytes, F f,
      detail::Where where = {}, const detail::StatementIfLambda<F>& /*mark*/ = {}) const {
    return {grid, block, bytes, stream_, static_cast<const F&>(f), where};
  }

  /// Enqueues `steps` in order, and throws what they throw. This overload is for the host, and
  /// throws on a sentinel.
  template <Step... S>
    requires(!detail::FromKernels<S...>)
  Chain then(S&&... steps) const {
    const detail::Statement running{where_};
    const detail::DeviceScope scope{detail::StreamAccess::device(stream_), where_};
    detail::require_host_stream(stream_, where_);
    ((static_cast<void>(steps(StreamView{stream_})),
      detail::finish_if_synchronous(stream_, where_)),
     ...);
    return *this;
  }

  /// Enqueues steps that a kernel can launch too, from either side and on sentinels as well.
  template <Step... S>
    requires detail::FromKernels<S...>
  __host__ __device__ Chain then(S&&... steps) const {
    const detail::Statement running{where_};
    Chain next = *this;
#ifndef __CUDA_ARCH__
    next.stream_ = detail::StreamAccess::resolve(stream_, where_);
#endif
    ((steps(next.stream_), next.stream_ = detail::StreamAccess::after(next.stream_)), ...);
    return next;
  }

  /// These three call the stream's member of the same name. Only the host can use them.
  Chain record(cudaEvent_t event, unsigned flags = 0, detail::Where where = {}) const {
    stream_.record(event, flags, where);
    return *this;
  }
  Chain wait(cudaEvent_t event, unsigned flags = 0, detail::Where where = {}) const {
    stream_.wait(event, flags, where);
    return *this;
  }
  Chain synchronize(detail::Where where = {}) const {
    stream_.synchronize(where);
    return *this;
  }

  /// Returns the stream on which the next link will go.
  [[nodiscard]] __host__ __device__ StreamView stream() const { return stream_; }

 private:
  template <detail::KernelBody>
  friend class Kernel;
  friend __host__ __device__ Chain on(StreamView, detail::Where, const detail::Statement&);

  __host__ __device__ Chain(StreamView stream, detail::Where where)
      : stream_{stream}, where_{where} {}

  StreamView stream_;
  detail::Where where_;
};

/// Starts a chain on `stream`: `on(stream).then(steps...)`.
__host__ __device__ inline Chain on(StreamView stream, detail::Where where = {},
                                    const detail::Statement& /*mark*/ = {}) {
  return {stream, where};
}

}  // namespace muda_like
