#pragma once
#include "muda_like/portable/executor.cuh"

namespace muda_like {

/// A view of dense rows whose indices may start anywhere, as those of a grid with ghost cells do.
/// It is what a `View`'s `with_origin` and `slice` give, and has the members of a `StridedView`. A
/// default one is empty, a `View` converts to one, and one of `T` converts to one of `const T`.
template <class T, int Rank = 1>
using FieldView = detail::RowView<T, Rank>;

/// Owns memory on an executor's side, and hands it out as views. They dangle once the arena is
/// dropped or assigned to. That is safe at any time, and on a GPU it waits until the device is
/// idle.
///
/// New elements are zero, and ready for any step. `name` appears in errors. A member throws if a
/// size is negative or overflows, or if memory runs out, and the arena then keeps all that it had.
class Arena {
 public:
  // Without the second parameter, nvcc aborts on the member `Arena memory{Executor::gpu()}`.
  explicit Arena(const Executor& executor, detail::Where /*unused*/ = {}) : executor_{executor} {}

  /// A move takes the memory along, and leaves an empty arena of the same executor.
  MUDA_LIKE_DETAIL_MOVE_ONLY(Arena);

  /// Returns the executor on whose side the memory is.
  [[nodiscard]] Executor executor() const { return executor_; }

  /// Returns `n` new elements.
  template <detail::Element T>
  [[nodiscard]] View<T> array(std::integral auto n, detail::OwnerName name = {},
                              detail::Where where = {}) & {
    return array<T>(Extent{n}, name, where);
  }
  /// Returns new elements in that shape.
  template <detail::Element T, int Rank>
  [[nodiscard]] View<T, Rank> array(Extent<Rank> extent, detail::OwnerName name = {},
                                    detail::Where where = {}) & {
    return allocate<T>(extent, nullptr, name, where);
  }
  /// Returns new elements that have the indices of `region`.
  template <detail::Element T, int Rank>
  [[nodiscard]] FieldView<T, Rank> array(const Region<Rank>& region, detail::OwnerName name = {},
                                         detail::Where where = {}) & {
    detail::refuse(detail::problem_with(region), blaming(name, where));
    return [&]<int... axis>(std::integer_sequence<int, axis...>) {
      return array<T>(region.extent(), name, where).with_origin(region.lo(axis)...);
    }(std::make_integer_sequence<int, Rank>{});
  }
  /// Returns a copy of a contiguous range on the host, such as a vector, an array or a span.
  template <class... Given, class Range,
            detail::Element T = std::remove_cvref_t<decltype(*std::data(std::declval<Range&>()))>>
    requires detail::HostRange<Range, T> && (std::same_as<Given, T> && ...)
  [[nodiscard]] View<T> array(const Range& values, detail::OwnerName name = {},
                              detail::Where where = {}) & {
    detail::warn_if_virtual<T>();
    return allocate<T>(Extent{std::size(values)}, std::data(values), name, where);
  }

  /// Returns one new element.
  template <detail::Element T>
  [[nodiscard]] View<T, 0> value(detail::OwnerName name = {}, detail::Where where = {}) & {
    return allocate<T>(Extent{}, nullptr, name, where);
  }

  /// Returns an empty list with room for `capacity` items.
  template <detail::Element T>
  [[nodiscard]] AppendView<T> list(std::integral auto capacity, detail::OwnerName name = {},
                                   detail::Where where = {}) & {
    return {array<T>(capacity, name, where), value<AppendCounts>(name, where), where};
  }

 private:
  /// Returns a call site whose errors give the name of the view, if it has one.
  static detail::Where blaming(detail::OwnerName name, const detail::Where& where) {
    return name.empty() ? where : where.of_step(name.for_views(false).text().chars);
  }

  /// Returns elements that are copied from `contents`, or zero if that is null.
  template <class T, int Rank>
  View<T, Rank> allocate(Extent<Rank> extent, const T* contents, detail::OwnerName name,
                         const detail::Where& site) {
    static_assert(alignof(T) <= detail::memory_alignment, "an arena aligns to at most 256 bytes");
    const detail::Where where = blaming(name, site);
    detail::refuse(detail::problem_with(extent), where);
    const std::size_t bytes = detail::bytes_of<T>(extent.size(), where);
    if (executor_.is_gpu())
      return {static_cast<T*>(on_gpu(bytes, contents, where)), extent, name.for_views(true), where};
    return {static_cast<T*>(on_cpu(bytes, contents, where)),
            extent,
            {name.for_views(false).word | detail::ViewName::host_bit},
            where};
  }

  void* on_gpu(std::size_t bytes, const void* contents, const detail::Where& where) {
    const detail::DeviceScope scope{detail::StreamAccess::device(executor_.stream()), where};
    return of_gpu_.emplace_back(bytes, contents, contents != nullptr ? bytes : 0, where).data();
  }

  void* on_cpu(std::size_t bytes, const void* contents, const detail::Where& where) {
    void* address = nullptr;
    if (posix_memalign(&address, detail::memory_alignment, bytes) != 0) {
      detail::raise(where,
                    detail::format("out of memory: the host cannot allocate %lld bytes",
                                   static_cast<long long>(bytes)),
                    cudaErrorMemoryAllocation);
    }
    of_cpu_.push_back(HostMemory{address});
    // A page lies near the core that first writes it, which is then the one that will use it.
    executor_.workers_.for_runs(
        static_cast<std::int64_t>(bytes), detail::Sharing::fixed, detail::light_piece,
        [&](std::int64_t first, std::int64_t past) {
          char* const to = static_cast<char*>(address) + first;
          const auto n = static_cast<std::size_t>(past - first);
          contents != nullptr ? std::memcpy(to, static_cast<const char*>(contents) + first, n)
                              : std::memset(to, 0, n);
        });
    return address;
  }

  struct Free {
    void operator()(void* address) const { std::free(address); }
  };
  using HostMemory = std::unique_ptr<void, Free>;

  Executor executor_;
  std::vector<detail::Storage> of_gpu_;
  std::vector<HostMemory> of_cpu_;
};

}  // namespace muda_like
