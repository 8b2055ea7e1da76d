#pragma once
#include "muda_like/memory/append_list.cuh"
#include "muda_like/steps/once.cuh"

namespace muda_like {
namespace detail {

struct ClearCounts {
  __host__ __device__ void operator()() const {
    if (counts.data() != nullptr) reachable_data(counts)->clear();
  }
  void require_gpu_memory(const Where& site) const { detail::require_for_gpu(site, counts); }

  View<AppendCounts, 0> counts;
};

}  // namespace detail

/// A step that empties an `AppendList`, given as itself or as its view. It sets the size and the
/// overflow to zero, and keeps the peak.
struct [[nodiscard]] Clear : Once<detail::ClearCounts> {
  template <detail::AppendTarget List>
  [[nodiscard]] explicit Clear(List&& list, detail::Where where = {})
      : Once{{counts_of(detail::view_of(std::forward<List>(list)))}, where.of_step("Clear")} {}
};

}  // namespace muda_like
