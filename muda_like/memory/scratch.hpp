// Scratch memory, which a step needs only while its work runs. On a stream it is allocated and
// freed in stream order, and under stream capture it is a range of what the graph keeps.
#pragma once
#include "muda_like/memory/graph_scratch.hpp"

namespace muda_like::detail {

/// Device memory for the work of one stream.
struct Lease {
  void* address = nullptr;
  int device = 0;
  cudaStream_t stream = nullptr;
  GraphMemory* graph = nullptr;  ///< It is null unless the memory is a graph's.
};

/// Takes memory for the work that is about to go on `stream`, whose device must be current.
MUDA_LIKE_DETAIL_ON_DEMAND
Lease take_lease(std::size_t bytes, Use use, StreamView stream, Where where) {
  const int device = current_device(where);
  context(device, where);
  bytes = std::max(bytes, std::size_t{1});
  if (!stream.is_capturing(where))
    return {allocate(bytes, use, device, stream, where), device, stream};
  GraphMemory& graph = graph_memory(stream, where);
  return {take_range(graph, bytes, device, stream, where), device, stream, &graph};
}

/// Frees the memory in stream order or, under capture, offers it to the steps that follow.
MUDA_LIKE_DETAIL_ON_DEMAND
void end_lease(const Lease& lease) noexcept {
  if (lease.graph == nullptr) return free_in_order(lease.address, lease.device, lease.stream);
  give_range_back(*lease.graph, lease.address, lease.stream);
}

/// A lease that ends with its scope.
class Scratch : NotCopyable {
 public:
  MUDA_LIKE_DETAIL_ON_DEMAND
  Scratch(std::size_t bytes, StreamView stream, Where where)
      : lease_{take_lease(bytes, Use::scratch, stream, where)} {}
  ~Scratch() { end_lease(lease_); }

  template <class T = void>
  [[nodiscard]] T* get() const {
    return static_cast<T*>(lease_.address);
  }

 private:
  Lease lease_;
};

}  // namespace muda_like::detail
