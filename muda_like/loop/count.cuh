// The counts that steps take, and the checks on them. `count_of` turns each kind of argument into a
// `HostCount`, a `DeviceCount` or a `Box` (see box.cuh). All three number their items from 0, and
// have these members:
//
//   most(where)               an upper bound on the items, by which the host sizes the launch;
//   load()                    the number of items, for a kernel or `on_host`;
//   accepts<F>(n, where)      whether the count is valid for the body `F`, with a report if not;
//   is_small()                whether a box's points can be found in 32 bits.
//
// The invariant is that no step and no team calls a body until `accepts` has passed. `most` throws
// earlier for what the host can see, but a count that a kernel makes never passes through it.
#pragma once
#include "muda_like/loop/box.cuh"
#include "muda_like/memory/append_list.cuh"
#include "muda_like/runtime/overlap.cuh"

namespace muda_like::detail {

/// Returns true if `n` is not negative and an `Index` can hold every index below it.
template <class Index>
__host__ __device__ bool can_count(std::int64_t n) {
  constexpr auto most = static_cast<std::uint64_t>(min_of(largest<Index>, INT64_MAX - 1) + 1);
  return static_cast<std::uint64_t>(n) <= most;
}

/// Ends the calling thread after a report. The host never gets here, since its report has thrown.
[[noreturn]] __host__ __device__ inline void exit_kernel() {
#ifdef __CUDA_ARCH__
  static_cast<void>(wait_for_previous(false));  // The next kernel's order depends on this wait.
  asm volatile("exit;");
#endif
  __builtin_unreachable();
}

/// What the counts have in common whose items are simply the indices from 0.
struct FromZero {
  static constexpr int rank = 1;
  static constexpr bool is_box = false;

  template <class F, int arguments = 1, bool small = false>
  [[nodiscard]] __host__ __device__ static bool accepts(std::int64_t n, const Where& where,
                                                        bool reports = is_first_thread()) {
    if ((small && largest<IndexOf<F, 0, arguments>> >= INT32_MAX) ||
        can_count<IndexOf<F, 0, arguments>>(n)) [[likely]] {
      return true;
    }
    if (reports) report_count<IndexOf<F, 0, arguments>>(n, where);
    return false;
  }
  [[nodiscard]] __host__ __device__ static constexpr bool is_small() { return true; }
  /// Returns the index of item 0.
  [[nodiscard]] __host__ __device__ static std::int64_t first() { return 0; }
};

/// A count that the host knows.
struct HostCount : FromZero {
  static constexpr bool on_device = false;

  /// A negative count throws on the host. On the device it is reported, and gives 0.
  [[nodiscard]] __host__ __device__ std::int64_t most(const Where& where) const {
    if (count >= 0) [[likely]] {
      return count;
    }
    refuse_launch(where, problem_with(Extent{count}));
    return 0;
  }
  [[nodiscard]] __host__ __device__ std::int64_t load() const { return count; }

  std::int64_t count;
};

/// A count in device memory, which only kernels can read.
template <std::integral T>
struct DeviceCount : FromZero {
  static constexpr bool on_device = true;

  [[nodiscard]] __host__ __device__ std::int64_t most(const Where& where) const {
    if (count.data() != nullptr || bound == 0) [[likely]] {
      return bound;
    }
    refuse_launch(where, {"the count is an empty view"});
    return 0;
  }
  [[nodiscard]] __host__ __device__ std::int64_t load() const {
    if (bound == 0) return 0;  // A default list has no count to read.
    return min_of(static_cast<std::int64_t>(*reachable_data(count)), bound);
  }
  void require_gpu_memory(const Where& site) const { detail::require_for_gpu(site, count); }

  View<const T, 0> count;
  std::int64_t bound = INT64_MAX;  ///< For a list it is the capacity.
};

/// The first elements of views that have `size` of them, as the count that a step's `.count(n)`
/// makes. Each element is `scale` items. A bad `n` gives no items.
template <class Range>
struct Prefix : FromZero {
  static constexpr bool on_device = Range::on_device;

