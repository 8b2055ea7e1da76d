// The counts that steps take, and the checks on them. `count_of` turns each kind of argument into a
// `HostCount` or a `DeviceCount`. Both have `most()`, an upper bound by which the launch is sized,
// and `load()`, which gives the kernel the actual extent.
#pragma once
#include "muda_like/memory/append_list.cuh"
#include "muda_like/step/kernel_step.cuh"

namespace muda_like::detail {

/// A count or an extent that the host knows.
template <int Rank>
struct HostCount {
  static constexpr int rank = Rank;
  static constexpr bool on_device = false;

  /// Returns the number of items. A bad extent throws on the host, and is reported and gives 0 on
  /// the device.
  [[nodiscard]] __host__ __device__ std::int64_t most(Where where) const {
    if (const Message message = problem_with(extent); message.pattern) [[unlikely]] {
      refuse_launch(where, message);
      return 0;
    }
    return extent.size();
  }
  [[nodiscard]] __device__ Extent<Rank> load() const { return extent; }

  Extent<Rank> extent;
};

/// A count in device memory, which only kernels can read.
template <std::integral T>
struct DeviceCount {
  static constexpr int rank = 1;
  static constexpr bool on_device = true;

  [[nodiscard]] __host__ __device__ std::int64_t most(Where /*where*/) const { return bound; }
  [[nodiscard]] __device__ Extent<1> load() const { return Extent{*count}; }

  View<const T, 0> count;
  std::int64_t bound = INT64_MAX;
};

template <class N>
  requires std::is_arithmetic_v<N>
__host__ __device__ HostCount<1> count_of(N n) {
  static_assert(std::integral<N>, "a count must be an integer");
  return {Extent{static_cast<std::int64_t>(n)}};
}

template <int Rank>
  requires(Rank > 0)
__host__ __device__ HostCount<Rank> count_of(Extent<Rank> extent) {
  return {extent};
}

template <std::integral T>
__host__ __device__ DeviceCount<std::remove_const_t<T>> count_of(View<T, 0> count) {
  return {count};
}

template <class T>
__host__ __device__ DeviceCount<unsigned long long> count_of(AppendView<T> list) {
  return {list.count(), list.capacity()};
}

/// A const list gives no view, because a view can push, but it can still serve as a count.
template <class T>
DeviceCount<unsigned long long> count_of(const AppendList<T>& list) {
  return detail::count_of(const_cast<AppendList<T>&>(list).view());
}

template <class N>
using CountOf = decltype(detail::count_of(view_of(std::declval<N>())));

/// An integer, an `Extent`, or a count in device memory.
template <class N>
concept Count = requires { typename CountOf<N>; };

/// A count of one dimension.
template <class N>
concept LinearCount = Count<N> && CountOf<N>::rank == 1;

/// Returns true if `n` is not negative and an `Index` can hold every index below it.
template <class Index>
__device__ bool can_count(std::int64_t n) {
  constexpr auto most = static_cast<std::uint64_t>(min_of(largest<Index>, INT64_MAX - 1) + 1);
  return static_cast<std::uint64_t>(n) <= most;
}

/// Reports a count that `can_count` refused.
template <class Index>
__device__ void report_count(std::int64_t n, Where where) {
  constexpr auto large =
      "the count %lld is too large for the body's index type, whose limit is %lld";
  report_bad_count(where, {n < 0 ? "the count %lld is negative" : large, n, largest<Index>});
}

/// Ends the calling thread.
[[noreturn]] __device__ inline void exit_kernel() {
  static_cast<void>(wait_for_previous(false));  // The next kernel's order depends on this wait.
  asm volatile("exit;");
  __builtin_unreachable();
}

/// Reports `n` and ends the kernel unless `can_count` accepts it. All threads must pass the same
/// `n`.
template <class Index>
__device__ void require_count(std::int64_t n, const Where& where) {
  if (can_count<Index>(n)) [[likely]] {
    return;
  }
  if (is_first_thread()) report_count<Index>(n, where);
  exit_kernel();
}

}  // namespace muda_like::detail
