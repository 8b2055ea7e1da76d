#include "tests/support/engines.cuh"

namespace {

struct Seed {
  __device__ void operator()() const { list.push(1); }
  AppendView<int> list;
};

/// Node `k` of a tree pushes its children, and only afterwards writes what they read.
struct Grow {
  __device__ void operator()(int i) const {
    const int node = list(i);
    const int first = children == 1 ? node + 1 : 2 * node;
    for (int child = first; child < first + children && child < depths.size(); ++child)
      list.push(child);
    depths(node) += depths(children == 1 ? node - 1 : node / 2) + 1;
  }
  AppendView<int> list;
  View<int> depths;
  int children;
};

}  // namespace

TEST_CASE("Recurse visits each item once and after the call that pushed it") {
  const Stream stream;
  for (const int children : {1, 2}) {
    for (const int nodes : sizes({2, 700, 5000, children == 1 ? 20'000 : 1'500'000})) {
      if (sanitized() && children == 1 && nodes > 700) continue;  // Each level is a barrier.
      AppendList<int> list(nodes - 1);
      DeviceBuffer<int> depths(nodes);
      std::vector<int> expected(nodes);
      for (int k = 1; k < nodes; ++k) expected[k] = expected[children == 1 ? k - 1 : k / 2] + 1;
      const Sequence steps{Fill{depths, 0}, Once{Seed{list}},
                           Recurse{list, Grow{list, depths, children}}};
      under_each_engine(steps, [&](const AnyStep& step) {
        list.clear(stream);
        on(stream).then(step);
        CHECK((depths.to_host(stream) == expected));
      });
    }
  }
}

TEST_CASE("Recurse works in a While and does nothing with an empty list" *
          doctest::test_suite("loops")) {
  const Stream stream;
  AppendList<int> list(50'000);
  DeviceBuffer<int> depths(8);
  DeviceVar<int> pass;
  const Recurse grow{list, Grow{list, depths, 2}};
  on(stream).then(grow, While{Below{pass, 2}, [&](StreamView s) { list.clear(s); },
                              Once{Seed{list}}, grow, Once{Add{pass}}});
  CHECK(depths.to_host(stream) == std::vector{0, 2, 5, 5, 9, 9, 9, 9});
}

TEST_CASE("a Recurse that overflows its list stops and says by how much") {
  const Stream stream;
  for (const int room : sizes({100, 100'000})) {
    AppendList<int> list(room);
    const auto forever = [l = list.view()] __device__(int) { l.push(0), l.push(0); };
    const auto wanted = 2 * std::bit_floor(static_cast<unsigned>(room)) - 1;
    CHECK_ERROR(
        "room for " + std::to_string(room) + " items, and at least " + std::to_string(wanted),
        on(stream).then(Once{Seed{list}}, Recurse{list, forever}).synchronize());
  }
}

TEST_CASE("nothing that reads a list sees more than its capacity while it overflows") {
  const Stream stream;
  for (const int room : sizes({1000, 100'000})) {
    AppendList<int> list(room);
    DeviceVar<int> too_large;
    const auto spread = [l = list.view(), seen = too_large.view()] __device__(int i) {
      for (int child = 0; child < 3; ++child) {
        l.push(l(i) + 1);
        if (l.size() > l.capacity() || i >= l.capacity()) *seen = 1;
      }
    };
    const Error error =
        error_of([&] { on(stream).then(Once{Seed{list}}, Recurse{list, spread}).synchronize(); });
    CHECK_MENTIONS(error, "the list overflowed");
    on(stream).then(ParallelFor{list, spread}, Fuse{ParallelFor{list, spread}});
    CHECK(too_large.get(stream) == 0);
    CHECK(list.size(stream) == room);
  }
}
