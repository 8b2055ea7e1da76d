#pragma once

namespace physics {

/// A team of one CPU thread, with which a CPU driver runs a function that is written for a team.
struct SerialTeam {
  static void for_each(int n, const auto& f) {
    for (int j = 0; j < n; ++j) f(j);
  }
  static auto sum(int n, const auto& term) {
    decltype(term(0)) total{};
    for (int j = 0; j < n; ++j) total = total + term(j);
    return total;
  }
  static void once(const auto& f) { f(); }
};

}  // namespace physics
