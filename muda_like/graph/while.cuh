#pragma once
#include "muda_like/graph/conditional.cuh"
#include "muda_like/steps/reduce.cuh"

namespace muda_like {
namespace detail {

template <class... A>
void as_fold(const Folding<A...>& step);

template <class S>
concept IsFold = requires(const S& step) { as_fold(step); };

/// A loop's body. It ends with the test, which shares a kernel with a sum or a `Once` just before
/// it, or with both in that order.
template <class Test, class Body>
struct LoopBody {
  void operator()(StreamView stream) const {
    steps.apply([this, stream](auto&... each) { run(stream, each...); });
  }

  void run(StreamView stream) const { Once{decide, where}(stream); }

  template <class F>
  void run(StreamView stream, Once<F>& last) const {
    detail::launch(last.config(1, 1, stream), once<SetCondition<Test, F>>, joined(last));
  }

  template <IsFold Fold>
  void run(StreamView stream, Fold& fold) const {
    fold.launch_with(decide, stream);
  }

  template <IsFold Fold, class F>
  void run(StreamView stream, Fold& fold, Once<F>& last) const {
    fold.launch_with(joined(last), stream);
  }

  template <class First, class... Rest>
  void run(StreamView stream, First& first, Rest&... rest) const {
    first(StreamView{stream});
    run(stream, rest...);
  }

  template <class F>
  [[nodiscard]] SetCondition<Test, F> joined(const Once<F>& last) const {
    return {decide.handle, decide.test, last.f_};
  }

  SetCondition<Test> decide;
  const Body& steps;
  Where where;
};

/// Adds a loop to what `stream` is capturing.
template <class Test, class Body>
void add_loop(StreamView stream, const char* label, const Test& test, const Body& steps,
              Where where) {
  Conditional loop{stream, where};
  const LoopBody<Test, Body> pass{{loop.handle(), test, {}}, steps, where};
  pass.run(stream);
  loop.add(cudaGraphCondTypeWhile, 1);
  loop.fill(0, label, pass);
}

}  // namespace detail

/// Runs `steps` for as long as the device lambda `test` returns true, with no host round trip.
/// `test` comes before each pass and has no side effects. It, and a `Once` that ends the pass, must
/// not read what the pass writes through `__ldg` or `const __restrict__`. Throws for what CUDA
/// forbids in a loop body: allocations, host calls, pageable copies and device-side launches.
/// Outside a `Graph` it records on every run.
template <detail::Body Test, class... S>
  requires(Step<S> && ...)
class [[nodiscard]] While {
 public:
  [[nodiscard]] explicit While(Test test, detail::StepArgument<S>... steps,
                               detail::Where where = {})
      : test_{test}, steps_{{std::move(steps.step)}...}, where_{where} {}

  void operator()(StreamView stream) const {
    const auto add = [this](StreamView recorded) {
      detail::add_loop(recorded, "While", test_, steps_, where_);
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
While(Test, First&&, S&&...) -> While<Test, detail::Stored<First>, detail::Stored<S>...>;

}  // namespace muda_like
