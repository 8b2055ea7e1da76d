#pragma once

#include "muda_like/memory/move_bytes.cuh"
#include "muda_like/memory/temporary.hpp"

namespace muda_like {

/// Specialize this as true for a type whose destructor does nothing although it is not trivial, so
/// that owners accept it as an element. That is already so for Eigen's boxes of a fixed size.
template <class T>
inline constexpr bool is_plain_element = requires { requires T::AmbientDimAtCompileTime > 0; };

}  // namespace muda_like

namespace muda_like::detail {

/// A type that owners can hold. Elements are copied bytewise and never destroyed. Eigen's
/// fixed-size types qualify, although they are not trivially copyable.
template <class T>
concept Element = (std::is_trivially_destructible_v<T> || is_plain_element<T>) &&
                  std::is_copy_constructible_v<T> && std::same_as<T, std::remove_cv_t<T>>;

/// Raw storage for one element, for types that have no default constructor.
template <class T>
struct alignas(T) BytesOf {
  unsigned char bytes[sizeof(T)];

  [[nodiscard]] __host__ __device__ const T& get() const {
    return *reinterpret_cast<const T*>(bytes);
  }
};

/// A contiguous range of `T` on the host, such as a vector, an array or a span.
template <class R, class T>
concept HostRange = requires(const R& range) {
  std::begin(range);
  std::size(range);
  { std::data(range) } -> std::convertible_to<const T*>;
  requires sizeof(*std::data(range)) == sizeof(T);
};

/// Returns the bytes in `count` elements. Throws if `count` is negative or the product overflows.
template <class T>
std::size_t bytes_of(std::int64_t count, const Where& where) {
  constexpr auto most = static_cast<std::int64_t>(INT64_MAX / sizeof(T));
  if (count < 0) raise(where, format("the size %lld is negative", count));
  if (count > most) {
    raise(where, format("%lld elements of %lld bytes overflow a byte count; the limit is %lld",
                        count, sizeof(T), most));
  }
  return static_cast<std::size_t>(count) * sizeof(T);
}

/// Returns a vector of `n` elements, whose bytes `fill(first)` writes.
template <class T, class Fill>
std::vector<T> filled_vector(std::int64_t n, const Fill& fill) {
  // A std::vector<bool> is packed into bits, so bytes cannot be copied into it.
  using Stored = std::conditional_t<std::same_as<T, bool>, char, T>;
  std::vector<Stored> values(static_cast<std::size_t>(n), BytesOf<Stored>{}.get());
  fill(reinterpret_cast<T*>(values.data()));
  if constexpr (std::same_as<T, bool>) {
    return {values.begin(), values.end()};
  } else {
    return values;
  }
}

/// Throws while the library is recording. An owner that a step made would be gone before the first
/// replay.
inline void refuse_new_owner_while_recording(Where where) {
  if (recording() == nullptr) return;
  raise(where,
        "an allocation is not allowed while recording a graph; make the buffer beforehand, or use "
        "DeviceBuffer<T>::temporary",
        cudaErrorStreamCaptureUnsupported);
}

/// The untyped device memory behind `DeviceBuffer`, `DeviceVar` and `AppendList`. Unless it is a
/// temporary, any stream may be using it, so the destructor waits for the device.
class Storage {
 public:
  /// Allocates `bytes`, of which the first `count` come from `contents` and the rest are zero. It
  /// waits for that, so the memory is ready on any stream.
  Storage(std::size_t bytes, const void* contents, std::size_t count, Where where)
      : memory_{new_memory_origin(where)}, capacity_{bytes} {
    refuse_new_owner_while_recording(where);
    load_byte_move<ByteMove>(device(), where);
    load_byte_move<ByteWrite>(device(), where);
    if (bytes == 0) return;
    const RelaxedCapture relaxed;
    cudaStream_t service = contexts[device()].service;
    *memory_.out() = allocate(bytes, Use::owner, device(), service, where);
    if (count < bytes) check(cudaMemsetAsync(data(), 0, bytes, service), "cudaMemsetAsync", where);
    if (count > 0) copy(data(), contents, count, service, where);
    check(cudaStreamSynchronize(service), "cudaStreamSynchronize", where);
  }

