#pragma once
#include <cub/device/device_merge_sort.cuh>
#include <cub/device/device_radix_sort.cuh>

#include "muda_like/algorithms/cub.cuh"

namespace muda_like {
namespace detail {

/// A key that CUB can sort by its bits. Any other is sorted by `<`, with a merge sort.
template <class Key>
concept RadixKey = requires { typename cub::Traits<Key>::UnsignedBits; };

template <class Key>
struct KeyOrder {
  static_assert(
      requires(const Key& key) { key < key; },
      "a key must be a number or have a __device__ operator<");
  __device__ bool operator()(const Key& a, const Key& b) const { return a < b; }
};

template <class Key>
struct SortKeysCall {
  cudaError_t operator()(void* scratch, std::size_t& bytes, cudaStream_t stream) const {
    if constexpr (RadixKey<Key>) {
      return cub::DeviceRadixSort::SortKeys(scratch, bytes, keys.in.data(), keys.out.data(),
                                            keys.in.size(), 0, 8 * sizeof(Key), stream);
    } else {
      return cub::DeviceMergeSort::StableSortKeysCopy(
          scratch, bytes, keys.in.data(), keys.out.data(), keys.in.size(), KeyOrder<Key>{}, stream);
    }
  }

  InputOutput<Key, Key> keys;
};

template <class Key, class Value>
struct SortPairsCall {
  SortPairsCall(InputOutput<Key, Key> key_ends, InputOutput<Value, Value> value_ends, Where where)
      : keys{key_ends}, values{value_ends} {
    if (keys.in.size() != values.in.size()) {
      raise(where, format("%lld keys and %lld values: the sizes must match", keys.in.size(),
                          values.in.size()));
    }
    if (detail::overlap(keys.out, values.out) || detail::overlap(keys.out, values.in) ||
        detail::overlap(keys.in, values.out)) {
      raise(where, "an output overlaps another of the arrays");
    }
  }

  cudaError_t operator()(void* scratch, std::size_t& bytes, cudaStream_t stream) const {
    if constexpr (RadixKey<Key>) {
      return detail::with_narrow_count(keys.in.size(), [&](auto n) {
        return cub::DeviceRadixSort::SortPairs(scratch, bytes, keys.in.data(), keys.out.data(),
                                               values.in.data(), values.out.data(), n, 0,
                                               8 * sizeof(Key), stream);
      });
    } else {  // CUB has no copying form by the name of stable, but this is the same merge sort.
      return cub::DeviceMergeSort::SortPairsCopy(scratch, bytes, keys.in.data(), values.in.data(),
                                                 keys.out.data(), values.out.data(), keys.in.size(),
                                                 KeyOrder<Key>{}, stream);
    }
  }

  InputOutput<Key, Key> keys;
  InputOutput<Value, Value> values;
};

}  // namespace detail

/// A step that sorts the keys of `in` into `out`, in ascending order. Keys are numbers or have `<`,
/// and both arrays are views or owners. Making it throws if their sizes differ or they overlap.
template <class Key>
struct [[nodiscard]] SortKeys : Cub<detail::SortKeysCall<Key>> {
  template <detail::Viewable From, detail::Viewable To>
  [[nodiscard]] SortKeys(From&& in, To&& out, detail::Where where = {})
      : SortKeys::Cub{{{std::forward<From>(in), std::forward<To>(out), detail::InPlace::no, where}},
                      where} {}
};

/// A step that sorts keys in ascending order and moves each value with its key. Equal keys keep
/// their order. Making it throws if the four sizes differ or an output overlaps any other of the
/// arrays.
template <class Key, class Value>
struct [[nodiscard]] SortPairs : Cub<detail::SortPairsCall<Key, Value>> {
  template <detail::Viewable A, detail::Viewable B, detail::Viewable C, detail::Viewable D>
  [[nodiscard]] SortPairs(A&& keys_in, B&& keys_out, C&& values_in, D&& values_out,
                          detail::Where where = {})
      : SortPairs::Cub{
            {{std::forward<A>(keys_in), std::forward<B>(keys_out), detail::InPlace::no, where},
             {std::forward<C>(values_in), std::forward<D>(values_out), detail::InPlace::no, where},
             where},
            where} {}
};

template <class From, class To>
SortKeys(From&&, To&&) -> SortKeys<detail::ElementOf<To>>;
template <class A, class B, class C, class D>
SortPairs(A&&, B&&, C&&, D&&) -> SortPairs<detail::ElementOf<B>, detail::ElementOf<D>>;

}  // namespace muda_like
