#include <array>

#include "tests/support/engines.cuh"

namespace {

/// Fills runs that start and end at every alignment, and checks the elements around them too.
template <class Word, std::size_t words>
void check_fill() {
  using Element = std::array<Word, words>;
  const Stream stream;
  Element value{};
  std::iota(value.begin(), value.end(), Word{1});
  for (const int n : sizes({0, 1, 2, 37, static_cast<int>(9'000'000 / sizeof value)})) {
    for (const int first : {0, 1, 3, 13}) {
      DeviceBuffer<Element> buffer(first + n + 17);
      std::vector<Element> expected(static_cast<std::size_t>(buffer.size()));
      std::fill_n(expected.begin() + first, n, value);
      const Fill fill{buffer.view().subview(first, n), value};
      on(stream).then(first == 3 ? AnyStep{Fuse{fill}} : AnyStep{fill});
      CHECK((buffer.to_host(stream) == expected));
    }
  }
}

}  // namespace

TEST_CASE("Fill sets exactly its elements at any width and alignment") {
  check_fill<char, 1>();
  check_fill<char, 71>();
  check_fill<short, 3>();
  check_fill<double, 9>();
}

TEST_CASE("Fill and Copy work on the edges of one array") {
  using Pair = std::array<int, 2>;
  const Stream stream;
  DeviceBuffer<Pair> cells(4 * 3);
  const auto u = cells.view(Extent{4, 3}).with_origin(-1, 0);
  const Pair none{};
  const Pair some{1, 2};
  DeviceBuffer<Pair> copy(4 * 3);
  const Sequence steps{Fill{cells, none}, Fill{copy, some}, Fill{u.slice({{1, 2}, {1, 3}}), some},
                       Copy{u.slice({{1, 2}, {0, 3}}), u.slice({{-1, 0}, {0, 3}})},
                       Copy{cells, copy}};
  std::vector<Pair> pageable(12);
  CHECK_ERROR("pageable host memory cannot be fused", on(stream).then(Fuse{Copy{cells, pageable}}));
  under_each_engine(steps, [&](const AnyStep& step) {
    on(stream).then(step);
    CHECK((copy.to_host(stream) ==
           std::vector{none, none, none, none, some, none, some, none, some, none, some, none}));
  });
}

TEST_CASE("a strided Copy reaches pageable memory on either side") {
  const Stream stream;
  DeviceBuffer<int> device(12);
  std::vector<int> source(12);
  std::vector<int> packed(4);
  std::vector<int> target(12);
  const Region corner{{1, 3}, {1, 3}};
  const auto part = [&](int* first) { return View{first, Extent{4, 3}}.slice(corner); };
  const Sequence steps{Copy{part(source.data()), part(device.data())},
                       Copy{part(device.data()), packed},
                       Copy{packed, device.view(Extent{4, 3}).slice({{0, 2}, {0, 2}})},
                       Copy{part(device.data()), part(target.data())}};
  const Graph graph{steps};
  for (const int k : {0, 100}) {
    std::iota(source.begin(), source.end(), k);
    on(stream).then(k == 0 ? AnyStep{steps} : AnyStep{std::cref(graph)}).synchronize();
    CHECK(packed == std::vector{k + 5, k + 6, k + 9, k + 10});
    CHECK(target == std::vector{0, 0, 0, 0, 0, k + 10, k + 6, 0, 0, k + 9, k + 10, 0});
  }
}