  /// Allocates `bytes` for use on `stream` alone, and leaves them uninitialized.
  MUDA_LIKE_DETAIL_ON_DEMAND
  Storage(std::size_t bytes, StreamView stream, Where where) : capacity_{bytes} {
    const EnqueueScope scope{stream, "a temporary", where};
    const Origin origin{scope.device(), context(scope.device(), where).generation};
    memory_ = decltype(memory_){origin};
    temporary_ = decltype(temporary_){origin, new_temporary(bytes, origin.device, stream, where)};
  }

  [[nodiscard]] char* data() const {
    return static_cast<char*>(is_temporary() ? temporary().address : memory_.get());
  }
  [[nodiscard]] std::size_t capacity() const { return data() != nullptr ? capacity_ : 0; }
  [[nodiscard]] int device() const { return memory_.origin().device; }

  /// Throws if `stream` is a sentinel, belongs to another device, or would be missed by a
  /// recording.
  void require_usable(StreamView stream, const char* what, const Where& where) const {
    require_host_stream(stream, where);
    require_recorded(stream, what, where);
    if (const int other = StreamAccess::device(stream); other >= 0 && other != device()) {
      raise(where, format("the memory is on device %lld and the stream on %lld", device(), other),
            cudaErrorInvalidDevice);
    }
  }

  /// Does that, and makes the storage's device current for work on `stream`.
  [[nodiscard]] DeviceScope enter(StreamView stream, const char* what, Where where) const {
    require_usable(stream, what, where);
    return {device(), where};
  }

  /// Returns new storage of `bytes` for any stream, uninitialized, in the order of `stream`.
  MUDA_LIKE_DETAIL_ON_DEMAND
  [[nodiscard]] Storage another(std::size_t bytes, StreamView stream, Where where) const {
    const DeviceScope scope = enter(stream, "an allocation", where);
    refuse_capture(stream, "an allocation", where);
    Storage other{0, nullptr, 0, where};
    if (bytes > 0) *other.memory_.out() = allocate(bytes, Use::owner, device(), stream, where);
    other.capacity_ = bytes;
    return other;
  }

  /// Does that for storage that is to replace this one, and so is a temporary if this one is.
  MUDA_LIKE_DETAIL_ON_DEMAND
  [[nodiscard]] Storage successor(std::size_t bytes, StreamView stream, Where where) const {
    if (!is_temporary()) return another(bytes, stream, where);
    require_own_stream(stream, where);
    return {bytes, stream, where};
  }

  /// Sets the first `total` bytes in stream order: `kept` of them from `from`, and the rest to
  /// zero.
  MUDA_LIKE_DETAIL_ON_DEMAND
  void start_with(const Storage& from, std::size_t kept, std::size_t total, StreamView stream,
                  Where where) {
    const DeviceScope scope = enter(stream, "a write", where);
    enqueue({data(), from.data(), kept, total}, device(), stream, where);
  }

  /// Frees the memory in stream order, without waiting.
  MUDA_LIKE_DETAIL_ON_DEMAND
  void free(StreamView stream, Where where) {
    const DeviceScope scope = enter(stream, "free", where);
    if (is_temporary()) {
      require_own_stream(stream, where);
      temporary_ = {};
      return;
    }
    refuse_capture(stream, "free", where);
    if (data() != nullptr) check(deallocate(data(), device(), stream), "cudaFreeAsync", where);
    memory_.release();
  }

  /// Sets the bytes in `[from, to)` to zero, in stream order.
  void zero(std::size_t from, std::size_t to, StreamView stream, const Where& where) {
    if (from >= to) return require_usable(stream, "a write", where);
    const DeviceScope scope = enter(stream, "a write", where);
    check(cudaMemsetAsync(data() + from, 0, to - from, stream), "cudaMemsetAsync", where);
  }

