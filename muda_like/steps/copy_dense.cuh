// The work of a `Copy` between two runs of memory.
#pragma once
#include "muda_like/memory/storage.cuh"
#include "muda_like/steps/host_call.cuh"
#include "muda_like/view/view.cuh"

namespace muda_like::detail {

template <class T>
class DenseCopy {
 public:
  DenseCopy(View<const T> source, View<T> target, Where where)
      : from_{source.data()},
        to_{target.data()},
        bytes_{bytes_of<T>(source.size(), where)},
        where_{where} {
    if (detail::overlap(source, target)) raise(where, "Copy between overlapping memory");
  }

  void operator()(StreamView stream) const {
    const EnqueueScope scope{stream, "Copy", where_};
    if (bytes_ == 0) return;
    const void* from = from_;
    // CUDA reads pageable memory when the copy is enqueued, or its graph is launched.
    if (residence_of(from_, where_).is_pageable) from = read_in_order(stream);
    check(cudaMemcpyAsync(to_, from, bytes_, cudaMemcpyDefault, stream), "Copy", where_);
    finish_if_synchronous(stream, where_);
  }

 private:
  /// Returns memory that holds the source as the earlier work in `stream` leaves it. On a stream
  /// that means waiting. In a graph a host node copies the source into pinned memory that the graph
  /// keeps.
  [[nodiscard]] const void* read_in_order(StreamView stream) const {
    const RelaxedCapture relaxed;
    if (!stream.is_capturing(where_)) {
      check(cudaStreamSynchronize(stream), "Copy", where_);
      return from_;
    }
    using Pinned = Owned<void*, Resource::pinned_memory>;
    const auto staged = std::make_shared<Pinned>(new_origin(where_));
    check(staged->created(cudaMallocHost(staged->out(), bytes_)), "pinning memory for a Copy",
          where_);
    HostCall{[staged, from = from_, bytes = bytes_] { std::memcpy(staged->get(), from, bytes); },
             where_}(stream);
    UnlistedNodes::add(bytes_ >> 16);
    if (recording() != nullptr) recording()->forbidden = "a copy of pageable host memory";
    return staged->get();
  }
  const void* from_;
  void* to_;
  std::size_t bytes_;
  Where where_;
};

}  // namespace muda_like::detail
