#pragma once
#include "muda_like/runtime/fault.cuh"

namespace muda_like::detail {

/// Returns the message of a user's assertion.
template <class... Number>
__host__ __device__ Message user_message(const char* subject, const char* format,
                                         Number... values) {
  constexpr bool are_numbers = ((std::is_arithmetic_v<Number> || std::is_enum_v<Number>) && ...);
  static_assert(sizeof...(Number) <= 4 && are_numbers,
                "MUDA_LIKE_ASSERT_MSG takes a format and up to four integers, floats or doubles");
  Message message{format, 0, 0, 0, {subject}, 0, {true}};
  if constexpr (sizeof...(Number) <= 4 && are_numbers) {
    long long* const places[] = {&message.a, &message.b, &message.c, &message.d};
    int next = 0;
    [[maybe_unused]] const auto add = [&]<class N>(N value) {
      NumberKind& kind = message.kinds.of[next];
      if constexpr (std::is_floating_point_v<N>) {
        const auto wide = static_cast<double>(value);
        memcpy(places[next++], &wide, sizeof wide);
        kind = NumberKind::float64;
      } else {
        *places[next++] = static_cast<long long>(value);
        kind = sizeof(N) <= 4          ? NumberKind::int32
               : std::is_unsigned_v<N> ? NumberKind::uint64
                                       : NumberKind::int64;
      }
    };
    (add(values), ...);
  }
  return message;
}

/// Returns the condition of a plain assertion. A format and values after it would otherwise make a
/// comma expression, whose value is the last of them.
#pragma nv_exec_check_disable
template <class Condition, class... Number>
__host__
__device__ constexpr bool asserted(const Condition& condition, const char* /*format*/ = nullptr,
                                   const Number&... /*values*/) {
  return static_cast<bool>(condition);
}

}  // namespace muda_like::detail

/// Checks a condition in every build, on either side. In a kernel a false condition traps, and the
/// next `synchronize` throws a fatal `Error` that quotes it. On the host it throws at once.
#define MUDA_LIKE_ASSERT(...)                   \
  (::muda_like::detail::asserted(__VA_ARGS__)   \
       ? void()                                 \
       : ::muda_like::detail::trap_or_throw({}, \
                                            {" is false", 0, 0, 0, {"assertion " #__VA_ARGS__}}))

/// Checks a condition as `MUDA_LIKE_ASSERT` does, and takes after it a `printf` format and up to
/// four numbers for the `Error`. They are evaluated only if the condition is false.
#define MUDA_LIKE_ASSERT_MSG(condition, ...)                                                      \
  ((condition) ? void()                                                                           \
               : ::muda_like::detail::trap_or_throw(                                              \
                     {}, ::muda_like::detail::user_message("assertion " #condition " is false: ", \
                                                           __VA_ARGS__)))
