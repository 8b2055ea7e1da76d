// Whether the work that a stream is about to record comes after an earlier moment of its graph.
//
// Two moments are compared in the innermost capture that holds both. There the earlier one must be
// among the ancestors of the later. A moment inside a body counts, from outside, as the body's
// conditional node. Two bodies of one node never run at once, so either may follow the other.
#pragma once
#include "muda_like/stream/recording.hpp"

namespace muda_like::detail {

/// Returns the moment that the capture of `stream` has reached.
MUDA_LIKE_DETAIL_ON_DEMAND
GraphPosition position_of(cudaStream_t stream, Where where) {
  const CaptureInfo capture{stream, where};
  Frontier innermost{capture.id, {capture.nodes, capture.nodes + capture.count}};
  const Recording* const ours = recording_of(capture);
  GraphPosition position;
  if (ours != nullptr && ours->around != nullptr) position = position_of(ours->around, where);
  position.push_back(std::move(innermost));
  return position;
}

MUDA_LIKE_DETAIL_ON_DEMAND
class GraphCursor {
 public:
  /// The cursor looks back over at most `reach` nodes of each capture.
  GraphCursor(cudaStream_t stream, std::size_t reach, Where where)
      : position{position_of(stream, where)}, reach_{reach}, where_{where} {
    for (const Frontier& frontier : position) {
      searches_.push_back({frontier.nodes, {frontier.nodes.begin(), frontier.nodes.end()}});
    }
  }

  /// Returns true if the graph is known to finish all work up to `earlier` before it starts the
  /// stream's next work. An empty position is the start of the graph.
  bool follows(const GraphPosition& earlier) {
    for (std::size_t depth = std::min(earlier.size(), position.size()); depth-- > 0;) {
      if (earlier[depth].capture != position[depth].capture) continue;
      for (cudaGraphNode_t node : earlier[depth].nodes) {
        if (!finds(searches_[depth], node)) return false;
      }
      return true;
    }
    return earlier.empty();
  }

  const GraphPosition position;

 private:
  /// A breadth-first search of a frontier's ancestors, which goes only as far as it is asked to.
  struct Search {
    std::vector<cudaGraphNode_t> queue;
    std::unordered_set<const void*> seen;
    std::size_t next = 0;
  };

  bool finds(Search& search, cudaGraphNode_t wanted) const {
    constexpr auto get = MUDA_LIKE_DETAIL_WITH_EDGE_DATA(cudaGraphNodeGetDependencies, _v2);
    while (!search.seen.contains(wanted)) {
      if (search.next == std::min(search.queue.size(), reach_)) return false;
      cudaGraphNode_t node = search.queue[search.next++];
      std::size_t count = 0;
      check(get(node, nullptr, nullptr, &count), "cudaGraphNodeGetDependencies", where_);
      if (count == 0) continue;
      std::vector<cudaGraphNode_t> parents(count);
      std::vector<cudaGraphEdgeData> edges(count);
      check(get(node, parents.data(), edges.data(), &count), "cudaGraphNodeGetDependencies",
            where_);
      for (cudaGraphNode_t parent : parents) {
        if (search.seen.insert(parent).second) search.queue.push_back(parent);
      }
    }
    return true;
  }

  std::size_t reach_;
  Where where_;
  std::vector<Search> searches_;
};

}  // namespace muda_like::detail
