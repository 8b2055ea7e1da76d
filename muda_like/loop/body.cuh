// A body is the device lambda or functor that a step calls. This file calls bodies, and finds the
// integer type in which a body takes each index, so that a count that would wrap can be reported.
// For a device lambda that type is visible only in device code.
#pragma once
#include <utility>

#include "muda_like/launch/arguments.cuh"
#include "muda_like/launch/body_argument.cuh"
#include "muda_like/view/extent.cuh"

namespace muda_like::detail {

/// A device lambda, or a functor with a `__device__` call operator. It must also be copyable, which
/// `body_of` checks, so that a captured owner gives one error and not a failed deduction as well.
template <class F>
concept Body = std::is_class_v<F>;

/// Calls a body. A mutable body is copied first, so that no call sees what another changed.
template <class F, class... I>
__device__ auto call_body(const F& f, I... indices) {
  if constexpr (std::is_invocable_v<const F&, I...>) {
    return f(indices...);
  } else {
    F copy = f;
    return copy(indices...);
  }
}

/// Calls a body with values, and converts its result to `Result`. It warns where either narrows.
template <class Result, class F, class... A>
__device__ Result call_with_values(const F& f, const A&... values) {
  if constexpr (OneSignature<F>) {
    []<class... P>(Types<P...>) {
      if constexpr (sizeof...(P) == sizeof...(A)) (warn_if_narrower<P, A>(), ...);
    }(ParametersOf<F>{});
  }
  return detail::convert_result<Result>(detail::call_body(f, values...));
}

/// Stands for a body whose index has this type, in the check of a count.
template <class Index>
struct Takes {
  __device__ void operator()(Index /*index*/) const {}
};

/// The base of a body that the host does not call for each index. It has `run_on_host(n, workers)`
/// instead, which does the work of the first `n` items.
struct LoopsOnHost {};

/// A body that does nothing.
struct Nothing {
  __device__ void operator()() const {}
};

/// A body that one thread runs, with the call site of its step.
template <class F>
struct OneThread {
  __device__ auto operator()() {
    note_step(where, true);
    return f();
  }

  F f;
  Where where;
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

/// The function that really receives the index. That is `F`, unless `F` is a thin adapter such as
/// the result of `cuda::proclaim_return_type`.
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

/// Returns a value of the first candidate type that some overload of `F` takes without narrowing,
/// which the braces around `i` forbid. A generic parameter cannot be deduced from braces, so it
/// matches no candidate and gets 64 bits.
template <class F, class... Team, std::int64_t... before, std::int64_t... after, class I,
          class... Narrower>
__host__ __device__ auto widest_taken(Indices<before...> left, Indices<after...> right,
                                      Types<I, Narrower...> /*candidates*/) {
  if constexpr (requires(F& f, I i, Team&... team) { f(team..., before..., {i}, after...); }) {
    return I{};
  } else if constexpr (sizeof...(Narrower) == 0) {
    return std::int64_t{};
  } else {
    return widest_taken<F, Team...>(left, right, Types<Narrower...>{});
  }
}

using IndexCandidates = Types<std::int64_t, std::uint64_t, std::uint32_t, std::int32_t,
                              std::uint16_t, std::int16_t, std::uint8_t, std::int8_t>;

/// The base of a body that passes its indices on to another. Its alias template `Index` has the
/// parameters of `IndexOf`, and gives the types that the other body takes.
struct PassesIndicesOn {};

template <class F, int position, int rank>
__host__ __device__ auto index_type() {
  if constexpr (std::is_base_of_v<PassesIndicesOn, F>) {
    return typename F::template Index<position, rank>{};
  } else if constexpr (OneSignature<F>) {
    constexpr bool fits = []<class... P>(Types<P...>) {
      return sizeof...(P) >= rank;
    }(ParametersOf<F>{});
    static_assert(fits,
                  "a body takes one index for each axis of its count, and that of a SegmentedSum "
                  "or a NestedFor takes a second for the item in its row");
    using Index = typename std::conditional_t<fits, ParametersOf<F>,
                                              Types<int>>::template At<fits ? position : 0>;
    static_assert(std::integral<Index>, "a body's index must be an integer");
    return std::conditional_t<std::integral<Index>, Index, int>{};
  } else {
    return widest_taken<typename Callee<F>::Type>(
        std::make_integer_sequence<std::int64_t, position>{},
        std::make_integer_sequence<std::int64_t, rank - position - 1>{}, IndexCandidates{});
  }
}

/// The type of the index at `position`, for a body that is called with `rank` indices.
template <class F, int position = 0, int rank = 1>
using IndexOf = decltype(index_type<F, position, rank>());

/// The type of the index at `position`, for a body that takes a team before its `rank` indices.
template <class F, class Team, int position, int rank>
using IndexAfter = decltype(widest_taken<F, Team>(
    std::make_integer_sequence<std::int64_t, position>{},
    std::make_integer_sequence<std::int64_t, rank - position - 1>{}, IndexCandidates{}));

/// Describes a count that is negative, or too large for an index type whose limit is `most`.
__host__ __device__ inline Message problem_with_count(std::int64_t n, std::int64_t most) {
  constexpr auto large =
      "the count %lld is too large for the body's index type, whose limit is %lld";
  return {n < 0 ? "the count %lld is negative" : large, n, most};
}

/// Reports a count that is negative, or too large for an `Index` to hold every index below it.
template <class Index>
__host__ __device__ void report_count(std::int64_t n, const Where& where) {
  report_bad_count(where, problem_with_count(n, largest<Index>));
}

/// The type of a loop counter for such an index. It is unsigned, so that stepping past the end
/// cannot overflow, and has 32 bits where that is enough.
template <class Index>
using CounterFor = std::conditional_t<(largest<Index> <= INT32_MAX), std::uint32_t, std::uint64_t>;

}  // namespace muda_like::detail
