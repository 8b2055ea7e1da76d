// AnyStep, and Sequence and Fork over a range of steps.
#include <span>

#include "tests/support/gpu.cuh"

TEST_CASE("a range of steps of any type runs in order") {
  const Stream stream;
  DeviceVar<int> order;
  const auto digit = [&](int d) { return Once{Digit{order.view(), d}}; };
  const Graph three{digit(3)};
  std::vector<AnyStep> steps{Fill{order, 1}, Sequence{Once{Pause{5}}, digit(2)}, std::cref(three),
                             [&](StreamView s) { digit(4)(s); }};
  const Sequence all{steps};
  steps.clear();  // The wrapper has its own copies.
  CHECK(order.get(on(stream).then(all).stream()) == 1234);
  const Graph graph{all, Sequence{steps}, Fork{steps}, Sequence{std::vector{digit(5), digit(6)}}};
  CHECK(order.get(on(stream).then(graph, Sequence{steps}, Fork{steps}).stream()) == 123'456);
}

TEST_CASE("a fork over a range has a branch for each step and joins them all") {
  const Stream stream;
  DeviceVar<int> total;
  std::vector<AnyStep> branches;
  for (int i = 1; i <= 5; ++i) branches.emplace_back(Once{Add{total.view(), i}});
  const Sequence steps{Once{Pause{5}}, Fill{total, 0}, Fork{branches},
                       Once{Digit{total.view(), 7}}};
  CHECK(total.get(on(stream).then(steps).stream()) == 157);
  CHECK(total.get(on(stream).then(Graph{steps}).stream()) == 157);
  CHECK(Graph{Fork{branches}}.dot().find("->") == std::string::npos);
  CHECK(Graph{Sequence{branches}}.dot().find("->") != std::string::npos);
}

TEST_CASE("a range of graphs is referred to unless it is a temporary container") {
  const Stream stream;
  DeviceVar<int> order;
  std::vector<Graph> graphs;
  for (const int d : {9, 2}) graphs.push_back(Graph{Once{Digit{order.view(), d}}});
  const Sequence referring{graphs};
  const Sequence spanning{std::span{graphs}};
  graphs[0].update(Once{Digit{order.view(), 1}});
  on(stream).then(referring, spanning);
  const Sequence owning{std::move(graphs)};
  CHECK(order.get(on(stream).then(owning).stream()) == 121'212);
}

TEST_CASE("an empty AnyStep in a range is refused by its position") {
  const std::vector<AnyStep> steps{Once{Pause{0}}, AnyStep{}};
  CHECK_ERROR("step 1 of the range is an empty AnyStep", on({}).then(Sequence{steps}));
  CHECK_ERROR("step 1 of the range is an empty AnyStep", on({}).then(Fork{steps}));
}