  /// Throws for a bad count that the host knows. One in device memory always needs a thread, to
  /// check it.
  [[nodiscard]] __host__ __device__ std::int64_t most(const Where& where) const {
    if (on_device) return clamp(min_of(range.most(where), size) * scale, 1, INT64_MAX);
    if (!fits(range.load())) refuse_launch(where, problem());
    return load();
  }
  [[nodiscard]] __host__ __device__ std::int64_t load() const {
    const std::int64_t n = range.load();
    return fits(n) ? n * scale : 0;
  }
  template <class F, int arguments = 1, bool small = false>
  [[nodiscard]] __host__ __device__ bool accepts(std::int64_t n, const Where& where,
                                                 bool reports = is_first_thread()) const {
    if (n != 0 || range.load() == 0) return FromZero::accepts<F, arguments>(n, where, reports);
    if (reports) report_bad_count(where, problem());
    return false;
  }
  void require_gpu_memory(const Where& site) const { detail::require_for_gpu(site, range); }

  [[nodiscard]] __host__ __device__ bool fits(std::int64_t n) const { return n >= 0 && n <= size; }
  [[nodiscard]] __host__ __device__ Message problem() const {
    const std::int64_t n = range.load();
    if (n < 0) return {"the count %lld is negative", n};
    return {"the count %lld is past the views' size of %lld", n, size};
  }

  Range range;
  std::int64_t size;
  std::int64_t scale = 1;
};

template <class Range>
__host__ __device__ Prefix<Range> count_of(const Prefix<Range>& prefix) {
  return prefix;
}

template <class N>
  requires std::is_arithmetic_v<N>
__host__ __device__ HostCount count_of(N n) {
  static_assert(std::integral<N>, "a count must be an integer");
  return {{}, static_cast<std::int64_t>(n)};
}

template <int Rank>
  requires(Rank > 0)
__host__ __device__ auto count_of(Extent<Rank> extent) {
  if constexpr (Rank == 1) {
    return detail::count_of(extent[0]);
  } else {
    return Box<Rank>{extent};
  }
}

template <int Rank>
__host__ __device__ Box<Rank> count_of(const Region<Rank>& region) {
  return Box<Rank>{region};
}

template <std::integral T>
__host__ __device__ DeviceCount<std::remove_const_t<T>> count_of(View<T, 0> count) {
  return {{}, count};
}

template <class T>
__host__ __device__ DeviceCount<unsigned long long> count_of(AppendView<T> list) {
  return {{}, list.count(), list.capacity()};
}

/// A const list gives no view, because a view can push, but it can still serve as a count.
template <class T>
DeviceCount<unsigned long long> count_of(const AppendList<T>& list) {
  return detail::count_of(const_cast<AppendList<T>&>(list).view());
}

/// Does what `std::declval` does, which clang does not allow in device code.
template <class T>
__host__ __device__ T&& value_of();

template <class N>
using CountOf = decltype(detail::count_of(view_of(value_of<N>())));

/// An integer, an `Extent`, a `Region`, or a count in device memory.
template <class N>
concept Count = requires { typename CountOf<N>; };

/// A count of one dimension.
template <class N>
concept LinearCount = Count<N> && CountOf<N>::rank == 1;

/// An integer, or a count in device memory.
template <class N>
concept ScalarCount = Count<N> && !CountOf<N>::is_box;

/// Returns the count for `.count(n)`. It throws at once for a bad integer.
template <ScalarCount N>
Prefix<CountOf<N>> prefix_of(N&& n, std::int64_t size, std::int64_t scale, const Where& where) {
  const Prefix<CountOf<N>> prefix{
      {}, detail::count_of(detail::view_of(std::forward<N>(n))), size, scale};
  static_cast<void>(prefix.most(where));
  return prefix;
}

/// Returns the number of items, or reports it and ends the kernel if the body `F` cannot take every
/// index. All threads must call it, and one of them `reports`.
template <class F, class Range>
__host__ __device__ std::int64_t items_for(const Range& range, const Where& where,
                                           bool reports = is_first_thread()) {
  const std::int64_t n = range.load();
  if (!range.template accepts<F>(n, where, reports)) exit_kernel();
  return n;
}

/// Returns true if a count that is not in device memory is valid for the body `F`, and has at most
/// `most` items.
template <class F, class Range>
__device__ __forceinline__ bool has_at_most(unsigned most, const Range& range, const Where& where) {
  const std::int64_t n = range.load();
  return range.is_small() && static_cast<std::uint64_t>(n) <= most &&
         range.template accepts<F, Range::rank, true>(n, where, false);
}

/// Returns the body `f` as a function of an item's number.
template <class Range, class F>
__device__ __forceinline__ decltype(auto) by_number(const Range& range, const F& f) {
  if constexpr (Range::is_box) {
    return typename Range::template Flat<F>{range, f};
  } else {
    return f;  // NOLINT(bugprone-return-const-ref-from-parameter): the caller keeps it.
  }
}

}  // namespace muda_like::detail
