// Fills numbers into a user's `printf` format.
//
// The format reaches the host as data, long after the compiler could have compared it with its
// values. So each value carries its own kind, and `snprintf` only ever gets one conversion that has
// been made to suit its value. No format can therefore read or write memory.
#pragma once
#include <bit>
#include <cstdint>
#include <cstdio>
#include <string>
#include <string_view>

namespace muda_like::detail {

/// What the 64 bits of a value in a message hold. `none` marks the end of the values.
enum class NumberKind : std::uint8_t { none, int32, int64, uint64, float64 };

/// The kinds of the four values of a user's message.
struct NumberKinds {
  bool is_users = false;  ///< If it is false, the pattern is the library's and has only `%lld`.
  NumberKind of[4]{};
};

/// Formats one value. `options` has the flags, the width and the precision, after a percent sign.
inline std::string format_number(const std::string& options, char conversion, NumberKind kind,
                                 long long bits) {
  const auto print = [&](const std::string& ending, auto value) {
    char text[512];
    std::snprintf(text, sizeof text, (options + ending).c_str(), value);
    return std::string{text};
  };
  const auto is_among = [&](std::string_view all) { return all.find(conversion) != all.npos; };
  const auto as_unsigned = static_cast<unsigned long long>(bits);
  if (kind == NumberKind::float64)
    return print({is_among("aAeEfFG") ? conversion : 'g'}, std::bit_cast<double>(bits));
  if (is_among("aAeEfFgG")) {
    return print({conversion}, kind == NumberKind::uint64 ? static_cast<double>(as_unsigned)
                                                          : static_cast<double>(bits));
  }
  if (conversion == 'c') return print("c", static_cast<int>(bits));
  if (!is_among("ouxX"))
    return kind == NumberKind::uint64 ? print("llu", as_unsigned) : print("lld", bits);
  return print(std::string{"ll"} + conversion,
               kind == NumberKind::int32 ? static_cast<unsigned>(bits) : as_unsigned);
}

/// Returns `pattern` with its conversions filled in. One that has no value stays as it is, and
/// values that have no conversion are listed at the end.
inline std::string format_for_user(std::string_view pattern, NumberKinds kinds,
                                   const long long (&values)[4]) {
  std::string text;
  int next = 0;
  const auto has_value = [&] { return next < 4 && kinds.of[next] != NumberKind::none; };
  for (std::size_t at = 0; at < pattern.size(); ++at) {
    const std::size_t options = pattern.find_first_not_of("-+ #0123456789.", at + 1);
    const std::size_t conversion = pattern.find_first_not_of("hljztL", options);
    if (pattern.substr(at, 2) == "%%") {
      text += pattern[at++];
    } else if (pattern[at] != '%' || conversion == pattern.npos || !has_value()) {
      text += pattern[at];
    } else {
      text += format_number(std::string{pattern.substr(at, options - at)}, pattern[conversion],
                            kinds.of[next], values[next]);
      ++next;
      at = conversion;
    }
  }
  for (; has_value(); ++next) text += ' ' + format_number("%", 'd', kinds.of[next], values[next]);
  return text;
}

}  // namespace muda_like::detail
