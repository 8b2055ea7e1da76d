#pragma once
#include <type_traits>

#include "muda_like/runtime/warnings.cuh"

namespace muda_like::detail {

template <class F>
inline constexpr bool is_extended_lambda =
#ifdef __NVCC__
    __nv_is_extended_device_lambda_closure_type(F) ||
    __nv_is_extended_host_device_lambda_closure_type(F);
#else
    false;
#endif

/// True for an extended lambda, and for an adapter that has one as a template argument. To the host
/// compiler the lambda itself is a template.
template <class F>
inline constexpr bool holds_lambda = is_extended_lambda<F>;
template <template <class...> class Adapter, class... F>
inline constexpr bool holds_lambda<Adapter<F...>> =
    is_extended_lambda<Adapter<F...>> || (holds_lambda<F> || ...);

/// A `Statement` whose lines cannot be trusted.
struct ShiftedStatement : Statement {
  __host__ __device__ ShiftedStatement(Where site = {}) : Statement{site, false} {}
};

/// The type of a defaulted last parameter for a function that takes a body. A function's own call
/// site is right, and if the body is a lambda this gives that line to the rest of the statement.
template <class F>
using StatementIfLambda = std::conditional_t<holds_lambda<F>, Statement, std::false_type>;

/// A constructor's parameter for a lambda. One that is written in place shifts the lines of its
/// statement (see error/where.hpp), and one that has a name does not.
template <class F>
struct LambdaArgument {
#pragma nv_exec_check_disable
  __host__ __device__ LambdaArgument(const F& named) : f{named} {}
#pragma nv_exec_check_disable
  __host__ __device__ LambdaArgument(F&& in_place, const ShiftedStatement& /*mark*/ = {})
      : f{in_place} {}

  const F& f;
};

/// The type of a constructor's parameter for a body. `body_of` gives the body back.
template <class F>
using BodyArgument = std::conditional_t<holds_lambda<F>, LambdaArgument<F>, F>;

template <class F>
__host__ __device__ const F& body_of(const F& body) {
  static_assert(std::is_copy_constructible_v<F>,
                "a body is copied to the GPU, so it must hold views and not owners");
  warn_if_virtual<F>();
  return body;  // NOLINT(bugprone-return-const-ref-from-parameter): the caller copies it at once.
}
template <class F>
__host__ __device__ const F& body_of(const LambdaArgument<F>& body) {
  return body.f;
}

}  // namespace muda_like::detail
