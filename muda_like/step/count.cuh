#pragma once
#include "muda_like/launch/config.cuh"
#include "muda_like/memory/append_list.cuh"

namespace muda_like::detail {

/// A count or an extent that the host knows.
template <int Rank>
struct HostCount {
  static constexpr int rank = Rank;
  static constexpr bool on_device = false;

  /// The most items that there can be; 0 after refusing a bad extent.
  [[nodiscard]] __host__ __device__ std::int64_t most(Where where) const {
    if (const Message message = flaw(extent); message.pattern) [[unlikely]] {
      refuse_launch(where, message);
      return 0;
    }
    return extent.size();
  }
  [[nodiscard]] __device__ Extent<Rank> load() const { return extent; }

  Extent<Rank> extent;
};

/// A count that only kernels can read.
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
__host__ __device__ HostCount<1> range_of(N n) {
  static_assert(std::integral<N>, "a count must be an integer");
  return {Extent{static_cast<std::int64_t>(n)}};
}

template <int Rank>
  requires(Rank > 0)
__host__ __device__ HostCount<Rank> range_of(Extent<Rank> extent) {
  return {extent};
}

template <std::integral T>
__host__ __device__ DeviceCount<std::remove_const_t<T>> range_of(View<T, 0> count) {
  return {count};
}

template <class T>
__host__ __device__ DeviceCount<unsigned long long> range_of(AppendView<T> list) {
  return {list.count(), list.capacity()};
}

/// A const list gives no view, since a view can push, but it can still be counted.
template <class T>
DeviceCount<unsigned long long> range_of(const AppendList<T>& list) {
  return range_of(const_cast<AppendList<T>&>(list).view());
}

template <class N>
using RangeOf = decltype(range_of(view_of(std::declval<N>())));

/// An integer, an `Extent`, or a count in device memory.
template <class N>
concept Count = requires { typename RangeOf<N>; };

template <class N>
concept LinearCount = Count<N> && RangeOf<N>::rank == 1;

}  // namespace muda_like::detail
