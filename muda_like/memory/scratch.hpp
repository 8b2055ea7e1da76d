// Scratch memory, which a step needs only while its work runs. It comes from the library's own
// memory pool, and no two calls ever share a block at the same time.
#pragma once
#include "muda_like/memory/pool.hpp"

namespace muda_like::detail {

/// Device memory for work that is about to go on `stream`, whose device must be current. The
/// destructor frees it in stream order. During stream capture it is allocated at once and lives as
/// long as the graph, because the body of a conditional node may hold no allocation.
class Scratch {
 public:
  /// If `contents` is given, those host bytes are copied in before the constructor returns.
  Scratch(std::size_t bytes, StreamView stream, Where where, const void* contents = nullptr)
      : memory_{nullptr, Free{stream}} {
    const bool capturing = stream.is_capturing(where);
    const int device = current_device(where);
    const Context& origin = context(device, where);
    const bool at_once = capturing || contents != nullptr;
    const RelaxedCapture relaxed;
    address_ = allocate(bytes == 0 ? 1 : bytes, scratch_pool(device, where),
                        at_once ? origin.service : stream.get(), where);
    memory_ = {address_, Free{at_once ? origin.service : stream.get()}};
    if (!at_once) return;
    if (contents != nullptr) {
      check(cudaMemcpyAsync(address_, contents, bytes, cudaMemcpyDefault, origin.service),
            "cudaMemcpyAsync", where);
    }
    check(cudaStreamSynchronize(origin.service), "cudaStreamSynchronize", where);
    if (capturing) {
      UnlistedNodes::add(bytes >> 16);
      const Origin owner = new_origin(where);
      keep(stream, std::make_shared<Owned<void*, free_idle>>(owner, memory_.release()), where);
    } else {
      memory_.get_deleter().stream = stream;
    }
  }

  template <class T = void>
  [[nodiscard]] T* get() const {
    return static_cast<T*>(address_);
  }

  /// Returns the address and leaves it to the caller to free it, unless a graph keeps the memory.
  [[nodiscard]] void* release() && {
    static_cast<void>(memory_.release());  // NOLINT(bugprone-unused-return-value): see `address_`.
    return address_;
  }

 private:
  struct Free {
    cudaStream_t stream;
    void operator()(void* address) const { free_in_order(address, stream); }
  };

  void* address_ = nullptr;
  std::unique_ptr<void, Free> memory_;
};

}  // namespace muda_like::detail