  /// Writes host bytes in stream order. It has read them when it returns, and does not wait for the
  /// stream.
  MUDA_LIKE_DETAIL_ON_DEMAND
  void write(const void* from, std::size_t bytes, StreamView stream, Where where) {
    const DeviceScope scope = enter(stream, "a write", where);
    if (bytes == 0) return;
    if (bytes <= sizeof ByteWrite::from && !stream.is_capturing(where) &&
        !residence_of(from, where).is_on_device) {
      ByteWrite small{data(), bytes, bytes, {}};
      std::memcpy(small.from, from, bytes);
      if (detail::launch_move(small, device(), stream, where)) return;
    }
    try {
      write_staged(from, bytes, stream, where);
    } catch (const Error& error) {  // With no room for a second copy, waiting is the only way.
      if (error.code() != cudaErrorMemoryAllocation || stream.is_capturing(where)) throw;
      const RelaxedCapture relaxed;
      copy(data(), from, bytes, stream, where);
      check(cudaStreamSynchronize(stream), "cudaStreamSynchronize", where);
    }
  }

  /// Copies the first `bytes` to the host and waits for the stream. `call` names the caller in
  /// errors.
  void read(void* to, std::size_t bytes, StreamView stream, const char* call, Where where) const {
    const DeviceScope scope = enter(stream, call, where);
    refuse_capture(stream, call, where);
    const RelaxedCapture relaxed;
    const ReadSlot slot{device(), bytes};
    // A kernel is the faster way only just after another, and would have to wait for room on a GPU
    // that other streams keep full.
    if (BusyStream::exchange(nullptr) == stream.get() && slot) {
      const std::size_t whole_chunks = std::min((bytes + 15) / 16 * 16, capacity());
      enqueue({slot.on_device(), data(), whole_chunks, whole_chunks}, device(), stream, where);
    } else if (bytes > 0) {
      copy(slot ? slot.on_host() : to, data(), bytes, stream, where);
    }
    stream.synchronize(where);
    if (slot && bytes > 0) std::memcpy(to, slot.on_host(), bytes);
  }

 private:
  [[nodiscard]] bool is_temporary() const { return temporary_.get() != nullptr; }
  [[nodiscard]] const Lease& temporary() const {
    return static_cast<Temporary*>(temporary_.get())->lease;
  }

  /// Copies host bytes at once into scratch memory, and from there in stream order.
  MUDA_LIKE_DETAIL_ON_DEMAND
  void write_staged(const void* from, std::size_t bytes, StreamView stream, Where where) {
    const RelaxedCapture relaxed;
    cudaStream_t service = context(device(), where).service;
    const auto copy_through = [&](void* staged) {
      copy(staged, from, bytes, service, where);
      check(cudaStreamSynchronize(service), "cudaStreamSynchronize", where);
      copy(data(), staged, bytes, stream, where);
    };
    if (stream.is_capturing(where))
      return copy_through(allocate_for(graph_memory(stream, where), bytes, device(), where));
    Owned<void*, Resource::device_memory> staged{{device(), contexts[device()].generation}};
    *staged.out() = allocate(bytes, Use::scratch, device(), service, where);
    copy_through(staged.get());
    free_in_order(staged.release(), device(), stream);
  }

  void require_own_stream(StreamView stream, Where where) const {
    if (stream.get() == temporary().stream) return;
    raise(where, "a temporary can grow or be freed only on the stream for which it was made");
  }
  static void copy(void* to, const void* from, std::size_t bytes, cudaStream_t stream,
                   Where where) {
    check(cudaMemcpyAsync(to, from, bytes, cudaMemcpyDefault, stream), "cudaMemcpyAsync", where);
  }

  Owned<void*, Resource::device_memory> memory_;
  Owned<void*, drop_temporary> temporary_;
  std::size_t capacity_;
};

}  // namespace muda_like::detail
