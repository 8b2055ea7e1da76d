// `scatter_add` makes as few requests of the memory system as it can, in two phases.
//
// First, each run of neighbouring lanes with one address adds up its values (see lane_runs.cuh).
// Then the first lane of each run adds them to memory. An atomic costs about the same for a whole
// sector as for one word, so that is one vector atomic where the GPU has one. Otherwise a group of
// lanes transposes its values, so that neighbouring lanes add to neighbouring words:
//
//     lane         0    1    2    3              0    1    2    3
//     value 0     a0   b0   c0   d0    -->      a0   a1   a2   a3
//     value 1     a1   b1   c1   d1             b0   b1   b2   b3   and so on
#pragma once
#include "muda_like/particles/fixed_point.cuh"
#include "muda_like/particles/lane_runs.cuh"
#include "muda_like/portable/atomics.cuh"

namespace muda_like {
namespace detail {

template <class T>
concept Summand = AtomicElement<T> || is_fixed_point<T>;

/// The numbers of which `T` is made, or `void` if that is not known.
template <class T>
struct ScalarOf : std::type_identity<std::conditional_t<Summand<T>, T, void>> {};
template <class T>
  requires requires { typename VectorElement<T>::type; }
struct ScalarOf<T> : ScalarOf<typename VectorElement<T>::type> {};
template <class T>
  requires(sizeof(T) == sizeof(typename T::Scalar) * T::SizeAtCompileTime)
struct ScalarOf<T> : ScalarOf<typename T::Scalar> {};

/// The type in which atomics add a `Scalar`.
template <class Scalar>
using AddedAs = std::conditional_t<std::floating_point<Scalar>, Scalar, UnsignedLike<Scalar>>;

template <class T, int n>
__host__ __device__ __forceinline__ void add_one_by_one(T* to, const T (&values)[n]) {
  MUDA_LIKE_DETAIL_DEVICE_PRAGMA(unroll)
  for (int i = 0; i < n; ++i) detail::fetch_add(to[i], values[i]);
}

/// Returns how many floats of an element of `n`, with this alignment, one atomic can add.
__device__ constexpr int floats_at_once([[maybe_unused]] int n,
                                        [[maybe_unused]] std::size_t alignment) {
#if defined(__CUDA_ARCH__) && __CUDA_ARCH__ >= 900
  if (n % 4 == 0 && alignment >= 16) return 4;
  if (n % 2 == 0 && alignment >= 8) return 2;
#endif
  return 1;
}

/// Adds to global memory by the vector atomics of sm_90.
template <int width, int n>
__device__ __forceinline__ void add_as_vectors(float* to, const float (&v)[n]) {
#pragma unroll
  for (int i = 0; i < n; i += width) {
    const std::size_t at = __cvta_generic_to_global(to + i);
    if constexpr (width == 4) {
      asm volatile("red.global.add.v4.f32 [%0], {%1, %2, %3, %4};"
                   :
                   : "l"(at), "f"(v[i]), "f"(v[i + 1]), "f"(v[i + 2]), "f"(v[i + 3])
                   : "memory");
    } else {
      asm volatile("red.global.add.v2.f32 [%0], {%1, %2};"
                   :
                   : "l"(at), "f"(v[i]), "f"(v[i + 1])
                   : "memory");
    }
  }
}

/// Adds to global memory in groups of `group` lanes, which are all in `mask`. A lane that has
/// nothing to add gives a null address.
template <int group, class T, int n>
__device__ __forceinline__ void add_transposed(T* to, const T (&values)[n], unsigned lane,
                                               unsigned mask) {
  const auto add = [](T* element, T value) {
    __builtin_assume(__isGlobal(element));
    atomicAdd(element, value);
  };
  constexpr int transposed = n % group == 1 ? n - 1 : n;
#pragma unroll
  for (int first = 0; first < transposed; first += group) {
    T square[group];
#pragma unroll
    for (int i = 0; i < group; ++i) square[i] = first + i < n ? values[first + i] : T{};
#pragma unroll
    for (int distance = 1; distance < group; distance *= 2) {
      const bool is_upper = (lane & distance) != 0;
#pragma unroll
      for (int i = 0; i < group; ++i) {
        if ((i & distance) != 0) continue;
        const T other =
            __shfl_xor_sync(mask, is_upper ? square[i] : square[i + distance], distance);
        square[i] = is_upper ? other : square[i];
        square[i + distance] = is_upper ? square[i + distance] : other;
      }
    }
    const int own = first + static_cast<int>(lane % group);
#pragma unroll
    for (int i = 0; i < group; ++i) {
      // NOLINTNEXTLINE(performance-no-int-to-ptr)
      auto* const theirs = reinterpret_cast<T*>(
          __shfl_sync(mask, reinterpret_cast<unsigned long long>(to), i, group));
      if (theirs != nullptr && own < n) add(theirs + own, square[i]);
    }
  }
  if (transposed < n && to != nullptr) add(to + n - 1, values[n - 1]);
}

/// Returns the lanes of those groups that `lanes` has whole.
template <int group>
__device__ unsigned whole_groups(unsigned lanes) {
  for (int distance = 1; distance < group; distance *= 2) lanes &= lanes >> distance;
  constexpr unsigned ones = (1U << group) - 1;
  return (lanes & ~0U / ones) * ones;
}

template <std::size_t alignment, class T, int n>
__device__ __forceinline__ void scatter_on_gpu(T* to, T (&values)[n]) {
  const LaneRuns runs{to};
  runs.add_up(values);
  const bool is_global = __isGlobal(to) != 0;
  constexpr int width = std::same_as<T, float> ? floats_at_once(n, alignment) : 1;
  if constexpr (width > 1) {
    if (is_global) return runs.leads() ? detail::add_as_vectors<width>(to, values) : void();
  } else if constexpr (n > 1) {
    constexpr int group = n > 4 ? 8 : n > 2 ? 4 : 2;
    const unsigned mask = whole_groups<group>(__ballot_sync(runs.present, is_global));
    if ((mask >> runs.lane & 1) != 0)
      return detail::add_transposed<group>(runs.leads() ? to : nullptr, values, runs.lane, mask);
  }
  if (runs.leads()) detail::add_one_by_one(to, values);
}

}  // namespace detail

/// Adds `value` to an `element` that other threads add to as well, on either side. On a GPU it
/// joins the additions of neighbouring lanes, and is right in divergent code and on shared memory.
///
/// `element` is an integer of 32 or 64 bits, a `float`, a `double` or a `FixedPoint`, or else one
/// of CUDA's vector types, a `cuda::std::array` or a fixed-size Eigen matrix of those. `Scalar`
/// treats any other struct as an array of that type. Each number is added atomically, but not all
/// at once.
template <class Scalar = void, class T>
__host__ __device__ __forceinline__ void scatter_add(T& element,
                                                     const std::type_identity_t<T>& value) {
  using Number =
      typename detail::ScalarOf<std::conditional_t<std::is_void_v<Scalar>, T, Scalar>>::type;
  static_assert(!std::is_const_v<T>, "scatter_add needs an element that is not const");
  static_assert(
      !std::is_void_v<Number> || std::is_const_v<T>,
      "scatter_add takes an element, such as view(i), that is made of integers of 32 or 64 bits, "
      "float, double or FixedPoint. For a struct of those, write scatter_add<Scalar>(element, "
      "value)");
  if constexpr (!std::is_void_v<Number> && !std::is_const_v<T>) {
    static_assert(sizeof(T) % sizeof(Number) == 0 && alignof(T) >= alignof(Number),
                  "scatter_add<Scalar> needs an element that is laid out as an array of Scalar");
    using Added = detail::AddedAs<Number>;
    Added values[sizeof(T) / sizeof(Number)];  // NOLINT(bugprone-sizeof-expression)
    memcpy(values, static_cast<const void*>(&value), sizeof values);
#ifdef __CUDA_ARCH__
    detail::scatter_on_gpu<alignof(T)>(reinterpret_cast<Added*>(&element), values);
#else
    detail::add_one_by_one(reinterpret_cast<Added*>(&element), values);
#endif
  }
}

}  // namespace muda_like
