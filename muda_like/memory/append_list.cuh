#pragma once
#include "muda_like/memory/device_buffer.cuh"

namespace muda_like {

namespace detail {

/// The counters of an `AppendList`, in device memory.
struct ListCounts {
  /// Returns the most items that were wanted at once since the list last grew.
  [[nodiscard]] __host__ __device__ std::int64_t most_wanted() const {
    return clamp(size + overflow - overflow_before_growth, peak, INT64_MAX);
  }

  std::int64_t size, overflow;
  std::int64_t
      peak;  ///< It covers the time up to the last `clear`, so that a push need not write it.
  std::int64_t overflow_before_growth;
};

/// Restarts the peak of a list that has `grown`, and else clears the list.
template <bool grown>
__global__ void restart_list(ListCounts* counts) {
  *counts = grown ? ListCounts{counts->size, counts->overflow, 0, counts->overflow}
                  : ListCounts{0, 0, counts->most_wanted(), 0};
}

}  // namespace detail

template <detail::Element T>
class AppendList;

/// The view through which kernels use an `AppendList`. Push in one step and read in later ones,
/// because the size is not final while threads are still pushing.
template <detail::Element T>
class AppendView {
 public:
  /// Adds `value` at some free position. If the list is full, it counts the overflow and returns
  /// false.
  __device__ bool push(detail::ValueArgument<T> value) const {
    const auto room = static_cast<unsigned long long>(items_.size());
    const unsigned long long slot = atomicAdd(&counts_[0], 1);
    if (slot < room) {
      items_.data()[slot] = value;
      return true;
    }
    atomicMin(&counts_[0], room);
    atomicAdd(&counts_[1], 1);
    return false;
  }

  /// Returns the number of items held.
  [[nodiscard]] __device__ std::int64_t size() const { return static_cast<std::int64_t>(*counts_); }
  /// Returns the number of items that fit.
  [[nodiscard]] __host__ __device__ std::int64_t capacity() const { return items_.size(); }
  /// Returns an item that was pushed. With `MUDA_LIKE_CHECKS` the index is checked against the
  /// size.
  __device__ T& operator()(std::integral auto i) const { return items_.subview(0, size())(i); }
  /// Returns the size as a count in device memory.
  [[nodiscard]] __host__ __device__ View<const unsigned long long, 0> count() const {
    return View<const unsigned long long, 0>{counts_};
  }

 private:
  friend class AppendList<T>;

  AppendView(View<T> items, unsigned long long* counts) : items_{items}, counts_{counts} {}

  View<T> items_;
  unsigned long long* counts_;  // These are the size and the number of pushes that did not fit.
};

/// Owns a list of fixed capacity that kernels append to. It can be given as the count of a step. It
/// is made and dropped as a `DeviceBuffer` is, and its members throw for the same reasons. After a
/// move or `free`, those that use the list's size throw too.
template <detail::Element T>
class AppendList {
 public:
  using value_type = T;

  /// Makes an empty list with room for `capacity` items. `name` appears in out-of-bounds errors.
  explicit AppendList(std::integral auto capacity, detail::OwnerName name = {},
                      detail::Where where = {})
      : items_{capacity, name, where}, counts_{sizeof(Counts), nullptr, 0, where} {}

  /// Returns the view for kernels. It dangles once the list grows or is dropped.
  [[nodiscard]] AppendView<T> view() & {
    require_list({});
    return {items_.view(), reinterpret_cast<unsigned long long*>(counts_.data())};
  }
  void view() const&& MUDA_LIKE_DETAIL_NOT_FROM_TEMPORARY;
  operator AppendView<T>() & { return view(); }

  [[nodiscard]] std::int64_t capacity() const { return items_.size(); }
  /// Waits for the stream and returns the number of items held.
  [[nodiscard]] std::int64_t size(StreamView stream, detail::Where where = {}) const {
    return read(stream, "size", where).size;
  }
  /// Waits for the stream and returns the number of pushes since `clear` that did not fit.
  [[nodiscard]] std::int64_t overflow(StreamView stream, detail::Where where = {}) const {
    return read(stream, "overflow", where).overflow;
  }
  /// Waits for the stream and returns the most items that were wanted at once since the list was
  /// made or last grew. `clear` does not reset it, so it is over the capacity if any push was lost.
  [[nodiscard]] std::int64_t peak(StreamView stream, detail::Where where = {}) const {
    return read(stream, "peak", where).most_wanted();
  }
  /// Waits for the stream and returns the items.
  [[nodiscard]] std::vector<T> to_host(StreamView stream, detail::Where where = {}) const {
    return items_.first_to_host(read(stream, "to_host", where).size, stream, where);
  }

  /// Sets the size and the overflow to zero, in stream order.
  void clear(StreamView stream, detail::Where where = {}) {
    require_list(where);
    restart<false>(stream, where);
  }
  /// Raises the capacity to `n` and keeps the items. Take new views afterwards.
  void reserve(std::integral auto n, StreamView stream, detail::Where where = {}) {
    const auto wanted = static_cast<std::int64_t>(n);
    if (wanted >= 0 && wanted <= capacity()) return;
    items_.resize_for_overwrite(wanted, stream, where);
    if (counts_.data() != nullptr) restart<true>(stream, where);
  }
  /// Frees the memory in stream order, without waiting. No other stream may still be using it.
  void free(StreamView stream, detail::Where where = {}) {
    counts_.free(stream, where);
    items_.free(stream, where);
  }

 private:
  using Counts = detail::ListCounts;

  template <bool grown>
  void restart(StreamView stream, detail::Where where) {
    const detail::DeviceScope scope = counts_.enter(stream, "a write", where);
    void* counts = counts_.data();
    void* arguments[] = {&counts};
    const cudaLaunchConfig_t config{dim3{1}, dim3{1}, 0, stream, nullptr, 0};
    const auto* const kernel = reinterpret_cast<const void*>(detail::restart_list<grown>);
    detail::check(cudaLaunchKernelExC(&config, kernel, arguments), "updating an AppendList", where);
  }

  void require_list(detail::Where where) const {
    if (counts_.data() == nullptr) detail::raise(where, "the AppendList was moved from or freed");
  }

  Counts read(StreamView stream, const char* call, detail::Where where) const {
    Counts counts{};
    require_list(where);
    counts_.read(&counts, sizeof counts, stream, call, where);
    return counts;
  }

  DeviceBuffer<T> items_;
  detail::Storage counts_;
};

}  // namespace muda_like
