#pragma once
#include "muda_like/memory/storage.hpp"
#include "muda_like/memory/view.cuh"

namespace muda_like {
namespace detail {

inline constexpr std::size_t largest_fold_type = 512;
inline constexpr int most_fold_blocks = 1024;

/// A `DeviceVar` in memory. It carries the room that a sum into it needs, so that a sum is one
/// kernel with no allocation, wherever it runs.
template <class T>
struct ReductionCell {
  T value;
  alignas(128) unsigned arrived;  ///< Zero between sums.
  T partials[sizeof(T) <= largest_fold_type ? most_fold_blocks : 1];
};

}  // namespace detail

/// Owns one value in device memory. It is dropped as a `DeviceBuffer` is.
template <detail::Element T>
class DeviceVar {
 public:
  using value_type = T;

  /// Zeroed, and ready on any stream.
  DeviceVar(detail::Where where = {})
      : storage_{sizeof(detail::ReductionCell<T>), nullptr, 0, where} {}
  explicit DeviceVar(const T& value, detail::Where where = {})
      : storage_{sizeof(detail::ReductionCell<T>), &value, sizeof(T), where} {}

  /// Waits for the stream and gives the value. Throws as `synchronize` does.
  [[nodiscard]] T get(StreamView stream, detail::Where where = {}) const {
    detail::BytesOf<T> value{};
    require_value(where);
    storage_.read(&value, sizeof(T), stream, "get", where);
    return value.get();
  }

  /// Takes `value` now and writes it in stream order.
  void set(const T& value, StreamView stream, detail::Where where = {}) {
    require_value(where);
    storage_.write(&value, sizeof(T), stream, where);
  }

  [[nodiscard]] T* data() & { return reinterpret_cast<T*>(storage_.data()); }
  [[nodiscard]] const T* data() const& { return reinterpret_cast<const T*>(storage_.data()); }
  /// Throws after a move or `free`.
  [[nodiscard]] View<T, 0> view() & { return View<T, 0>{require_value({})}; }
  [[nodiscard]] View<const T, 0> view() const& { return View<const T, 0>{require_value({})}; }
  void data() const&& MUDA_LIKE_DETAIL_NOT_FROM_TEMPORARY;
  void view() const&& MUDA_LIKE_DETAIL_NOT_FROM_TEMPORARY;

  /// Gives the memory back without waiting. No other stream may still be using it.
  void free(StreamView stream, detail::Where where = {}) { storage_.free(stream, where); }

 private:
  T* require_value(detail::Where where) const {
    if (data() == nullptr) detail::raise(where, "the DeviceVar was moved from or freed");
    return reinterpret_cast<T*>(storage_.data());
  }

  detail::Storage storage_;
};

}  // namespace muda_like
