// A sort with a count in device memory first copies its keys, and pads the copy up to the length of
// its size class with a key that no other exceeds. The sort is stable, so the padding stays at the
// end.
#pragma once
#include <cub/device/device_merge_sort.cuh>
#include <cub/device/device_radix_sort.cuh>

#include "muda_like/algorithms/algorithm.cuh"
#include "muda_like/algorithms/host_sort.cuh"
#include "muda_like/steps/reduce.cuh"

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

/// Picks, of two indices, one whose key is not less than the other's.
template <class Key>
struct LaterKey {
  __device__ std::int64_t operator()(std::int64_t a, std::int64_t b) const {
    return KeyOrder<Key>{}(keys[a], keys[b]) ? b : a;
  }

  const Key* keys;
};

struct OwnIndex {
  __device__ std::int64_t operator()(std::int64_t i) const { return n.covers(i) ? i : 0; }

  CheckedCount n;
};

template <class Key>
struct PadKeys {
  __device__ void operator()(std::int64_t i) const {
    if constexpr (RadixKey<Key>) {
      using Bits = typename cub::Traits<Key>::UnsignedBits;
      const Bits last = cub::Traits<Key>::TwiddleOut(static_cast<Bits>(~Bits{}));
      reinterpret_cast<Bits*>(to)[i] = n.covers(i) ? reinterpret_cast<const Bits*>(from)[i] : last;
    } else {
      new (to + i) Key(from[n.covers(i) ? i : *largest]);
    }
  }

  const Key* from;
  Key* to;
  CheckedCount n;
  const std::int64_t* largest;  ///< The index of the largest key, if keys are not numbers.
};

/// The values of a sort that has only keys.
struct NoValues {};

/// The call behind both sorts.
template <class Key, class Values>
struct SortCall {
  static constexpr bool has_values = !std::same_as<Values, NoValues>;
  static constexpr int all_bits = 8 * sizeof(Key);

  SortCall(InputOutput<Key, Key> key_ends, Values value_ends, Where site)
      : keys{key_ends}, values{value_ends}, where{site} {
    if constexpr (has_values) {
      if (keys.in.size() != values.in.size()) {
        raise(where, format("%lld keys and %lld values: the sizes must match", keys.in.size(),
                            values.in.size()));
      }
      if (detail::overlap(keys.out, values.out) || detail::overlap(keys.out, values.in) ||
          detail::overlap(keys.in, values.out)) {
        raise(where, "an output overlaps another of the arrays");
      }
    }
  }

  [[nodiscard]] std::int64_t size() const { return keys.in.size(); }
  static Nothing when_empty() { return {}; }
  void require_gpu_memory(const Where& site) const { detail::require_for_gpu(site, keys, values); }

  void keep_bits(std::int64_t k, Where site) {
    static_assert(std::integral<Key>, "only integer keys can be sorted by their lowest bits");
    if (k < 0 || k > all_bits)
      raise(site, format("%lld bits is outside 0 to the %lld that a key has", k, all_bits));
    bits = static_cast<int>(k);
  }

  auto on_host(std::int64_t length, const Workers& workers) const {
    const Key* const from = reachable_data(keys.in);
    Key* const to = reachable_data(keys.out);
    if constexpr (has_values) reachable_data(values.in), reachable_data(values.out);
    const auto move = [&](std::int64_t position, std::int64_t i) {
      to[position] = from[i];
      if constexpr (has_values) values.out.data()[position] = values.in.data()[i];
    };
    if constexpr (RadixKey<Key>) {
      detail::sort_on_host(
          length, workers, [&](std::int64_t i) { return radix_of(from[i]); }, std::less{}, move);
    } else {
      detail::sort_on_host(
          length, workers, [&](std::int64_t i) { return from + i; },
          [](const Key* a, const Key* b) { return *a < *b; }, move);
    }
  }

  cudaError_t operator()(void* scratch, std::size_t& bytes, cudaStream_t stream,
                         std::int64_t length, WholeLength /*n*/) const {
    return sort(scratch, bytes, stream, keys.in.data(), length);
  }

  cudaError_t operator()(void* scratch, std::size_t& bytes, cudaStream_t stream,
                         std::int64_t length, CheckedCount n) const {
    // Before CUB's own memory come the index of the largest key, and the padded keys.
    const std::size_t room =
        (2 + bytes_of<Key>(length, where) / memory_alignment) * memory_alignment;
    if (scratch == nullptr) {
      const cudaError_t status = sort(nullptr, bytes, stream, keys.in.data(), length);
      bytes += room;
      return status;
    }
    auto* const largest = static_cast<std::int64_t*>(scratch);
    auto* const padded = advance(static_cast<Key*>(scratch), memory_alignment);
    if constexpr (!RadixKey<Key>) {
      Reduce{length, OwnIndex{n}, LaterKey<Key>{keys.in.data()}, 0, View<std::int64_t, 0>{largest},
             where}(stream);
    }
    ParallelFor{length, PadKeys<Key>{keys.in.data(), padded, n, largest}, where}(stream);
    bytes -= room;
    return sort(static_cast<char*>(scratch) + room, bytes, stream, padded, length);
  }

