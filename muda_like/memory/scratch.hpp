// Scratch memory, which a step needs only while its work runs.
//
// On a stream it is allocated and freed in stream order. The body of a conditional node may hold no
// allocation, so under stream capture it is allocated at once and lives as long as the graph. Steps
// in a row then share it. The invariant is that a block is handed out again only to work that the
// graph orders after all the nodes of its last user.
#pragma once
#include "muda_like/memory/pool.hpp"

namespace muda_like::detail {

/// Frees a graph's scratch memory. It may be large, so the pool does not keep it for reuse.
inline cudaError_t free_graph_scratch(void* address) {
  int device = 0;
  cudaGetDevice(&device);
  free_idle(address);
  cudaMemPool_t pool = contexts[device].pool(Use::scratch);
  return pool != nullptr ? cudaMemPoolTrimTo(pool, std::size_t{32} << 20) : cudaSuccess;
}

/// A block of scratch memory that a graph keeps.
struct GraphScratch {
  Owned<void*, free_graph_scratch> memory;
  std::size_t bytes;
  unsigned long long capture;
  std::vector<cudaGraphNode_t> last_use;  ///< It is empty while a step is using the block.
};

/// The latest blocks of all captures, which later steps may be able to share.
struct RecentScratch {
  std::mutex lock;
  std::weak_ptr<GraphScratch> blocks[64];
  std::size_t count = 0;
};

MUDA_LIKE_DETAIL_LOCAL inline RecentScratch& recent_scratch() {
  static auto* const recent =
      new RecentScratch;  // Static owners may record after it would be gone.
  return *recent;
}

/// Returns true if all of `nodes` are among the nearest thousand that the capture's next node
/// follows.
MUDA_LIKE_DETAIL_ON_DEMAND
inline bool follows(const CaptureInfo& capture, std::vector<cudaGraphNode_t> nodes, Where where) {
  constexpr auto get = MUDA_LIKE_DETAIL_WITH_EDGE_DATA(cudaGraphNodeGetDependencies, _v2);
  std::vector<cudaGraphNode_t> queue{capture.nodes, capture.nodes + capture.count};
  std::unordered_set<void*> seen;
  for (std::size_t i = 0; i < queue.size() && seen.size() < 1000; ++i) {
    cudaGraphNode_t node = queue[i];
    if (!seen.insert(node).second) continue;
    std::erase(nodes, node);
    if (nodes.empty()) return true;
    std::size_t count = 0;
    check(get(node, nullptr, nullptr, &count), "cudaGraphNodeGetDependencies", where);
    if (count == 0) continue;
    std::vector<cudaGraphEdgeData> edges(count);
    queue.resize(queue.size() + count);
    check(get(node, &queue[queue.size() - count], edges.data(), &count),
          "cudaGraphNodeGetDependencies", where);
  }
  return false;
}

/// Device memory for work that is about to go on `stream`, whose device must be current.
class Scratch : NotCopyable {
 public:
  /// If `contents` is given, those host bytes are copied in before the constructor returns.
  MUDA_LIKE_DETAIL_ON_DEMAND
  Scratch(std::size_t bytes, StreamView stream, Where where, const void* contents = nullptr)
      : stream_{stream} {
    const bool capturing = stream.is_capturing(where);
    if (capturing && contents == nullptr && share(bytes, where)) return;
    const int device = current_device(where);
    const Context& owner = context(device, where);
    const bool at_once = capturing || contents != nullptr;
    cudaStream_t order = at_once ? owner.service : stream.get();
    memory_ = {address_ = allocate(bytes == 0 ? 1 : bytes, Use::scratch, device, order, where),
               Free{device, order}};
    if (!at_once) return;
    const RelaxedCapture relaxed;
    if (contents != nullptr) {
      check(cudaMemcpyAsync(address_, contents, bytes, cudaMemcpyDefault, order), "cudaMemcpyAsync",
            where);
    }
    check(cudaStreamSynchronize(order), "cudaStreamSynchronize", where);
    memory_.get_deleter().stream = capturing ? order : stream.get();
    if (!capturing) return;
    UnlistedNodes::add(bytes >> 16);
    const auto block = std::make_shared<GraphScratch>();
    block->bytes = bytes;
    block->capture = CaptureInfo{stream, where}.id;
    block->memory = decltype(block->memory){new_origin(where)};
    *block->memory.out() = memory_.release();
    keep(stream, block, where);
    if (contents != nullptr) return;
    shared_ = block;
    RecentScratch& recent = recent_scratch();
    const std::lock_guard guard{recent.lock};
    recent.blocks[recent.count++ % std::size(recent.blocks)] = block;
  }

  /// Frees the memory in stream order or, under capture, offers it to the steps that follow.
  ~Scratch() {
    if (!shared_) return;
    try {
      const CaptureInfo capture{stream_, {}};
      const std::lock_guard guard{recent_scratch().lock};
      shared_->last_use.assign(capture.nodes, capture.nodes + capture.count);
    } catch (const Error&) {  // NOLINT(bugprone-empty-catch): the block is merely not shared.
    }
  }

  template <class T = void>
  [[nodiscard]] T* get() const {
    return static_cast<T*>(address_);
  }

  /// Returns the address and leaves it to the caller to free it, unless a graph keeps the memory.
  [[nodiscard]] void* release() && {
    static_cast<void>(memory_.release());  // NOLINT(bugprone-unused-return-value): see `address_`.
    shared_.reset();
    return address_;
  }

 private:
  struct Free {
    int device;
    cudaStream_t stream;
    void operator()(void* address) const { free_in_order(address, device, stream); }
  };

  /// Takes a block that an earlier step of this capture has finished with, if there is one.
  MUDA_LIKE_DETAIL_ON_DEMAND
  bool share(std::size_t bytes, Where where) {
    const CaptureInfo capture{stream_, where};
    // If one of these is the last reference, its release must come after the lock is given up.
    std::vector<std::shared_ptr<GraphScratch>> blocks;
    const std::lock_guard guard{recent_scratch().lock};
    for (const auto& recent : recent_scratch().blocks) {
      const auto& block = blocks.emplace_back(recent.lock());
      if (!block || block->capture != capture.id || block->bytes < bytes || block->last_use.empty())
        continue;
      if (!follows(capture, block->last_use, where)) continue;
      block->last_use.clear();
      shared_ = block;
      address_ = block->memory.get();
      return true;
    }
    return false;
  }

  StreamView stream_;
  void* address_ = nullptr;
  std::unique_ptr<void, Free> memory_{nullptr, Free{0, nullptr}};
  std::shared_ptr<GraphScratch> shared_;
};

}  // namespace muda_like::detail
