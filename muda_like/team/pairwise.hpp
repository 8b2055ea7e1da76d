// A fold of values that come one at a time, whose rounding errors grow as those of a GPU's tree do.
//
// Short runs are folded from left to right. Their totals are then joined as the digits of a binary
// counter carry, so the invariant is that the stack holds one total for each set bit of the number
// of runs. Values stay in their order, so the operation need not be commutative.
#pragma once
#include <concepts>
#include <cstdint>
#include <new>

namespace muda_like::detail {

template <class T, class Join>
class PairwiseFold {
 public:
  /// `unused` is any value, since a `T` need not have a default one.
  PairwiseFold(const Join& join, const T& unused) : join_{join}, run_{unused}, closed_{unused} {}

  void add(const T& value) {
    run_ = in_run_ == 0 ? value : join_(run_, value);
    ++in_run_;
    if (rounds && in_run_ == run_length) close_run();
  }

  /// Returns the fold of all the values so far, or `unused` if there are none.
  [[nodiscard]] T total() {
    if (!rounds || depth_ == 0) return run_;
    if (is_stale_) {
      closed_ = level(0);
      for (int i = 1; i < depth_; ++i) closed_ = join_(closed_, level(i));
      is_stale_ = false;
    }
    return in_run_ == 0 ? closed_ : join_(closed_, run_);
  }

 private:
  static constexpr bool rounds = !std::integral<T>;
  /// 16-bit floats round from the first additions on.
  static constexpr std::uint64_t run_length = sizeof(T) <= 2 ? 2 : 8;

  void close_run() {
    for (std::uint64_t carries = runs_++; carries % 2 == 1; carries /= 2)
      run_ = join_(level(--depth_), run_);
    new (stack_[depth_++]) T(run_);
    in_run_ = 0;
    is_stale_ = true;
  }

  [[nodiscard]] const T& level(int i) const {
    return *std::launder(reinterpret_cast<const T*>(stack_[i]));
  }

  const Join& join_;
  T run_, closed_;
  std::uint64_t in_run_ = 0, runs_ = 0;
  int depth_ = 0;
  bool is_stale_ = false;
  alignas(T) unsigned char stack_[64][sizeof(T)];
};

}  // namespace muda_like::detail
