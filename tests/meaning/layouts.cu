// Fill and Copy honour the origin and the strides of a view, in any order of the axes.
#include <random>

#include "tests/support/sides.cuh"

namespace {

/// A box of three axes somewhere in an array, with its axes in a random order and random gaps.
struct Layout {
  Layout(Extent<3> shape, std::mt19937& random)
      : extent{shape}, first{static_cast<int>(random() % 5)} {
    int order[] = {0, 1, 2};
    if (random() % 2 == 0) std::ranges::shuffle(order, random);
    std::int64_t stride = random() % 4 == 0 ? 3 : 1;
    for (const int axis : order) {
      strides[axis] = stride;
      stride = stride * extent[axis] + (random() % 2 == 0 ? 0 : static_cast<int>(random() % 9));
    }
    room = first + stride + 3;
  }

  template <class T>
  StridedView<T, 3> in(T* array) const {
    return StridedView<T, 3>{array + first, extent, strides}.with_origin(-first, 7, 0);
  }
  [[nodiscard]] std::int64_t offset(std::int64_t i) const {
    return first + i % extent[0] * strides[0] + i / extent[0] % extent[1] * strides[1] +
           i / extent[0] / extent[1] * strides[2];
  }

  Extent<3> extent;
  std::int64_t first, room;
  std::int64_t strides[3]{};
};

}  // namespace

TEST_CASE_TEMPLATE("Fill and Copy follow random layouts", T, unsigned char, float, std::int64_t) {
  std::mt19937 random{sizeof(T)};
  constexpr int lengths[] = {1, 1, 2, 3, 16, 33, 70, 600};
  const auto length = [&](unsigned choices) { return lengths[random() % choices]; };
  for (int round = 0; round < scaled(120, 8); ++round) {
    CAPTURE(round);
    const Extent extent{length(8), length(7), length(5)};
    const Layout source{extent, random};
    const Layout target{extent, random};
    std::vector<T> from(source.room);
    std::ranges::generate(from, [&] { return static_cast<T>(1 + random() % 100); });
    std::vector<T> copied(target.room);
    std::vector<T> filled(target.room);
    for (std::int64_t i = 0; i < extent.size(); ++i) {
      copied[target.offset(i)] = from[source.offset(i)];
      filled[target.offset(i)] = 111;
    }
    Side side;
    const auto to = side.array<T>(target.room, "to");
    const Copy copy{source.in(side.make(from).data()), target.in(to.data())};
    const auto gives = [&](const std::vector<T>& expected) {
      return [&](auto go) {
        run(Fill{to, 0});
        go();
        REQUIRE((read(to) == expected));
      };
    };
    for_each_engine(Fill{target.in(to.data()), 111}, gives(filled));
    for_each_engine(copy, gives(copied));
    // Neither a While nor a Fuse can copy pageable memory.
    const Copy upload{source.in(from.data()), target.in(to.data())};
    gives(copied)([&] { run(upload); });
    if constexpr (!is_on_host) gives(copied)([&] { run(Graph{upload}); });
    std::vector<T> pageable(target.room);
    run(Copy{target.in(to.data()), target.in(pageable.data())});
    REQUIRE((pageable == copied));
  }
}
