// How views check an index and turn it into an offset.
//
// Offsets always have 64 bits, so they are right for a view of any size. What keeps them cheap is
// that an index of 32 bits is treated as unsigned: its product with a stride then takes two
// instructions, and one comparison checks both of its ends.
#pragma once
#include "muda_like/view/region.cuh"
#include "muda_like/view/view_name.cuh"

namespace muda_like::detail {

/// True for the index types whose values an `int` can hold.
template <class I>
inline constexpr bool fits_int = sizeof(I) < 4 || (sizeof(I) == 4 && std::is_signed_v<I>);

/// The type in which an index of type `I` counts from the first element.
template <class I>
using PositionFor = std::conditional_t<fits_int<I>, std::uint32_t, std::uint64_t>;

/// Follows a failed check, and tells the compiler that later code runs only if the check has
/// passed. That keeps checks cheap, although the report itself must look as if it returns.
__host__ __device__ __forceinline__ void stop() {
#ifdef __CUDA_ARCH__
  asm volatile("exit;");
  __builtin_unreachable();
#endif
}

/// The number of calls of `on_host` that this thread is in.
using RunsOnHost = PerThread<&ThreadState::runs_on_host>;

/// Describes the use, by the host, of a view of device memory.
inline Message unreachable(ViewName name) {
  return {" is of device memory, which the host cannot index; use to_host, get or data()", 0, 0, 0,
          name.text()};
}

/// Describes the use, by a GPU, of a view that is for the host.
__host__ __device__ inline Message only_for_host(ViewName name) {
  return {" is of an Arena on the host, which a GPU cannot use", 0, 0, 0, name.text()};
}

/// Describes an index that is outside the bounds `[lo, hi)`.
__host__ __device__ inline Message outside(ViewName name, int axis, std::int64_t index,
                                           std::int64_t lo, std::int64_t hi) {
  if (lo == 0)
    return {": index %lld is outside size %lld on axis %lld", index, hi, axis, name.text()};
  return {": index %lld is outside [%lld, %lld) on axis %lld", index, lo, hi, name.text(), axis};
}

/// Reports a bad index. It is not inlined, so a check costs its caller one comparison and no
/// registers.
__host__ __device__ __noinline__ inline void out_of_bounds(ViewName name, int axis,
                                                           std::int64_t index, std::int64_t lo,
                                                           std::int64_t hi) {
  Message message = outside(name, axis, index, lo, hi);
#ifdef __CUDA_ARCH__
  // A second call here would take more registers, which count against every checked kernel.
  if (name.is_for_host()) message.pattern = only_for_host(name).pattern;
#endif
  trap_or_throw({{}, "", 0}, message);
}

/// Throws if a step that is about to run on a GPU would itself use a view that is for the host.
/// Each of `things` is a view, its name, an object whose own `require_gpu_memory` asks this about
/// its views, or else something that has none.
template <class... T>
void require_for_gpu(const Where& where, const T&... things) {
  const auto require = [&]<class Thing>([[maybe_unused]] const Thing& thing) {
    if constexpr (std::same_as<Thing, ViewName>) {
      if (thing.is_for_host()) raise(where, only_for_host(thing).text());
    } else if constexpr (requires { thing.require_gpu_memory(where); }) {
      thing.require_gpu_memory(where);
    } else if constexpr (requires {
                           { name_of(thing) } -> std::same_as<ViewName>;
                         }) {
      detail::require_for_gpu(where, name_of(thing));
    }
  };
  (require(things), ...);
}

/// Throws on the host for a view of a device owner, whose elements the host cannot reach. With
/// checks on, it traps in a kernel for a view that is for the host.
__host__ __device__ inline void require_reachable([[maybe_unused]] ViewName name) {
#ifndef __CUDA_ARCH__
  if (name.is_on_device()) trap_or_throw({{}, "", 0}, unreachable(name));
#elif MUDA_LIKE_CHECKS
  if (name.is_for_host()) out_of_bounds(name, 0, 0, 0, 0), stop();
#endif
}

/// Does the same for any device memory, even if its view was made from a pointer. CUDA is asked
/// only if the library has used a GPU, so that a program which runs on the host never starts the
/// driver.
inline void require_host_memory(const void* address, ViewName name) {
  if (modules().has_used_a_gpu && !name.is_on_device()) {
    cudaPointerAttributes attributes{};
    if (cudaPointerGetAttributes(&attributes, address) != cudaSuccess) cudaGetLastError();
    if (attributes.type == cudaMemoryTypeDevice) trap_or_throw({{}, "", 0}, unreachable(name));
  }
  require_reachable(name);
}

/// Reports that the host has indexed the view of a device owner. Inside `on_host` that throws.
/// Elsewhere the caller may want only the address, as in `&v(i)`, so the process gets one warning.
__host__ __device__ inline void check_reachable([[maybe_unused]] ViewName name) {
#ifndef __CUDA_ARCH__
  if (!name.is_on_device()) [[likely]] {
    return;
  }
  if (RunsOnHost::get() > 0) require_reachable(name);
  if (mailbox().has_warned_of_indexing.exchange(true)) return;
  std::fprintf(stderr, "muda_like: warning: %s. Only the element's address is valid here\n",
               unreachable(name).text().c_str());
#endif
}

/// With checks on, reports an index and stops unless its `position` is below `bound`. The position
/// counts from the index `anchor`.
template <int axis, class Unsigned>
__host__ __device__ __forceinline__ void check_index([[maybe_unused]] Unsigned position,
                                                     [[maybe_unused]] Unsigned bound,
                                                     [[maybe_unused]] std::int64_t anchor,
                                                     [[maybe_unused]] const ViewName& name,
                                                     [[maybe_unused]] const Bounds& bounds) {
#if MUDA_LIKE_CHECKS
#ifdef __CUDA_ARCH__
  if (axis == 0 && name.is_for_host())
    bound = 0;  // Every index then fails, with no further branch.
#endif
  if (position >= bound) [[unlikely]] {
#ifdef __CUDA_ARCH__
    // This keeps the preparation of the call's arguments off the usual path.
    if constexpr (sizeof(Unsigned) == 4) asm volatile("" : "+r"(position));
#endif
    const auto index =
        static_cast<std::make_signed_t<Unsigned>>(position + static_cast<Unsigned>(anchor));
    out_of_bounds(name, axis, index, bounds.lo, bounds.hi);
    stop();
  }
  check_reachable(name);
#endif
}

/// The parameter for one integer along each axis, such as strides or an origin. It takes them in
/// braces, as an `Extent` or as an array.
template <int Rank>
struct PerAxis : Extent<Rank> {
  template <class... I>
    requires(sizeof...(I) == Rank && (std::is_arithmetic_v<I> && ...))
  __host__ __device__ PerAxis(I... each) : Extent<Rank>{static_cast<std::int64_t>(each)...} {
    static_assert((std::integral<I> && ...), "an index must be an integer");
  }
  __host__ __device__ PerAxis(Extent<Rank> each) : Extent<Rank>{each} {}
  template <std::integral I>
  __host__ __device__ PerAxis(const I (&each)[Rank == 0 ? 1 : Rank])
      : Extent<Rank>{extent_of<Rank>([&](int axis) { return each[axis]; })} {}
#pragma nv_exec_check_disable
  template <class Array>
    requires(std::tuple_size<Array>::value == Rank && std::integral<typename Array::value_type>)
  __host__ __device__ PerAxis(const Array& each)
      : Extent<Rank>{extent_of<Rank>([first = each.data()](int axis) { return first[axis]; })} {}
};

/// The first of several indices. It carries the call site, which cannot follow a parameter pack.
struct FirstIndex {
  template <class I>
    requires std::is_arithmetic_v<I>
  __host__ __device__ FirstIndex(I given, Where site = {})
      : value{PerAxis<1>{given}[0]}, where{site} {}

