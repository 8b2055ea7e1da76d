// A user's own steps, and types derived from the library's, under each engine.
#include "muda_like/fuse.cuh"
#include "tests/support/gpu.cuh"

namespace {

/// Reads far from where it writes, so that a missing barrier changes the result.
struct AddReversed {
  __device__ void operator()(int i) const { to(i) += from(from.size() - 1 - i); }
  View<int> from, to;
};

struct Derived : decltype(ParallelFor{0, AddReversed{}}) {
  Derived(View<int> from, View<int> to) : ParallelFor{from.size(), AddReversed{from, to}} {}
};

struct Forwarding {
  [[nodiscard]] auto steps() const { return Sequence{Fill{x, 1}, Derived{x, y}}; }
  void operator()(StreamView stream) const { steps()(stream); }
  [[nodiscard]] auto fused() const { return steps().fused(); }
  View<int> x, y;
};

/// A part written by hand. Each statement reads what another thread wrote in the one before.
struct ByHand {
  [[nodiscard]] std::int64_t width() const { return x.size(); }
  __device__ void run(auto& team) const {
    const auto last = x.size() - 1;
    for (int i = team.rank(); i <= last; i += team.size()) y(i) = x(last - i) + 1;
    team.sync();
    team.for_each(x.size(), [&](int i) { x(i) = y(last - i) + 1; });
    team.once([&] { y(0) = x(last) + 1; });
    team.for_each(x.size(), [&](int i) { x(i) = y(0); });
    nested.run(team);
    if (team.rank() == team.size() - 1) x(0) = y(last);
  }

  View<int> x, y;
  decltype(std::declval<Derived>().fused()) nested;
};

struct HandWritten {
  void operator()(StreamView stream) const { Fuse{*this}(stream); }
  [[nodiscard]] ByHand fused() const { return {x, y, Derived{x, y}.fused()}; }
  View<int> x, y;
};

// NOLINTBEGIN(bugprone-derived-method-shadowing-base-method): that is what is tested.
/// Runs its `Once` twice, which shows whether its own `operator()` was called.
struct Twice : Once<Add> {
  explicit Twice(Add add) : Once{add} {}
  void operator()(StreamView stream) const {
    Once::operator()(stream);
    Once::operator()(stream);
  }
};

struct Load {
  __device__ int operator()(int i) const { return values(i); }
  View<int> values;
};

struct SumThenAdd : decltype(Sum{0, Load{}, std::declval<DeviceVar<int>&>()}) {
  void operator()(StreamView stream) const {
    Sum::operator()(stream);
    add(stream);
  }
  Once<Add> add;
};
// NOLINTEND(bugprone-derived-method-shadowing-base-method)

void check_engines(StreamView stream, const auto& step, const auto& check) {
  on(stream).then(step);
  check();
  on(stream).then(Graph{step});
  check();
  on(stream).then(Fuse{step});
  check();
}

}  // namespace

TEST_CASE("a user's step and a derived one run under each engine") {
  const Stream stream;
  for (const int n : sizes({100, 5000, 500'000})) {
    DeviceBuffer<int> x(n);
    DeviceBuffer<int> y(n);
    check_engines(stream,
                  Sequence{Fill{y, 0}, Repeat{3, Forwarding{x, y}, Derived{y, x}, Derived{x, y}}},
                  [&] { CHECK(all_are(y.to_host(stream), 21)); });
  }
}

TEST_CASE("a loop calls the operator of a derived step that ends its pass" *
          doctest::test_suite("loops")) {
  const Stream stream;
  DeviceVar<int> passes;
  DeviceVar<int> sum;
  on(stream).then(While{Below{passes.view(), 5}, Twice{Add{passes.view()}}});
  CHECK(passes.get(stream) == 6);
  // The Once after it bounds the loop, whether or not the derived step adds its share.
  const SumThenAdd last{Sum{0, Load{}, sum}, Once{Add{passes.view(), 10}}};
  on(stream).then(While{Below{passes.view(), 7}, last, Once{Add{passes.view()}}});
  CHECK(passes.get(stream) == 17);
}

TEST_CASE("a part written by hand sees earlier writes and is seen by later steps") {
  const Stream stream;
  for (const int n : sizes({100, 5000, 500'000})) {
    DeviceBuffer<int> x(n);
    DeviceBuffer<int> y(n);
    DeviceVar<int> sum;
    const Sequence steps{Fill{x, 1}, HandWritten{x, y}, Sum{n, Load{x}, sum}};
    check_engines(stream, steps, [&] { CHECK(sum.get(stream) == 4 * n + 2); });
  }
}
