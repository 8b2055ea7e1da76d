#pragma once
#include "muda_like/graph/conditional.cuh"

namespace muda_like {
namespace detail {

/// Records loops. A pass ends with the test, which shares a kernel with a `Once` just before it.
struct Loops {
  template <class Test, class... S>
  static void add(StreamView stream, const char* label, const Test& test, Where where,
                  S&... steps) {
    Conditional loop{stream, where};
    const Decide<Test> decide{loop.handle(), test, {}};
    Once{decide, where}(stream);
    loop.add(cudaGraphCondTypeWhile, 1);
    loop.fill(0, label, [&](StreamView body) { pass(body, decide, where, steps...); });
  }

 private:
  template <class Test>
  static void pass(StreamView stream, const Decide<Test>& decide, Where where) {
    Once{decide, where}(stream);
  }

  template <class Test, class F>
  static void pass(StreamView stream, const Decide<Test>& decide, Where /*where*/, Once<F>& last) {
    using Both = Decide<Test, F>;
    launch(last.config(1, 1, stream), once<Both>, Both{decide.handle, decide.test, last.f_});
  }

  template <class Test, class First, class... Rest>
  static void pass(StreamView stream, const Decide<Test>& decide, Where where, First& first,
                   Rest&... rest) {
    first(StreamView{stream});
    pass(stream, decide, where, rest...);
  }
};

}  // namespace detail

/// Runs `steps` for as long as the device lambda `test` returns true, with no host round trip.
/// `test` comes before each pass and has no side effects. Throws for what CUDA forbids in a loop
/// body: allocations, host calls, pageable copies and device-side launches. Outside a `Graph` it
/// records on every run.
template <detail::Body Test, class... S>
  requires(Step<S> && ...)
class [[nodiscard]] While {
 public:
  [[nodiscard]] explicit While(detail::Given<Test> test, detail::Given<S>... steps,
                               detail::Where where = {})
      : test_{test}, steps_{{std::move(steps)}...}, where_{where} {}

  void operator()(StreamView stream) const {
    const auto add = [this](StreamView recorded) {
      steps_.apply(
          [&](auto&... steps) { detail::Loops::add(recorded, "While", test_, where_, steps...); });
    };
    detail::in_a_graph(stream, "While", add, where_);
  }

 private:
  friend struct detail::Fused<While>;

  Test test_;
  detail::Steps<S...> steps_;
  detail::Where where_;
};

template <detail::Body Test, Step First, Step... S>
While(Test, First&&, S&&...) -> While<Test, detail::Held<First>, detail::Held<S>...>;

}  // namespace muda_like