  std::int64_t value;
  Where where;
};

/// Returns the address `bytes` after `first`.
template <class T>
__host__ __device__ __forceinline__ T* advance(T* first, std::int64_t bytes) {
  using Byte = std::conditional_t<std::is_const_v<T>, const char, char>;
  return reinterpret_cast<T*>(const_cast<Byte*>(reinterpret_cast<volatile Byte*>(first)) + bytes);
}

/// Returns the address of an element from its offset along each axis. The offsets are in bytes, but
/// with `unit_stride` the first is in elements, which puts its neighbours at constant distances.
///
/// The last axis is added last, because a thread's loop runs along it and the sum of the others can
/// then stay outside that loop. The first comes just before it. In this order the loop of a 7-point
/// stencil has 33 instructions, and from the last axis to the first it has 54. But those sums
/// take registers, which a body on two axes, on strided views or with checks needs for other
/// things.
template <bool unit_stride, class T, int... turn>
__host__ __device__ __forceinline__ T* add_offsets(T* first, const std::int64_t* offsets,
                                                   std::integer_sequence<int, turn...> /*turns*/) {
  constexpr int last = sizeof...(turn) - 1;
  constexpr bool keeps_sums = unit_stride && last > 1 && MUDA_LIKE_CHECKS == 0;
  constexpr int axes[] = {(!keeps_sums        ? last - turn
                           : turn == last     ? last
                           : turn == last - 1 ? 0
                                              : turn + 1)...};
  ((first = unit_stride && axes[turn] == 0 ? first + offsets[0]
                                           : detail::advance(first, offsets[axes[turn]])),
   ...);
  return first;
}

}  // namespace muda_like::detail
