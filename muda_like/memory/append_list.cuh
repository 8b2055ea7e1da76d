#pragma once
#include "muda_like/memory/device_buffer.cuh"
#include "muda_like/runtime/atomic.cuh"

namespace muda_like {

class AppendCounts;

namespace detail {

template <bool grown>
__global__ void restart_list(AppendCounts* counts);

}  // namespace detail

/// The counters of a list. An `AppendList` has its own; make one only for an `AppendView` of your
/// own memory. It starts empty, and so does one whose bytes are zero.
class AppendCounts {
 public:
  /// Returns the most items that were wanted at once. Clearing the list does not reset it.
  [[nodiscard]] __host__ __device__ std::int64_t peak() const {
    const auto wanted = static_cast<std::int64_t>(size + overflow - overflow_before_growth_);
    return detail::clamp(wanted, earlier_peak_, INT64_MAX);
  }
  /// Empties the list.
  __host__ __device__ void clear() {
    earlier_peak_ = peak();
    size = overflow = overflow_before_growth_ = 0;
  }

  unsigned long long size = 0;      ///< The items that the list holds.
  unsigned long long overflow = 0;  ///< The pushes since it was last cleared that did not fit.

 private:
  template <bool>
  friend __global__ void detail::restart_list(AppendCounts*);

  std::int64_t earlier_peak_ = 0;  // It ends at the last `clear`, so that a push need not write it.
  unsigned long long overflow_before_growth_ = 0;
};

/// Restarts the peak of a list that has `grown`, and else clears the list.
template <bool grown>
__global__ void detail::restart_list(AppendCounts* counts) {
  if (!grown) return counts->clear();
  counts->earlier_peak_ = 0;
  counts->overflow_before_growth_ = counts->overflow;
}

/// The view through which steps use an `AppendList`. Push in one step and read in later ones,
/// because the size is not final while threads are still pushing.
template <detail::Element T>
class AppendView {
 public:
  /// Makes a list that has no items and no room. It cannot count an overflow, so a push to it makes
  /// the next `synchronize` throw.
  AppendView() = default;
  /// Makes a list of memory that you own, such as host memory for `on_host`. `items` is its room.
  /// An empty `counts` is an error.
  __host__ __device__ AppendView(View<T> items, View<AppendCounts, 0> counts,
                                 detail::Where where = {})
      : items_{items}, counts_{counts} {
    if (counts.data() == nullptr)
      detail::trap_or_throw(where, {"the list's counts are an empty view"});
  }

  /// Adds `value` at some free position. If the list is full, it counts the overflow and returns
  /// false.
  __host__ __device__ bool push(detail::ValueArgument<T> value) const {
    const auto room = static_cast<unsigned long long>(items_.size());
    if (counts_.data() == nullptr) [[unlikely]] {
      detail::report_bad_count({{}, "", 0}, {"an item was pushed to a default AppendView"});
      return false;
    }
    detail::require_reachable(name_of(items_));
    AppendCounts& now = counts();
    // No atomic addition saturates, so for a moment the size may be past the capacity. Every reader
    // in the library therefore bounds it.
    const unsigned long long slot = detail::fetch_add(now.size, 1ULL);
    if (slot >= room) {
      detail::fetch_extreme<false>(now.size, room);
      detail::fetch_add(now.overflow, 1ULL);
    }
    if (slot < room) items_.data()[slot] = value;
    return slot < room;
  }

  /// Returns the number of items held, which is never more than the capacity.
  [[nodiscard]] __host__ __device__ std::int64_t size() const {
    if (capacity() == 0) return 0;
#ifdef __CUDA_ARCH__
    const unsigned long long held = counts().size;
#else
    const unsigned long long held = __atomic_load_n(&counts().size, __ATOMIC_RELAXED);
#endif
    return detail::min_of(static_cast<std::int64_t>(held), capacity());
  }
  /// Returns the number of items that fit.
  [[nodiscard]] __host__ __device__ std::int64_t capacity() const { return items_.size(); }
  /// Returns an item that was pushed. With `MUDA_LIKE_CHECKS` the index is checked against the
  /// size.
  __host__ __device__ T& operator()(std::integral auto i) const {
    return items_.subview(0, size())(i);
  }
  /// Returns the size as a count in device memory, for steps that run after the pushes have ended.
  [[nodiscard]] __host__ __device__ View<const unsigned long long, 0> count() const {
    if (counts_.data() == nullptr) return {};
    return {&counts_.data()->size, Extent{}, name_of(counts_)};
  }
  /// Returns all the list's room, of which the first `size()` elements are items. It is for steps
  /// that take a view and a count: `SortKeys{list.items(), out}.count(list)`.
  [[nodiscard]] __host__ __device__ View<T> items() const { return items_; }

