#pragma once
#include "muda_like/memory/storage.cuh"
#include "muda_like/view/view.cuh"

namespace muda_like {

/// Owns an array in the memory of the device that was current when it was made.
///
/// Members that take a stream act in that stream's order, and only `to_host` waits for it. They
/// throw if a size is negative, memory runs out or the stream is on another device, and the buffer
/// is then unchanged. Only a temporary can allocate or free while a `Graph` is being recorded.
/// Dropping any other buffer is always safe, and waits until its device is idle.
template <detail::Element T>
class DeviceBuffer {
 public:
  using value_type = T;

  /// Makes an empty buffer.
  DeviceBuffer(detail::Where where = {}) : DeviceBuffer{0, {}, where} {}
  /// Makes `n` zeroed elements, ready for use on any stream. `name` appears in out-of-bounds
  /// errors.
  explicit DeviceBuffer(std::integral auto n, detail::OwnerName name = {}, detail::Where where = {})
      : DeviceBuffer{{bytes(n, where), nullptr, 0, where}, bytes(n, where), name.for_views(true)} {}
  /// Makes a copy of host values, ready for use on any stream.
  explicit DeviceBuffer(const detail::HostRange<T> auto& values, detail::OwnerName name = {},
                        detail::Where where = {})
      : DeviceBuffer{{bytes(std::size(values), where), std::data(values),
                      bytes(std::size(values), where), where},
                     bytes(std::size(values), where),
                     name.for_views(true)} {
    detail::warn_if_virtual<T>();
  }

  /// This overload only gives a compile error that says what to write instead.
  template <int Rank>
  explicit DeviceBuffer(Extent<Rank> extent, detail::OwnerName name = {})
      : DeviceBuffer{extent.size(), name} {
    static_assert(
        Rank < 0,
        "a DeviceBuffer has one axis: write DeviceBuffer<T> buffer(extent.size()), and index "
        "buffer.view(extent)");
  }

  MUDA_LIKE_DETAIL_MOVE_ONLY(DeviceBuffer);

  /// Returns `n` uninitialized elements for use on `stream` alone. Making and dropping them are
  /// ordered on that stream, and normally do not wait. A graph that is being recorded keeps the
  /// memory for as long as it lives. A stream that no `Stream` owns must outlive the buffer.
  [[nodiscard]] static DeviceBuffer temporary(std::integral auto n, StreamView stream,
                                              detail::OwnerName name = {},
                                              detail::Where where = {}) {
    return {{bytes(n, where), stream, where}, bytes(n, where), name.for_views(true)};
  }

  /// Returns the number of elements, which is 0 after a move.
  [[nodiscard]] std::int64_t size() const { return data() != nullptr ? count(used_) : 0; }
  /// Returns the size up to which the buffer can grow without reallocating.
  [[nodiscard]] std::int64_t capacity() const { return count(storage_.capacity()); }
  [[nodiscard]] bool empty() const { return size() == 0; }

  /// These give the address and a view of the elements. Both dangle once the buffer is reallocated
  /// or dropped.
  [[nodiscard]] T* data() & { return reinterpret_cast<T*>(storage_.data()); }
  [[nodiscard]] const T* data() const& { return reinterpret_cast<const T*>(storage_.data()); }
  [[nodiscard]] View<T> view() & { return {data(), Extent{size()}, name_}; }
  [[nodiscard]] View<const T> view() const& { return {data(), Extent{size()}, name_}; }
  /// Returns the first `extent.size()` elements in that shape. Throws if the buffer has fewer.
  template <int Rank>
  [[nodiscard]] View<T, Rank> view(Extent<Rank> extent, detail::Where where = {}) & {
    return shaped(data(), extent, where);
  }
  template <int Rank>
  [[nodiscard]] View<const T, Rank> view(Extent<Rank> extent, detail::Where where = {}) const& {
    return shaped(data(), extent, where);
  }
  void data() const&& MUDA_LIKE_DETAIL_NOT_FROM_TEMPORARY;
  void view() const&& MUDA_LIKE_DETAIL_NOT_FROM_TEMPORARY;
  template <int Rank>
  void view(Extent<Rank>) const&& MUDA_LIKE_DETAIL_NOT_FROM_TEMPORARY;

  /// This overload only gives a compile error that says what to write instead.
  template <std::integral... I>
  __host__ __device__ T& operator()(I... /*index*/) const {
    static_assert(sizeof(T) == 0, "an owner has no indices: index its view()");
    __builtin_unreachable();
  }

  /// Sets the size, keeps the contents and zeroes any new elements. Past the capacity it
  /// reallocates, to twice the capacity if that is enough and fits, and earlier views then dangle.
  void resize(std::integral auto n, StreamView stream, const detail::Where& where = {}) {
    const std::size_t wanted = bytes(n, where);
    const std::size_t old = used();
    if (wanted > storage_.capacity()) {
      detail::Storage larger = grown(wanted, stream, where);
      larger.start_with(storage_, old, larger.capacity(), stream, where);
      replace(std::move(larger), old, stream, where);
    } else {
      // A graph's replay finds the memory as the last replay left it, so `dirty_` does not apply.
      const bool recorded = wanted > old && detail::is_capturing_quickly(
                                                detail::require_host_stream(stream, where), where);
      storage_.zero(old, recorded || wanted < dirty_ ? wanted : dirty_, stream, where);
    }
    use(wanted);
  }