  /// Returns the number by which CUB's radix sort orders a key. It has a place for NaNs, and is the
  /// same for -0 and +0.
  [[nodiscard]] auto radix_of(const Key& key) const {
    using Traits = cub::Traits<Key>;
    using Bits = typename Traits::UnsignedBits;
    constexpr auto sign = static_cast<Bits>(Bits{1} << (all_bits - 1));
    // Only floating point has its other bits turned round when it is negative.
    const bool is_floating = (Traits::TwiddleIn(sign) ^ Traits::TwiddleIn(0)) != sign;
    Bits raw{};
    std::memcpy(&raw, static_cast<const void*>(&key), sizeof raw);
    const Bits radix = Traits::TwiddleIn(is_floating && raw == sign ? Bits{} : raw);
    return bits < all_bits ? static_cast<Bits>(radix & ((Bits{1} << bits) - 1)) : radix;
  }

  cudaError_t sort(void* scratch, std::size_t& bytes, cudaStream_t stream, const Key* from,
                   std::int64_t length) const {
    Key* const to = keys.out.data();
    if constexpr (RadixKey<Key> && has_values) {
      return detail::with_narrow_count(length, [&](auto n) {
        return cub::DeviceRadixSort::SortPairs(scratch, bytes, from, to, values.in.data(),
                                               values.out.data(), n, 0, bits, stream);
      });
    } else if constexpr (RadixKey<Key>) {
      return cub::DeviceRadixSort::SortKeys(scratch, bytes, from, to, length, 0, bits, stream);
    } else if constexpr (has_values) {
      // CUB has no copying form by the name of stable, but this is the same merge sort.
      return cub::DeviceMergeSort::SortPairsCopy(scratch, bytes, from, values.in.data(), to,
                                                 values.out.data(), length, KeyOrder<Key>{},
                                                 stream);
    } else {
      return cub::DeviceMergeSort::StableSortKeysCopy(scratch, bytes, from, to, length,
                                                      KeyOrder<Key>{}, stream);
    }
  }

  InputOutput<Key, Key> keys;
  Values values;
  Where where;
  int bits = all_bits;
};

}  // namespace detail

/// A step that sorts the keys of `in` into `out`, in ascending order. Keys are numbers or have `<`,
/// and both arrays are views or owners. Making it throws if their sizes differ or they overlap.
template <class Key>
struct [[nodiscard]] SortKeys : detail::Algorithm<detail::SortCall<Key, detail::NoValues>> {
  template <detail::Viewable From, detail::Viewable To>
  [[nodiscard]] SortKeys(From&& in, To&& out, detail::Where where = {})
      : SortKeys::Algorithm{{{std::forward<From>(in), std::forward<To>(out), detail::InPlace::no,
                              where.of_step("SortKeys")},
                             {},
                             where.of_step("SortKeys")},
                            where.of_step("SortKeys")} {}
};

/// A step that sorts keys in ascending order and moves each value with its key. Equal keys keep
/// their order. Making it throws if the four sizes differ or an output overlaps any other of the
/// arrays.
template <class Key, class Value>
struct [[nodiscard]] SortPairs
    : detail::Algorithm<detail::SortCall<Key, detail::InputOutput<Value, Value>>> {
  template <detail::Viewable A, detail::Viewable B, detail::Viewable C, detail::Viewable D>
  [[nodiscard]] SortPairs(A&& keys_in, B&& keys_out, C&& values_in, D&& values_out,
                          detail::Where where = {})
      : SortPairs::Algorithm{{{std::forward<A>(keys_in), std::forward<B>(keys_out),
                               detail::InPlace::no, where.of_step("SortPairs")},
                              {std::forward<C>(values_in), std::forward<D>(values_out),
                               detail::InPlace::no, where.of_step("SortPairs")},
                              where.of_step("SortPairs")},
                             where.of_step("SortPairs")} {}
};

template <class From, class To>
SortKeys(From&&, To&&) -> SortKeys<detail::ElementOf<To>>;
template <class A, class B, class C, class D>
SortPairs(A&&, B&&, C&&, D&&) -> SortPairs<detail::ElementOf<B>, detail::ElementOf<D>>;

}  // namespace muda_like
