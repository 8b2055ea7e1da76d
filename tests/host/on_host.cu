// What is particular to `on_host`. The folder meaning/ tests what each step does there.
#include "tests/support/sides.cuh"

namespace {

/// A user's step with a part of its own, which holds one of the library's.
struct FillThenCount {
  [[nodiscard]] std::int64_t width() const { return x.size(); }
  __host__ __device__ void run(auto& team) const {
    fill.run(team);
    team.for_each(x.size(), [&](int i) { x(i) += i + team.rank() + team.size(); });
  }
  [[nodiscard]] FillThenCount fused() const { return *this; }
  void operator()(StreamView stream) const { Fuse{*this}(stream); }

  View<int> x;
  decltype(Fill{x, 0}.fused()) fill = Fill{x, 10}.fused();
};

struct CountsCalls {
  __host__ __device__ void operator()(int i) { x(i) = ++calls; }
  View<int> x;
  int calls = 0;
};

struct OnlyForKernels {
  __device__ void operator()() const {}
};

/// nvcc checks no calls in a template such as this.
template <class F>
void run_unchecked() {
  on_host(Once{F{}}.named("mine"));
}

}  // namespace

#ifdef __NVCC__
TEST_CASE("a __device__ body that nvcc lets through is explained") {
  if (std::getenv("MUDA_LIKE_IS_CHILD") != nullptr) return run_unchecked<OnlyForKernels>();
  std::string output;
  ran_in_own_process(&output, 1);
  CHECK(output.find("if the host calls a __device__ function") != std::string::npos);
  CHECK(output.find("Once \"mine\"") != std::string::npos);
}
#endif

TEST_CASE("on_host runs a user's part and copies a mutable body") {
  Side side;
  const auto x = side.array<int>(3, "x");
  on_host(Fuse{FillThenCount{x}});
  CHECK(read(x) == std::vector{11, 12, 13});
  on_host(ParallelFor{3, CountsCalls{x}});
  CHECK(all_are(read(x), 1));
}

TEST_CASE("a fault on the host is thrown at once and names the step") {
  Side side;
  const auto x = side.array<int>(3, "x");
  const ParallelFor too_far{4, CountsCalls{x}};
  const std::string line = "on_host.cu:" + std::to_string(__LINE__ - 1);
  const Error error = error_of([&] { on_host(too_far.named("far"), Fill{x, 9}); });
  CHECK_MENTIONS(error, line + ": view \"x\": index 3 is outside size 3");
  CHECK_MENTIONS(error, "ParallelFor \"far\"");
  CHECK(all_are(read(x), 1));
  CHECK(!mentions(error_of([&] { x(3) = 0; }), "far"));
  CHECK_THROWS_AS(on_host(HostCall{[] { throw std::range_error{"mine"}; }}), std::range_error);
}

TEST_CASE("on_host refuses the view of a device owner") {
  Side side;
  const auto x = side.array<int>(3, "x");
  const View<int> far{x.data(), Extent{3}, {detail::ViewName::device_bit}};
  const auto one = [] __host__ __device__(int) { return 1; };
  CHECK_ERROR("device memory", on_host(Fill{far, 1}));
  CHECK_ERROR("device memory", on_host(Fill{far.with_origin(1), 1}));
  CHECK_ERROR("device memory", on_host(Copy{far, side.array<int>(3, "y")}));
  CHECK_ERROR("device memory", on_host(Sum{3, one, far.element(0)}));
  CHECK_ERROR("device memory", on_host(ParallelFor{far.element(0), one}));
}
