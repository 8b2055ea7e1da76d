// How much memory a graph keeps, and which of its steps share it.
#include <optional>
#include <random>

#include "tests/support/host.cuh"

namespace {

constexpr int megabyte = 1 << 20;

std::size_t device_bytes() {
  std::size_t bytes = 0;
  for (const auto& entry : state().live) bytes += entry.second.bytes;
  return bytes;
}

/// A step that uses `count` temporaries at once.
AnyStep with_temporaries(int bytes, int count = 1) {
  return [=](StreamView s) {
    std::vector<DeviceBuffer<char>> live;
    live.reserve(count);
    for (int i = 0; i < count; ++i) live.push_back(DeviceBuffer<char>::temporary(bytes, s));
    Once{Pause{0}}(s);
  };
}

/// Returns the megabytes that a graph of the steps `step(1)` to `step(30)` keeps.
double megabytes_kept(const std::function<AnyStep(int)>& step) {
  std::vector<AnyStep> steps;
  for (int k = 1; k <= 30; ++k) steps.push_back(step(k));
  const std::size_t before = device_bytes();
  const Graph graph{Sequence{steps}};
  return static_cast<double>(device_bytes() - before) / megabyte;
}

}  // namespace

TEST_CASE("a graph keeps a small multiple of the memory that is live at once") {
  const Balanced balanced;
  const AnyStep two = with_temporaries(2 * megabyte);
  CHECK(megabytes_kept([&](int) { return If{Below{}, two, two}; }) < 2.1);
  CHECK(megabytes_kept([&](int) { return While{Below{}, two, If{Below{}, two}}; }) < 2.1);
  CHECK(megabytes_kept([&](int) {
          return Sequence{two, Repeat{600, Once{Pause{0}}}, Repeat{600, Once{Pause{0}}}};
        }) < 2.1);
  CHECK(megabytes_kept([](int k) { return with_temporaries(2 * megabyte + 300 * k); }) < 6.1);
  CHECK(megabytes_kept([](int k) { return with_temporaries(k * megabyte / 2); }) < 4 * 15);
  CHECK(megabytes_kept([](int k) { return with_temporaries(600'000 / k, k); }) < 1.8);
  CHECK(megabytes_kept([](int k) { return with_temporaries(600'000 / (31 - k), 31 - k); }) < 2.4);
}

TEST_CASE("temporaries that are live together never overlap") {
  const Balanced balanced;
  std::mt19937 random{5};  // NOLINT(bugprone-random-generator-seed)
  const Graph graph{[&](StreamView s) {
    std::optional<DeviceBuffer<char>> live[8];
    for (int round = 0; round < 1000; ++round) {
      auto made = DeviceBuffer<char>::temporary(1 + random() % 3000, s);
      REQUIRE(reinterpret_cast<std::uintptr_t>(made.data()) % 256 == 0);
      std::fill_n(made.data(), made.size(), 0);
      for (auto& other : live)
        REQUIRE_FALSE((other && detail::overlap(made.view(), other->view())));
      live[random() % 8] = std::move(made);
      Once{Pause{0}}(s);
    }
  }};
}

TEST_CASE("memory that is dropped in a loop is not reused in that loop") {
  const Balanced balanced;
  const Graph graph{[](StreamView s) {
    std::optional<DeviceBuffer<char>> outside = DeviceBuffer<char>::temporary(100, s);
    const char* const address = outside->data();
    While{Below{}, [&](StreamView body) {
            outside.reset();
            const auto inside = DeviceBuffer<char>::temporary(100, body);
            CHECK(inside.data() != address);
          }}(s);
  }};
}

TEST_CASE("a temporary keeps its memory when it outlives its graph") {
  const Balanced balanced;
  std::optional<DeviceBuffer<char>> escaped;
  static_cast<void>(Graph{[&](StreamView s) { escaped = DeviceBuffer<char>::temporary(9, s); }});
  CHECK((escaped && state().live.contains(escaped->data())));
}

TEST_CASE("temporaries are dropped in linear time in any order") {
  const Stream stream;
  const auto seconds = [&](bool oldest_first) {
    std::vector<DeviceBuffer<char>> all;
    all.reserve(40'000);
    for (int i = 0; i < 40'000; ++i) all.push_back(DeviceBuffer<char>::temporary(0, stream));
    const std::clock_t start = std::clock();
    while (!oldest_first && !all.empty()) all.pop_back();
    all.clear();
    return static_cast<double>(std::clock() - start) / CLOCKS_PER_SEC;
  };
  CHECK(seconds(true) < 5 * seconds(false) + 0.5);
}

TEST_CASE("only graphs that share the memory of a capture take turns") {
  const Balanced balanced;
  const Stream stream;
  const auto capture = [&](const AnyStep& step) {
    stream.begin_capture();
    step(stream);
    return Graph{stream.end_capture()};
  };
  const auto waits_of = [&](const Graph& graph) {
    const int before = state().calls["cudaStreamWaitEvent"];
    graph(stream);
    return state().calls["cudaStreamWaitEvent"] - before;
  };
  const Graph plain = capture(Once{Pause{0}});
  const Graph inner = capture(with_temporaries(100));
  const Graph middle = capture(std::cref(inner));
  CHECK(waits_of(Graph{plain, with_temporaries(100)}) == 0);
  CHECK(waits_of(inner) == 1);
  CHECK(waits_of(Graph{inner, If{Below{}, inner, inner}, inner}) == 1);
  CHECK(waits_of(Graph{plain, middle}) == 2);
}
