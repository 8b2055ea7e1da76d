#pragma once
#include "muda_like/launch/config.cuh"
#include "muda_like/launch/step.cuh"

namespace muda_like {
namespace detail {

template <class F>
concept KernelBody =
    std::is_class_v<F> || (std::is_pointer_v<F> && std::is_function_v<std::remove_pointer_t<F>>);

}  // namespace detail

template <detail::KernelBody F>
class Kernel;

/// The end of a line of work on one stream: each link runs after the one before. It owns nothing.
class Chain {
 public:
  /// The next launch, to be called with its arguments.
  template <detail::KernelBody F>
  [[nodiscard]] __host__ __device__ Kernel<F> kernel(detail::Dims grid, detail::Dims block, F f,
                                                     detail::Where where = {}) const {
    return {grid, block, stream_, f, where};
  }
  template <detail::KernelBody F>
  [[nodiscard]] __host__ __device__ Kernel<F> kernel(detail::Dims grid, detail::Dims block,
                                                     std::integral auto bytes, F f,
                                                     detail::Where where = {}) const {
    return {grid, block, bytes, stream_, f, where};
  }

  /// Runs steps, in order. Throws on a sentinel unless a kernel could launch them all.
  template <Step... S>
    requires(!detail::FromKernels<S...>)
  Chain then(S&&... steps) const {
    const detail::DeviceScope on{detail::StreamAccess::device(stream_), where_};
    detail::require_host_stream(stream_, where_);
    (static_cast<void>(steps(StreamView{stream_})), ...);
    return *this;
  }

  template <Step... S>
    requires detail::FromKernels<S...>
  __host__ __device__ Chain then(S&&... steps) const {
    Chain next = *this;
#ifndef __CUDA_ARCH__
    next.stream_ = detail::StreamAccess::resolve(stream_, where_);
#endif
    ((steps(next.stream_), next.stream_ = detail::StreamAccess::after(next.stream_)), ...);
    return next;
  }

  /// These three act as the stream's own members do, and only on the host.
  Chain record(cudaEvent_t event, detail::Where where = {}) const {
    stream_.record(event, where);
    return *this;
  }
  Chain wait(cudaEvent_t event, detail::Where where = {}) const {
    stream_.wait(event, 0, where);
    return *this;
  }
  Chain synchronize(detail::Where where = {}) const {
    stream_.synchronize(where);
    return *this;
  }

  /// Where the next link goes.
  [[nodiscard]] __host__ __device__ StreamView stream() const { return stream_; }

 private:
  friend __host__ __device__ Chain on(StreamView stream, detail::Where where);

  __host__ __device__ Chain(StreamView stream, detail::Where where)
      : stream_{stream}, where_{where} {}

  StreamView stream_;
  detail::Where where_;
};

/// Starts a chain.
__host__ __device__ inline Chain on(StreamView stream, detail::Where where = {}) {
  return {stream, where};
}

}  // namespace muda_like
