#pragma once
#include "muda_like/graph/while.cuh"
#include "muda_like/memory/scratch.hpp"

namespace muda_like {
namespace detail {

struct SetCounter {
  __device__ void operator()() const { *left = passes; }

  std::int64_t* left;
  std::int64_t passes;
};

struct CountDown {
  __device__ bool operator()() const { return (*left)-- > 0; }

  std::int64_t* left;
};

/// Tells the `Repeat`s inside how often they are being unrolled already.
class Unrolling {
 public:
  explicit Unrolling(std::int64_t passes) : before_{Conditional::rules().copies} {
    if (recording != nullptr) recording->rules.copies = lesser(before_ * passes, INT32_MAX);
  }
  Unrolling(const Unrolling&) = delete;
  Unrolling& operator=(const Unrolling&) = delete;
  ~Unrolling() {
    if (recording != nullptr) recording->rules.copies = before_;
  }

 private:
  std::int64_t before_;
};

}  // namespace detail

/// Runs `steps` `n` times. In a graph a large `n` becomes a loop on the GPU, so the steps' host code
/// must not count on how often it runs. Steps that CUDA forbids in a loop are unrolled instead, up
/// to 65,536 times. A negative `n` throws.
template <class... S>
  requires(Step<S> && ...)
class [[nodiscard]] Repeat {
 public:
  template <std::integral N>
  [[nodiscard]] explicit Repeat(N n, detail::Given<S>... steps, detail::Where where = {})
      : n_{static_cast<std::int64_t>(n)}, steps_{{std::move(steps)}...}, where_{where} {
    if (n_ < 0) detail::raise(where, detail::format("the count %lld is negative", n_));
  }

  void operator()(StreamView stream) const {
    const detail::Enqueuing on{stream, "Repeat", where_};
    if (!stream.is_capturing(where_)) {
      for (std::int64_t pass = 0; pass < n_; ++pass) steps_.run(stream);
      return;
    }
    const std::int64_t copies = detail::Conditional::rules().copies;
    if (n_ <= 1 || n_ <= most_copies / copies) return unroll(stream, n_);
    if (const char* what = obstacle()) {
      if (n_ <= most_forced_copies / copies) return unroll(stream, n_);
      detail::raise(where_, std::string{what} +
                                detail::format(" keeps this Repeat from looping, and %lld passes are "
                                               "over the limit of %lld for unrolling it",
                                               n_, most_forced_copies / copies));
    }
    // Each trip round a graph's loop costs a few launches, so one trip makes several passes.
    const std::int64_t per_trip = detail::clamp(most_per_trip / copies, 1, n_);
    const detail::Scratch counter{sizeof(std::int64_t), stream, where_};
    auto* const left = counter.get<std::int64_t>();
    const auto trip = [&](StreamView body) { unroll(body, per_trip); };
    unroll(stream, n_ % per_trip);
    Once{detail::SetCounter{left, n_ / per_trip}, where_}(stream);
    detail::Loops::add(stream, "Repeat", detail::CountDown{left}, where_, trip);
  }

 private:
  friend struct detail::Fused<Repeat>;

  static constexpr std::int64_t most_copies = 64;
  static constexpr std::int64_t most_per_trip = 16;
  static constexpr std::int64_t most_forced_copies = 65536;

  void unroll(StreamView stream, std::int64_t passes) const {
    const detail::Unrolling unrolling{passes};
    for (std::int64_t pass = 0; pass < passes; ++pass) steps_.run(stream);
  }

  [[nodiscard]] const char* obstacle() const {
    const auto rules = detail::Conditional::rules();
    if (rules.for_device) return "a graph for the device";
    const Stream recorder = Stream::non_blocking({0}, where_);
    const auto pass = [this](StreamView stream) { steps_.run(stream); };
    return detail::Conditional::obstacle(*detail::record(recorder, rules, pass, where_), where_);
  }

  std::int64_t n_;
  detail::Steps<S...> steps_;
  detail::Where where_;
};

template <std::integral N, Step... S>
Repeat(N, S&&...) -> Repeat<detail::Held<S>...>;

}  // namespace muda_like
