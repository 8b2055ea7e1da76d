// How graphs that share memory take turns.
//
// A `Graph` of steps records them again wherever it is nested, so each copy has its own scratch
// memory. A graph that the user captured can only be cloned, with the addresses that it holds. The
// invariant is that no two of those clones run at once: each launch that includes one waits for the
// event of the launch before it, and within one graph a clone must follow the one before.
#pragma once
#include "muda_like/stream/graph_cursor.hpp"

namespace muda_like::detail {

/// Makes `source` share the memory of the user's capture that has this number, if it keeps any.
inline void share_captured_memory(Recording& source, unsigned long long capture, Where where) {
  GraphMemory* const memory = memory_of_capture(capture);
  if (memory == nullptr) return;
  source.captured = memory->hold();
  source.memory = memory;
  cudaEvent_t event = nullptr;
  check(cudaEventCreateWithFlags(&event, cudaEventDisableTiming), "cudaEventCreate", where);
  adopt(*memory, memory->last_replay = event, Resource::event, source.owned.origin().device);
}

/// Returns the memory that `source` has in common with other graphs.
inline std::vector<GraphMemory*> shared_memory_of(const Recording& source) {
  std::vector<GraphMemory*> all;
  if (source.memory == nullptr) return all;
  if (source.captured) all.push_back(source.memory);
  for (const GraphMemory::Nested& nested : source.memory->nested)
    all.push_back(nested.memory.get());
  return all;
}

/// Calls `add_clone`, which adds a clone of a captured graph to what `stream` is capturing. Throws
/// if that could run beside another clone which uses any of the same `shared` memory.
template <class AddClone>
void nest_in_turn(const std::vector<GraphMemory*>& shared, cudaStream_t stream,
                  const AddClone& add_clone, Where where) {
  if (shared.empty()) return add_clone();
  GraphMemory& parent = graph_memory(stream, where);
  GraphCursor<> before{stream, SIZE_MAX, where};
  add_clone();
  const std::lock_guard guard{parent.lock};
  for (GraphMemory* memory : shared) {
    auto entry = parent.nested.begin();
    while (entry != parent.nested.end() && entry->memory.get() != memory) ++entry;
    if (entry == parent.nested.end()) entry = parent.nested.insert(entry, {memory->hold(), {}});
    if (!before.follows(entry->last_use)) {
      raise(where,
            "a Graph that was made from a capture has one copy of its temporaries and scratch "
            "memory, so it cannot run beside itself; make the Graph from steps instead",
            cudaErrorNotSupported);
    }
    entry->last_use = position_of(stream, where);
  }
}

/// Launches `executable`, which was made from `source`, after the graphs that it shares memory
/// with.
inline void launch_in_turn(cudaGraphExec_t executable, const Recording& source, cudaStream_t stream,
                           Where where) {
  const std::vector<GraphMemory*> shared = shared_memory_of(source);
  std::unique_lock guard{users_graphs().turns, std::defer_lock};
  if (!shared.empty()) guard.lock();
  for (const GraphMemory* memory : shared)
    check(cudaStreamWaitEvent(stream, memory->last_replay, 0), "cudaStreamWaitEvent", where);
  check(cudaGraphLaunch(executable, stream), "cudaGraphLaunch", where);
  for (const GraphMemory* memory : shared)
    check(cudaEventRecord(memory->last_replay, stream), "cudaEventRecord", where);
}

}  // namespace muda_like::detail
