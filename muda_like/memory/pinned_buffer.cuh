#pragma once
#include <cstring>

#include "muda_like/memory/storage.cuh"
#include "muda_like/view/view.cuh"

namespace muda_like {

/// Owns an array in pinned (page-locked) host memory. `Copy` moves it without blocking the host,
/// and kernels can reach it through its view. Making one throws if the size is negative, the memory
/// cannot be pinned or a `Graph` is being recorded. Dropping it waits until its device is idle.
template <detail::Element T>
class PinnedBuffer {
 public:
  using value_type = T;

  /// Makes `n` zeroed elements. `name` appears in out-of-bounds errors.
  explicit PinnedBuffer(std::integral auto n, detail::OwnerName name = {}, detail::Where where = {})
      : memory_{detail::new_memory_origin(where)},
        size_{static_cast<std::int64_t>(n)},
        name_{name.for_views(false)} {
    detail::refuse_new_owner_while_recording(where);
    const std::size_t bytes = detail::bytes_of<T>(size_, where);
    if (bytes == 0) return;
    const detail::RelaxedCapture relaxed;
    if (const cudaError_t status = memory_.created(cudaMallocHost(memory_.out(), bytes));
        status != cudaSuccess) {
      detail::fail(status, detail::format("pinning %lld bytes", static_cast<long long>(bytes)),
                   where);
    }
    std::memset(memory_.get(), 0, bytes);
  }
  /// Makes a copy of host values.
  explicit PinnedBuffer(const detail::HostRange<T> auto& values, detail::OwnerName name = {},
                        detail::Where where = {})
      : PinnedBuffer{std::size(values), name, where} {
    detail::warn_if_virtual<T>();
    std::uninitialized_copy_n(std::data(values), size_, data());
  }

  MUDA_LIKE_DETAIL_MOVE_ONLY(PinnedBuffer);

  /// Returns the number of elements, which is 0 after a move.
  [[nodiscard]] std::int64_t size() const { return data() != nullptr ? size_ : 0; }
  /// These give the address and a view of the elements. Both are valid on the host and in kernels.
  [[nodiscard]] T* data() & { return static_cast<T*>(memory_.get()); }
  [[nodiscard]] const T* data() const& { return static_cast<const T*>(memory_.get()); }
  [[nodiscard]] View<T> view() & { return {data(), Extent{size()}, name_}; }
  [[nodiscard]] View<const T> view() const& { return {data(), Extent{size()}, name_}; }
  void data() const&& MUDA_LIKE_DETAIL_NOT_FROM_TEMPORARY;
  void view() const&& MUDA_LIKE_DETAIL_NOT_FROM_TEMPORARY;

  /// Returns an element without waiting for any stream. The index is checked as a view's is.
  T& operator[](std::integral auto i) { return view()(i); }
  const T& operator[](std::integral auto i) const { return view()(i); }
  [[nodiscard]] T* begin() { return data(); }
  [[nodiscard]] T* end() { return data() + size(); }
  [[nodiscard]] const T* begin() const { return data(); }
  [[nodiscard]] const T* end() const { return data() + size(); }

 private:
  detail::Owned<void*, detail::Resource::pinned_memory> memory_;
  std::int64_t size_;
  detail::ViewName name_;
};

}  // namespace muda_like
