#pragma once
#include "muda_like/memory/storage.cuh"
#include "muda_like/view/view.cuh"

namespace muda_like {
namespace detail {

inline constexpr std::size_t largest_fold_type = 512;
inline constexpr int most_fold_blocks = 1024;

/// The layout of a `DeviceVar` in device memory. Beside the value it has room for the partial
/// results of a reduction, so that a reduction of modest size allocates nothing.
template <class T>
struct ReductionCell {
  T value;
  alignas(8) std::uint64_t version;  ///< It counts the folds of a fused kernel into a small value.
  /// It counts finished blocks, and is zero between reductions.
  alignas(128) unsigned long long tickets;
  int count;  ///< The number of partial results.
  T partials[sizeof(T) <= largest_fold_type ? most_fold_blocks : 1];
};

}  // namespace detail

/// Owns one value in device memory, such as a count or the result of a `Sum`. It is made and
/// dropped as a `DeviceBuffer` is. After a move or `free`, `get`, `set` and `view` throw.
template <detail::Element T>
class DeviceVar {
 public:
  using value_type = T;

  /// Makes a value whose bytes are zero, ready for use on any stream.
  DeviceVar(detail::Where where = {})
      : storage_{sizeof(detail::ReductionCell<T>), nullptr, 0, where} {}
  /// Makes a copy of `value`, ready for use on any stream.
  explicit DeviceVar(const T& value, detail::Where where = {})
      : storage_{sizeof(detail::ReductionCell<T>), &value, sizeof(T), where} {
    detail::warn_if_virtual<T>();
  }

  MUDA_LIKE_DETAIL_MOVE_ONLY(DeviceVar);

  /// Waits for the stream and returns the value. Throws what `synchronize` would.
  [[nodiscard]] T get(StreamView stream, detail::Where where = {}) const {
    detail::BytesOf<T> value{};
    require_value(where);
    storage_.read(&value, sizeof(T), stream, "get", where);
    return value.get();
  }

  /// Copies the value now and writes it in stream order, without waiting.
  void set(detail::ValueArgument<T> given, StreamView stream, detail::Where where = {}) {
    detail::warn_if_virtual<T>();
    const T& value = given;
    require_value(where);
    storage_.write(&value, sizeof(T), stream, where);
  }

  /// Returns the value's address in device memory.
  [[nodiscard]] T* data() & { return reinterpret_cast<T*>(storage_.data()); }
  [[nodiscard]] const T* data() const& { return reinterpret_cast<const T*>(storage_.data()); }
  /// Returns a view for kernels, which reach the value as `*view`. It takes no call site, because
  /// nvcc could then not compile it in a default member initializer.
  [[nodiscard]] View<T, 0> view() & {
    return {require_value({}), Extent{}, {detail::ViewName::device_bit}};
  }
  [[nodiscard]] View<const T, 0> view() const& {
    return {require_value({}), Extent{}, {detail::ViewName::device_bit}};
  }
  void data() const&& MUDA_LIKE_DETAIL_NOT_FROM_TEMPORARY;
  void view() const&& MUDA_LIKE_DETAIL_NOT_FROM_TEMPORARY;

  /// Frees the memory in stream order, without waiting. No other stream may still be using it.
  void free(StreamView stream, detail::Where where = {}) { storage_.free(stream, where); }

 private:
  T* require_value(detail::Where where) const {
    if (data() == nullptr) detail::raise(where, "the DeviceVar was moved from or freed");
    return reinterpret_cast<T*>(storage_.data());
  }

  detail::Storage storage_;
};

}  // namespace muda_like