 private:
  __host__ __device__ friend View<AppendCounts, 0> counts_of(const AppendView& list) {
    return list.counts_;
  }

  [[nodiscard]] __host__ __device__ AppendCounts& counts() const {
    detail::require_reachable(name_of(counts_));
    return *counts_.data();
  }

  View<T> items_;
  View<AppendCounts, 0> counts_;
};

namespace detail {

template <class T>
inline constexpr bool is_append_view = false;
template <class T>
inline constexpr bool is_append_view<AppendView<T>> = true;

/// An `AppendList` or its view.
template <class List>
concept AppendTarget = is_append_view<ViewOf<List>>;

}  // namespace detail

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
      : items_{capacity, name, where}, counts_{sizeof(AppendCounts), nullptr, 0, where} {}

  MUDA_LIKE_DETAIL_MOVE_ONLY(AppendList);

  /// Returns the view for kernels. It dangles once the list grows or is dropped.
  [[nodiscard]] AppendView<T> view() & {
    require_list({});
    const View<T> items = items_.view();
    return {items, {reinterpret_cast<AppendCounts*>(counts_.data()), Extent{}, name_of(items)}};
  }
  void view() const&& MUDA_LIKE_DETAIL_NOT_FROM_TEMPORARY;
  operator AppendView<T>() & { return view(); }

  [[nodiscard]] std::int64_t capacity() const { return items_.size(); }
  /// Waits for the stream and returns the number of items held.
  [[nodiscard]] std::int64_t size(StreamView stream, detail::Where where = {}) const {
    return held(read(stream, "size", where));
  }
  /// Waits for the stream and returns the number of pushes since `clear` that did not fit.
  [[nodiscard]] std::int64_t overflow(StreamView stream, detail::Where where = {}) const {
    return static_cast<std::int64_t>(read(stream, "overflow", where).overflow);
  }
  /// Waits for the stream and returns the most items that were wanted at once since the list was
  /// made or last grew. `clear` does not reset it, so it is over the capacity if any push was lost.
  [[nodiscard]] std::int64_t peak(StreamView stream, detail::Where where = {}) const {
    return read(stream, "peak", where).peak();
  }
  /// Waits for the stream and returns the items.
  [[nodiscard]] std::vector<T> to_host(StreamView stream, detail::Where where = {}) const {
    return items_.first_to_host(held(read(stream, "to_host", where)), stream, where);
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
  template <bool grown>
  void restart(StreamView stream, detail::Where where) {
    const detail::DeviceScope scope = counts_.enter(stream, "a write", where);
    void* counts = counts_.data();
    void* arguments[] = {&counts};
    const cudaLaunchConfig_t config{dim3{1}, dim3{1}, 0, stream, nullptr, 0};
    const auto* const kernel = reinterpret_cast<const void*>(detail::restart_list<grown>);
    detail::check(cudaLaunchKernelExC(&config, kernel, arguments), "updating an AppendList", where);
  }

  /// Returns the size, which another stream's pushes may have raised past the capacity for a
  /// moment.
  [[nodiscard]] std::int64_t held(const AppendCounts& counts) const {
    return detail::min_of(static_cast<std::int64_t>(counts.size), capacity());
  }

  void require_list(detail::Where where) const {
    if (counts_.data() == nullptr) detail::raise(where, "the AppendList was moved from or freed");
  }

  AppendCounts read(StreamView stream, const char* call, detail::Where where) const {
    AppendCounts counts;
    require_list(where);
    counts_.read(&counts, sizeof counts, stream, call, where);
    return counts;
  }

  DeviceBuffer<T> items_;
  detail::Storage counts_;
};

}  // namespace muda_like
