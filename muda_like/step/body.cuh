#pragma once
#include <utility>

#include "muda_like/launch/arguments.cuh"

namespace muda_like::detail {

/// A device lambda or functor.
template <class F>
concept Body = std::is_class_v<F> && std::is_copy_constructible_v<F>;

/// Calls a body with indices of its own types. A mutable one is copied afresh.
template <class F, class... I>
__device__ auto call_body(const F& f, I... indices) {
  if constexpr (std::is_invocable_v<const F&, I...>) {
    return f(indices...);
  } else {
    F copy = f;
    return copy(indices...);
  }
}

struct Nothing {
  __device__ void operator()() const {}
};

/// Calls one body and then another.
template <class First, class Second>
struct Both {
  __device__ void operator()() {
    first();
    second();
  }

  First first;
  Second second;
};

/// The function that gets the index: `F`, or what a stateless adapter such as that of
/// `cuda::proclaim_return_type` hands it on to.
template <class F>
struct Callee {
  using Type = F;
};

template <template <class, class> class Adapter, class Result, class F>
  requires(std::is_class_v<F> && sizeof(Adapter<Result, F>) == sizeof(F) &&
           !OneSignature<Adapter<Result, F>>)
struct Callee<Adapter<Result, F>> : Callee<F> {};

template <std::int64_t... index>
using Indices = std::integer_sequence<std::int64_t, index...>;

/// The first of the candidates that an overload takes whole: braces refuse to narrow. They cannot
/// be deduced either, so a generic parameter takes none of them, and gets 64 bits.
template <class F, std::int64_t... before, std::int64_t... after, class I, class... Narrower>
__host__ __device__ auto widest_taken(Indices<before...> left, Indices<after...> right,
                                      Types<I, Narrower...> /*candidates*/) {
  if constexpr (requires(F& f, I i) { f(before..., {i}, after...); }) {
    return I{};
  } else if constexpr (sizeof...(Narrower) == 0) {
    return std::int64_t{};
  } else {
    return widest_taken<F>(left, right, Types<Narrower...>{});
  }
}

template <class F, int position, int rank>
__host__ __device__ auto index_type() {
  if constexpr (OneSignature<F>) {
    using Index = typename ParametersOf<F>::template At<position>;
    static_assert(std::integral<Index>, "a body's index must be an integer");
    return std::conditional_t<std::integral<Index>, Index, int>{};
  } else {
    return widest_taken<typename Callee<F>::Type>(
        std::make_integer_sequence<std::int64_t, position>{},
        std::make_integer_sequence<std::int64_t, rank - position - 1>{},
        Types<std::int64_t, std::uint64_t, std::uint32_t, std::int32_t, std::uint16_t, std::int16_t,
              std::uint8_t, std::int8_t>{});
  }
}

/// The type of index `position` of the `rank` that a body is called with.
template <class F, int position = 0, int rank = 1>
using IndexOf = decltype(index_type<F, position, rank>());

/// A loop counter that is as narrow as the index allows, and cannot wrap a stride past the end.
template <class Index>
using CounterFor = std::conditional_t<(largest<Index> <= INT32_MAX), std::uint32_t, std::uint64_t>;

}  // namespace muda_like::detail
