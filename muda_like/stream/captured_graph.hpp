#pragma once
#include "muda_like/runtime/owned.hpp"

namespace muda_like {

/// Owns the `cudaGraph_t` that `end_capture()` returns. `Graph{std::move(captured)}` replays it.
class [[nodiscard]] CapturedGraph {
 public:
  CapturedGraph() = default;

  /// Returns the graph, or null if there is none. The caller does not own it.
  [[nodiscard]] cudaGraph_t get() const& noexcept { return graph_.get(); }
  void get() const&& MUDA_LIKE_DETAIL_NOT_FROM_TEMPORARY;
  /// Hands the graph to the caller, who must destroy it.
  [[nodiscard]] cudaGraph_t release() noexcept { return graph_.release(); }

 private:
  friend class Graph;
  friend class StreamView;

  detail::Owned<cudaGraph_t, cudaGraphDestroy> graph_;
  unsigned long long capture_ = 0;  // It is the number by which the library finds its memory.
};

}  // namespace muda_like
