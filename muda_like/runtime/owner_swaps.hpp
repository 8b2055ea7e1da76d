// Noticing that recorded steps swap owners on the host, which no replay of a graph would repeat.
//
// While a `SwapWatch` lives, each owner of memory logs what it held before and after every change.
// The steps have swapped owners if some owner ends up with other memory than it began with. An
// owner that is only dropped does not count, and neither does one that was empty and gets new
// memory.
#pragma once
#include "muda_like/runtime/device.hpp"

namespace muda_like::detail {

/// One change of what the owner at some address holds.
struct OwnerChange {
  const void *owner, *before, *after;
};

/// This thread's log of changes, or null if nothing is watching.
using OwnerLog = PerThread<&ThreadState::owner_log>;

class SwapWatch : NotCopyable {
 public:
  SwapWatch() {
    if (OwnerLog::get() == nullptr) OwnerLog::exchange(&own_log_);
    first_ = OwnerLog::get()->size();
  }
  ~SwapWatch() {
    if (OwnerLog::get() == &own_log_) OwnerLog::exchange(nullptr);
  }

  /// Returns a hash of the swaps since the watch was made, or 0 if there were none. The hashes of
  /// two swaps that undo each other add up to 0.
  MUDA_LIKE_DETAIL_ON_DEMAND
  [[nodiscard]] std::size_t swaps() const {
    const std::vector<OwnerChange>& log = *OwnerLog::get();
    std::map<const void*, OwnerChange> net;
    std::unordered_set<const void*> older_memory;
    for (std::size_t i = first_; i < log.size(); ++i) {
      const auto [entry, is_first] = net.try_emplace(log[i].owner, log[i]);
      if (is_first) older_memory.insert(log[i].before);
      entry->second.after = log[i].after;
    }
    std::size_t sum = 0;
    for (const auto& [owner, change] : net) {
      if (change.after == nullptr) continue;
      if (change.before == nullptr && !older_memory.contains(change.after)) continue;
      sum += hash(owner, change.after) - hash(owner, change.before);
    }
    return sum;
  }

 private:
  static std::size_t hash(const void* owner, const void* memory) {
    const auto mixed = reinterpret_cast<std::uintptr_t>(owner) * 0x9E3779B97F4A7C15U;
    return (mixed ^ mixed >> 31) * (reinterpret_cast<std::uintptr_t>(memory) >> 4);
  }

  std::vector<OwnerChange> own_log_;
  std::size_t first_;
};

}  // namespace muda_like::detail
