// The steps, teams and engines.
#include <muda_like/fuse.cuh>

#include "expect.hpp"

using namespace muda_like;

namespace {

struct Product {
  __host__ __device__ int operator()(int x, int y) const { return x * y; }
};

struct Length {
  __host__ __device__ int operator()(int i) const { return i; }
};

/// A team function that uses every member of a team.
struct InTeam {
  __host__ __device__ int with(auto& team, View<int> room) const {
    team.for_each(Region{{0, 4}}, [&](int j) { room(j) = j; });
    team.sync();
    const int sum = team.sum(4, [&](int j) { return room(j); });
    const int most = team.reduce(
        4, [&](int j) { return room(j); }, [](int a, int b) { return a < b ? b : a; }, 0);
    team.once([&] { *out = team.rank() < team.size() ? 10 * sum + most : -1; });
    return sum;
  }
  __host__ __device__ int operator()(auto& team, int /*world*/) const {
    return with(team, team.template shared<int>(4));
  }

  View<int, 0> out;
};

struct InOneTeam {
  __host__ __device__ void operator()(auto& team) const { body.with(team, room); }

  InTeam body;
  View<int> room;
};

/// A step with a part of its own, which holds a part of the library's.
struct FillAndBump {
  [[nodiscard]] std::int64_t width() const { return x.size(); }
  __host__ __device__ void run(auto& team) const {
    fill.run(team);
    team.for_each(x.size(), [&](int i) { ++x(i); });
  }
  [[nodiscard]] FillAndBump fused() const { return *this; }
  void operator()(StreamView stream) const { Fuse{*this}(stream); }

  View<int> x;
  decltype(Fill{x, 0}.fused()) fill;
};

/// A step that forwards to the library's.
struct Reset {
  [[nodiscard]] auto steps() const { return Sequence{Fill{x, 1}}; }
  void operator()(StreamView stream) const { steps()(stream); }
  [[nodiscard]] auto fused() const { return steps().fused(); }

  View<int> x;
};

struct Split {
  __host__ __device__ void operator()() const { list.push(1); }
  __host__ __device__ void operator()(int i) const {
    if (list(i) < 4) list.push(2 * list(i)), list.push(2 * list(i) + 1);
  }

  AppendView<int> list;
};

}  // namespace

void use_steps() {
  const Stream stream;
  DeviceBuffer<int> buffer(6);
  DeviceVar<int> least;
  DeviceVar<int> two{2};
  const View<int> x = buffer;
  const Region box{{-1, 3}, {1, 4}};
  on(stream).then(Fill{x.slice({{0, 6}}), 9}, Minimum{box, Product{}, least}.named("least"),
                  Maximum{box, Product{}, x.element(0)}.no_overlap(),
                  Sum{Extent{3, 3}, Product{}, x.element(1)},
                  Reduce{Region{{1, 5}}, Length{}, Product{}, 2, x.element(2)},
                  Fill{x.subview(3, 3), 1}.count(1),
                  Copy{x.slice({{0, 2}}), x.slice({{4, 6}})}.count(1));
  EXPECT(least.get(stream) == -3 && buffer.to_host(stream) == std::vector{6, 9, 48, 1, 6, 9});

  Timer timer;
  const Graph graph{Fuse{Reset{x}, FillAndBump{x.subview(0, 3), Fill{x.subview(0, 3), 4}.fused()}}};
  const std::vector<AnyStep> steps{std::cref(graph), Fill{x, 7}.count(two),
                                   Copy{x.subview(0, 3), x.subview(3, 3)}.count(two)};
  on(stream).then(Timed{timer, Sequence{steps}}, Fork{std::vector{Fill{least, 0}}});
  EXPECT(buffer.to_host(stream) == std::vector{7, 7, 5, 7, 7, 1} && least.get(stream) == 0);
  const Event::Duration time = timer.total(stream);
  EXPECT(timer.count(stream) == 1 && time.count() > 0);
  timer.reset(stream);
  EXPECT(timer.count(stream) == 0);
}

void use_teams() {
  const Stream stream;
  DeviceBuffer<int> buffer(8);
  const DeviceBuffer<int> starts(std::vector{0, 2, 5});
  const DeviceVar<int> three{3};
  AppendList<int> list(7);
  const View<int> x = buffer;
  auto room = DeviceBuffer<int>::temporary(4, stream);
  on(stream).then(ParallelFor{teams<8>(1, 16), InTeam{x.element(0)}},
                  Sum{teams<64>(three, 16), InTeam{x.element(1)}, x.element(2)},
                  Cooperative{5000, InOneTeam{{x.element(3)}, room}}.named("wide").no_overlap(),
                  SegmentedSum{2, starts, Product{}, x.subview(4, 2)}.named("rows").no_overlap(),
                  SegmentedSum{2, starts, Product{}, x.slice({{6, 8}})}, Clear{list.view()},
                  Once{Split{list}}, Recurse{list, Split{list}}.named("split").no_overlap());
  EXPECT(buffer.to_host(stream) == std::vector{63, 63, 18, 63, 0, 9, 0, 9});
  EXPECT(list.size(stream) == 7);
}

void use_host() {
  std::vector<int> values(8);
  std::vector<int> room(7);
  AppendCounts counts;
  Timer timer;
  int calls = 0;
  const View<int> x{values.data(), values.size()};
  const AppendView list{View{room.data(), room.size()}, View<AppendCounts, 0>{&counts}};
  const auto add = [=] __host__ __device__(int i) { x(1) += i; };
  const auto count = [=] __host__ __device__(int, int) { ++x(2); };
  const auto is_low = [=] __host__ __device__ { return x(3) < 3; };
  const auto raise = [=] __host__ __device__ { ++x(3); };
  on_host(Reset{x}, FillAndBump{x.subview(4, 4), Fill{x.subview(4, 4), 1}.fused()},
          ParallelFor{teams<4>(1, 16), InTeam{x.element(0)}},
          Timed{timer, Once{Split{list}}, Recurse{list, Split{list}}}, ParallelFor{3, add},
          NestedFor{3, Length{}, count}, Fork{HostCall{[&] { ++calls; }}},
          Fuse{While{is_low, Once{raise}}});
  EXPECT(values == std::vector{63, 4, 4, 3, 2, 2, 2, 2} && calls == 1);
  EXPECT(counts.size == 7 && counts.overflow == 0 && counts.peak() == 7 && timer.count({}) == 1);
  counts.clear();
  EXPECT(list.size() == 0);
}