  /// Does what `resize` does, but leaves new elements uninitialized.
  void resize_for_overwrite(std::integral auto n, StreamView stream, detail::Where where = {}) {
    const std::size_t wanted = bytes(n, where);
    if (wanted > storage_.capacity()) move_into(grown(wanted, stream, where), stream, where);
    use(wanted);
  }

  /// Makes room for `n` elements, so that resizing up to there keeps views valid.
  void reserve(std::integral auto n, StreamView stream, detail::Where where = {}) {
    const std::size_t wanted = bytes(n, where);
    if (wanted <= storage_.capacity()) return;
    move_into(storage_.successor(wanted, stream, where), stream, where);
  }

  /// Replaces the contents and the size. `values` may be changed or dropped as soon as it returns.
  void assign(const detail::HostRange<T> auto& values, StreamView stream,
              detail::Where where = {}) {
    detail::warn_if_virtual<T>();
    const std::size_t wanted = bytes(std::size(values), where);
    if (wanted > storage_.capacity()) {
      detail::Storage larger = grown(wanted, stream, where);
      larger.write(std::data(values), wanted, stream, where);
      replace(std::move(larger), SIZE_MAX, stream, where);
    } else {
      storage_.write(std::data(values), wanted, stream, where);
    }
    use(wanted);
  }

  /// Waits for the stream and returns the contents. Throws what `synchronize` would.
  [[nodiscard]] std::vector<T> to_host(StreamView stream, detail::Where where = {}) const {
    return first_to_host(size(), stream, where);
  }

  /// Returns a copy with the same name, which is never a temporary. Its contents are ready in the
  /// order of `stream`.
  [[nodiscard]] DeviceBuffer clone(StreamView stream, detail::Where where = {}) const {
    detail::Storage copy = storage_.another(used(), stream, where);
    copy.start_with(storage_, used(), used(), stream, where);
    return {std::move(copy), used(), name_};
  }

  /// Frees the memory in stream order, without waiting, and leaves the buffer empty. No other
  /// stream may still be using it.
  void free(StreamView stream, detail::Where where = {}) { storage_.free(stream, where); }

 private:
  template <detail::Element>
  friend class AppendList;

  [[nodiscard]] std::vector<T> first_to_host(std::int64_t n, StreamView stream,
                                             detail::Where where) const {
    return detail::filled_vector<T>(
        n, [&](T* to) { storage_.read(to, bytes(n, where), stream, "to_host", where); });
  }
  DeviceBuffer(detail::Storage storage, std::size_t used, detail::ViewName name)
      : storage_{std::move(storage)}, used_{used}, dirty_{used}, name_{name} {}

  static std::size_t bytes(std::integral auto n, const detail::Where& where) {
    return detail::bytes_of<T>(static_cast<std::int64_t>(n), where);
  }
  static std::int64_t count(std::size_t size) {
    return static_cast<std::int64_t>(size / sizeof(T));
  }
  [[nodiscard]] std::size_t used() const { return data() != nullptr ? used_ : 0; }

  void use(std::size_t size) {
    used_ = size;
    if (dirty_ < size) dirty_ = size;
  }

  /// Returns storage for at least `wanted` bytes, and for twice the capacity if that is more and
  /// fits.
  [[nodiscard]] detail::Storage grown(std::size_t wanted, StreamView stream,
                                      detail::Where where) const {
    if (const std::size_t doubled = 2 * storage_.capacity(); doubled > wanted) {
      try {
        return storage_.successor(doubled, stream, where);
      } catch (const Error& error) {  // The exact size may still fit.
        if (error.code() != cudaErrorMemoryAllocation) throw;
      }
    }
    return storage_.successor(wanted, stream, where);
  }

  void move_into(detail::Storage larger, StreamView stream, detail::Where where) {
    larger.start_with(storage_, used(), used(), stream, where);
    replace(std::move(larger), SIZE_MAX, stream, where);
  }

  void replace(detail::Storage storage, std::size_t dirty, StreamView stream, detail::Where where) {
    const std::size_t kept = used();
    storage_.free(stream, where);
    storage_ = std::move(storage);
    used_ = kept;
    dirty_ = dirty;
  }

  template <class U, int Rank>
  View<U, Rank> shaped(U* first, Extent<Rank> extent, detail::Where where) const {
    const View<U, Rank> whole{first, extent, name_, where};
    if (whole.size() > size()) {
      detail::raise(where,
                    name_.text().chars +
                        detail::format(": an extent of %lld elements does not fit a buffer of %lld",
                                       whole.size(), size()));
    }
    return whole;
  }

  detail::Storage storage_;
  std::size_t used_;
  std::size_t dirty_;  // Bytes from here on are still zero, so growing into them is free.
  detail::ViewName name_;
};

}  // namespace muda_like
