// How the arguments of a `Kernel` become the kernel's parameters. Wrong types stop the build with
// one message. An integer that does not fit a narrower parameter is refused when the launch is
// made.
#pragma once
#include <tuple>

#include "muda_like/launch/launch.cuh"

namespace muda_like::detail {

/// A list of types.
template <class... T>
struct Types {
  template <std::size_t position>
  using At = std::tuple_element_t<position, std::tuple<T...>>;
};

template <class R, class C, class... P>
__host__ __device__ Types<std::remove_cvref_t<P>...> parameters_of(R (C::*)(P...) const);
template <class R, class C, class... P>
__host__ __device__ Types<std::remove_cvref_t<P>...> parameters_of(R (C::*)(P...));

/// A functor with exactly one `operator()`, whose parameter types can therefore be inspected. For a
/// device lambda that is possible only in device code.
template <class F>
concept OneSignature = requires { parameters_of(&F::operator()); };

template <class F>
using ParametersOf = decltype(parameters_of(&F::operator()));

/// Returns true if the arguments suit the parameters. Otherwise it stops the build with one
/// message, for the first thing that is wrong.
template <class... P, class... A>
__host__ __device__ constexpr bool arguments_fit(Types<P...> /*parameters*/,
                                                 Types<A...> /*arguments*/) {
  if constexpr (sizeof...(P) != sizeof...(A)) {
    static_assert(sizeof...(P) == sizeof...(A), "the kernel takes a different number of arguments");
  } else if constexpr ((Owner<P> || ...)) {
    static_assert(!(Owner<P> || ...),
                  "an owner cannot be passed by value to a kernel: take a View");
  } else if constexpr ((truncates<P, A> || ...)) {
    static_assert(!(truncates<P, A> || ...), "floating point is passed to an integer parameter");
  } else if constexpr (!(std::is_convertible_v<A, P> && ...)) {
    static_assert((std::is_convertible_v<A, P> && ...),
                  "an argument does not convert to the kernel's parameter type");
  } else {
    return true;
  }
  return false;
}

/// Returns false, and sets `why`, for an integer that would wrap on its way into a narrower
/// parameter.
template <class P, class A>
__host__ __device__ bool value_fits([[maybe_unused]] const A& argument,
                                    [[maybe_unused]] Message& why) {
  if constexpr (std::integral<P> && std::integral<A> && !std::same_as<P, bool> &&
                sizeof(P) < sizeof(A)) {
    if (static_cast<A>(static_cast<P>(argument)) != argument) [[unlikely]] {
      why = {"the argument %lld does not fit its parameter, whose limit is %lld",
             static_cast<long long>(argument), largest<P>};
      return false;
    }
  }
  return true;
}

/// The kernel that runs a lambda or functor. It checks the arguments itself, because the host
/// cannot see a device lambda's parameter types.
template <class F, class... A>
__global__ void MUDA_LIKE_DETAIL_LAUNCH_BOUNDS(MUDA_LIKE_DETAIL_ANY_BLOCK)
    call(Where where, F f, A... arguments) {
#ifdef __CUDA_ARCH__
  note_step(where);
  if constexpr (!OneSignature<F>) {
    f(arguments...);
  } else if constexpr (arguments_fit(ParametersOf<F>{}, Types<A...>{})) {
    [&]<class... P>(Types<P...>) {
      if (Message why{}; (detail::value_fits<P>(arguments, why) && ...)) {
        f(arguments...);
      } else if (is_first_thread()) {
        report_bad_count(where, why);
      }
    }(ParametersOf<F>{});
  }
#endif
}

/// Launches a `__global__` function, and returns the stream for the next link of a chain.
#pragma nv_exec_check_disable
template <class... P, class... A>
MUDA_LIKE_DETAIL_LOCAL __host__
__device__ StreamView convert_and_launch(const Config& config, void (*kernel)(P...),
                                         A&&... arguments) {
  if constexpr (arguments_fit(Types<P...>{}, Types<A...>{})) {
    Message why{};
    if ((detail::value_fits<P>(arguments, why) && ...)) {
      return detail::launch(config, kernel, static_cast<P>(static_cast<A&&>(arguments))...);
    }
    refuse_launch(config.where, why);
  }
  return StreamAccess::after(config.stream);
}

/// Launches a lambda or functor, and returns the stream for the next link of a chain.
#pragma nv_exec_check_disable
template <class F, class... A>
  requires std::is_class_v<F>
__host__
__device__ StreamView convert_and_launch(const Config& config, const F& f, A&&... arguments) {
  return detail::launch(config, call<F, ViewOf<A>...>, config.where.of_step("Kernel"), f,
                        detail::view_of(static_cast<A&&>(arguments))...);
}

}  // namespace muda_like::detail
