// The scratch memory of a graph.
//
// The body of a conditional node may hold no allocation, so under stream capture memory is
// allocated at once and lives as long as the graph. Steps take ranges of those allocations and give
// them back. The invariant is that a range is taken again only by work that the graph orders after
// all the nodes of its last user. If the idle ranges are too short, the new allocation is at least
// as large as they are together, so that a graph keeps a small multiple of what is live at once.
#pragma once
#include <algorithm>

#include "muda_like/memory/pool.hpp"
#include "muda_like/stream/graph_cursor.hpp"

namespace muda_like::detail {

/// Requests below this size have allocations of their own, so that a counter which stays live does
/// not split the range of a large temporary.
inline constexpr std::size_t small_scratch_bytes = std::size_t{1} << 20;

/// Allocates memory of the current `device` for a graph, in the order of the service stream.
inline char* allocate_for(GraphMemory& memory, std::size_t bytes, int device, Where where) {
  void* const address = allocate(bytes, Use::scratch, device, contexts[device].service, where);
  adopt(memory, address, Resource::graph_scratch, device);
  UnlistedNodes::add(bytes >> 16);
  return static_cast<char*>(address);
}

/// Marks the first `bytes` of an idle range as taken at `position`, and leaves the rest idle.
MUDA_LIKE_DETAIL_ON_DEMAND
char* take_front(GraphMemory& memory, char* first, ScratchRange range, std::size_t bytes,
                 const GraphPosition& position) {
  memory.taken[first] = {bytes, range.allocation, range.is_for_small_requests, position};
  range.bytes -= bytes;
  if (range.bytes > 0) memory.idle[first + bytes] = std::move(range);
  return first;
}

/// Returns scratch memory of the current `device` for the work that `stream` records next.
MUDA_LIKE_DETAIL_ON_DEMAND
void* take_range(GraphMemory& memory, std::size_t wanted, int device, cudaStream_t stream,
                 Where where) {
  const std::size_t bytes = (wanted + memory_alignment - 1) / memory_alignment * memory_alignment;
  const bool is_small = bytes < small_scratch_bytes;
  // The more memory there is to save, the further back it pays to look.
  GraphCursor<> cursor{stream, 1000 + bytes / 256, where};
  std::unique_lock guard{memory.lock};
  std::size_t usable = 0;
  std::size_t longest = 0;
  std::size_t run = 0;  // The bytes of the usable ranges that lie end to end from `first`.
  for (auto first = memory.idle.begin(), next = first; next != memory.idle.end(); ++next) {
    ScratchRange& range = next->second;
    if (range.is_for_small_requests != is_small || !cursor.follows(range.since)) continue;
    if (next->first != first->first + run || range.allocation != first->second.allocation) {
      first = next;
      run = 0;
    }
    run += range.bytes;
    usable += range.bytes;
    longest = std::max(longest, run);
    if (run < bytes) continue;
    char* const address = first->first;
    ScratchRange joined{run, range.allocation, is_small, std::move(range.since)};
    memory.idle.erase(first, ++next);
    return take_front(memory, address, std::move(joined), bytes, cursor.position);
  }
  guard.unlock();

  std::size_t size = std::max({bytes, usable, 2 * longest});
  char* address = nullptr;
  try {
    address = allocate_for(memory, size, device, where);
  } catch (const Error& error) {  // The exact size may still fit.
    if (error.code() != cudaErrorMemoryAllocation || size == bytes) throw;
    address = allocate_for(memory, size = bytes, device, where);
  }
  const RelaxedCapture relaxed;
  check(cudaStreamSynchronize(contexts[device].service), "cudaStreamSynchronize", where);
  guard.lock();
  return take_front(memory, address, {size, address, is_small, {}}, bytes, cursor.position);
}

/// Offers the range at `address` to the work that follows what `stream` has recorded. Returns
/// false, and leaves the range taken, unless this thread is still recording the very graph or body
/// that took it: the next pass of a loop would find a range in use that was given back inside it.
MUDA_LIKE_DETAIL_ON_DEMAND
bool give_range_back(GraphMemory& memory, void* address, cudaStream_t stream) noexcept {
  try {
    const CaptureInfo capture{stream, {}};
    const std::lock_guard guard{memory.lock};
    const auto range = memory.taken.find(static_cast<char*>(address));
    if (range->second.since.back().capture != capture.id || recording_of(capture) != recording())
      return false;
    range->second.since = position_of(stream, {});
    memory.idle.insert(memory.taken.extract(range));
    return true;
  } catch (const Error&) {
    return false;
  }
}

}  // namespace muda_like::detail
