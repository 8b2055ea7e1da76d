// `scatter_add`, in floating and in fixed point, against `atomicAdd`. Each time includes clearing
// the sums.
#define MUDA_LIKE_CHECKS 0
#include <cuda/std/array>
#include <random>

#include "kernels/matrix3.hpp"
#include "muda_like/particles.cuh"
#include "tools/benchmarks/plain_scatter.cuh"
#include "tools/benchmarks/race.cuh"

namespace bench::scatter {
namespace {

using Fixed = FixedPoint<40>;
enum class By : std::uint8_t { library, atomics };

/// Adds `n` numbers to the element with that index.
template <By by, class Element, class Real, std::size_t n>
__device__ __forceinline__ void add(View<Element> sums, int index, const Real (&values)[n]) {
  [&]<std::size_t... c>(std::index_sequence<c...>) {
    if constexpr (by == By::library) {
      scatter_add(sums(index), {values[c]...});
    } else {
      (atomicAdd(reinterpret_cast<Real*>(sums.data() + index) + c, values[c]), ...);
    }
  }(std::make_index_sequence<n>{});
}

/// If it `diverges`, one item in 37 takes a branch of its own.
template <By by, class Node, bool diverges = false>
struct ToGrid {
  __device__ void operator()(int i) const {
    const auto to_node = [&](int node, float4 v) { add<by>(grid, node, {v.x, v.y, v.z, v.w}); };
    if (diverges && i % 37 == 0) {
      asm volatile("// This keeps the two branches apart.");
      give(positions(i), velocities(i), to_node);
      asm volatile("// So does this.");
      return;
    }
    give(positions(i), velocities(i), to_node);
  }
  View<const float4> positions, velocities;
  View<Node> grid;
};

/// Turns sums in fixed point into numbers, and clears them.
template <class Real>
struct Resolve {
  __device__ void operator()(int i) const {
    out(i) = static_cast<Real>(sums(i));
    sums(i) = {};
  }
  View<Fixed> sums;
  View<Real> out;
};

template <class To, class From>
View<To> as(View<From> view) {
  return {reinterpret_cast<To*>(view.data()), view.size() * sizeof(From) / sizeof(To)};
}

template <class F>
AnyStep plainly(int n, const F& f) {
  return [=](StreamView s) {
    launch(plain_loop<Trigger::never, 1, F>, (n + 127) / 128, 128, s, true, f, n);
  };
}

/// Eight particles for each cell, which were sorted by `key` when each was up to half of `drift`
/// cells away.
struct Particles {
  static constexpr int n = 8 * 64 * 64 * 64;

  Particles(Arena& memory, float drift, int (*key)(int3)) {
    std::mt19937 random{1};
    std::uniform_real_distribution<float> unit;
    const auto near = [&](float x) { return x + drift * (unit(random) - 0.5F); };
    std::vector<float4> all(n);
    std::vector<int> keys(n);
    for (int i = 0; i < n; ++i) {
      const float4 p = all[i] = {1.5F + 64 * unit(random), 1.5F + 64 * unit(random),
                                 1.5F + 64 * unit(random), 1};
      keys[i] = key(cell_of({near(p.x), near(p.y), near(p.z), 0}));
    }
    const View<const float4> given = memory.array(all);
    const View<const int> bins = memory.array(keys);
    const auto order = memory.array<int>(n);
    positions = memory.array<float4>(n);
    velocities = memory.array<float4>(n);
    starts = memory.array<int>(Tile::boxes * Tile::cells + 1);
    on(memory.executor().stream())
        .then(BinBy{n, bins, starts, order},
              ParallelFor{n, Take{given, order, positions, velocities}});
  }

  struct Take {
    __device__ void operator()(int k) const {
      const float4 p = positions(k) = given(order(k));
      velocities(k) = {p.y / side, p.z / side, p.x / side, 0};
    }
    View<const float4> given;
    View<const int> order;
    View<float4> positions, velocities;
  };

  View<float4> positions, velocities;
  View<int> starts;
};

void to_grid(StreamView stream, const std::string& name, float drift, bool is_sorted,
             double speedup) {
  Arena memory{Executor::gpu(stream)};
  const Particles p{memory, drift,
                    is_sorted ? +[](int3 c) { return c.x + side * (c.y + side * c.z); }
                              : +[](int3) { return 0; }};
  const auto grid = memory.array<float4>(side * side * side);
  const auto fixed = memory.array<cuda::std::array<Fixed, 4>>(grid.size());
  const auto cleared = [&](const AnyStep& step) -> AnyStep {
    return Sequence{Fill{grid, float4{}}, step};
  };
  Ways ours{
      cleared(ParallelFor{p.n, ToGrid<By::library, float4>{p.positions, p.velocities, grid}}),
      cleared(ParallelFor{p.n, ToGrid<By::library, float4, true>{p.positions, p.velocities, grid}}),
      Sequence{
          ParallelFor{p.n, ToGrid<By::library, cuda::std::array<Fixed, 4>>{p.positions,
                                                                           p.velocities, fixed}},
          ParallelFor{4 * grid.size(), Resolve<float>{as<Fixed>(fixed), as<float>(grid)}}}};
  if (is_sorted) {
    const Particles boxed{memory, drift, Tile::key};
    const auto starts = memory.array<int>(Tile::boxes + 1);
    constexpr int bytes = 2 * Tile::batch * sizeof(float4);
    check(cudaFuncSetAttribute(by_an_expert, cudaFuncAttributeMaxDynamicSharedMemorySize, bytes));
    on(stream).then(Copy{StridedView{boxed.starts.data(), starts.extent(), {Tile::cells}}, starts});
    ours.push_back(cleared([=](StreamView s) {
      Kernel{Tile::boxes, Tile::cells, bytes, s, by_an_expert}.overlap()(
          boxed.positions.data(), boxed.velocities.data(), starts.data(), grid.data());
    }));
  }
  const auto us =
      race(stream, writing(stream, name, as<float>(grid)), ours,
           {cleared(plainly(p.n, ToGrid<By::atomics, float4>{p.positions, p.velocities, grid}))});
  report_speedup("scatter_add, " + name + " / atomicAdd", "us", us[0], at_least(speedup));
  report("the same when one item in 37 diverges / none, " + name, "us",
         {us[1].library, us[0].library}, at_most(1.3));
  report_speedup("FixedPoint, " + name + " / atomicAdd", "us", us[2], at_least(2.5));
  if (is_sorted)
    report("scatter_add, " + name + " / an expert's kernel", "us", {us[0].library, us[3].library});
}

constexpr int cubes = 44;

/// A tetrahedron of a cube adds sixteen blocks of linear elasticity to a matrix that has 15 blocks
/// in a row.
template <By by, class Block>
struct Assemble {
  __device__ void operator()(int item) const {
    using Vec = physics::Vec3<double>;
    using Mat = physics::Matrix3<double>;
    const int cube = order(item) / 6;
    const int turn = order(item) % 6;
    const int corners[] = {0, 1 << turn % 3, 7 - (1 << (turn + 1 + turn / 3) % 3), 7};
    int nodes[4];
    Vec x[4];
    for (int a = 0; a < 4; ++a) {
      nodes[a] = cube % cubes + corners[a] % 2 +
                 (cubes + 1) * (cube / cubes % cubes + corners[a] / 2 % 2 +
                                (cubes + 1) * (cube / cubes / cubes + corners[a] / 4));
      x[a] = points(nodes[a]);
    }
    const Mat inverse = Mat::of_rows(x[1] - x[0], x[2] - x[0], x[3] - x[0]).inverse();
    const Vec slopes[] = {inverse * Vec{-1, -1, -1}, inverse.column(0), inverse.column(1),
                          inverse.column(2)};
#pragma unroll
    for (int pair = 0; pair < 16; ++pair) {
      const Vec g = slopes[pair / 4];
      const Vec h = slopes[pair % 4];
      const Mat k =
          Mat::outer(g, h * 2) + Mat::outer(h, g) + Mat::diagonal(Vec{1, 1, 1} * g.dot(h));
      double values[9];
      memcpy(values, k.at, sizeof values);
      add<by>(blocks, 15 * nodes[pair / 4] + 7 + corners[pair % 4] - corners[pair / 4], values);
    }
  }
  View<const int> order;
  View<const physics::Vec3<double>> points;
  View<Block> blocks;
};

void assembly(StreamView stream, const std::string& name, bool is_shuffled, double speedup) {
  using Block = cuda::std::array<double, 9>;
  using FixedBlock = cuda::std::array<Fixed, 9>;
  constexpr int n = 6 * cubes * cubes * cubes;
  std::mt19937 random{1};
  std::vector<int> numbers(n);
  std::iota(numbers.begin(), numbers.end(), 0);
  if (is_shuffled) std::ranges::shuffle(numbers, random);
  std::vector<physics::Vec3<double>> places((cubes + 1) * (cubes + 1) * (cubes + 1));
  const auto near = [&](int i) {
    return i % (cubes + 1) + std::uniform_real_distribution<>{0, 0.1}(random);
  };
  for (int i = 0; i < std::ssize(places); ++i)
    places[i] = {near(i), near(i / (cubes + 1)), near(i / (cubes + 1) / (cubes + 1))};
  Arena memory{Executor::gpu(stream)};
  const auto order = memory.array(numbers);
  const auto points = memory.array(places);
  const auto blocks = memory.array<Block>(15 * points.size());
  const auto fixed = memory.array<FixedBlock>(blocks.size());
  const Fill clear{as<double>(blocks), 0};
  Job job = writing(stream, name, as<double>(blocks));
  job.tolerance = 1e-5;
  const auto us = race(
      stream, job,
      {Sequence{clear, ParallelFor{n, Assemble<By::library, Block>{order, points, blocks}}},
       Sequence{
           ParallelFor{n, Assemble<By::library, FixedBlock>{order, points, fixed}},
           ParallelFor{9 * blocks.size(), Resolve<double>{as<Fixed>(fixed), as<double>(blocks)}}}},
      {Sequence{clear, plainly(n, Assemble<By::atomics, Block>{order, points, blocks})}});
  report_speedup("scatter_add, " + name + " / atomicAdd", "us", us[0], at_least(speedup));
  report_speedup("FixedPoint, " + name + " / atomicAdd", "us", us[1], at_least(1.25));
}

template <By by>
struct AtRandom {
  __device__ void operator()(int i) const {
    const unsigned mixed = i * 2654435761U;
    add<by>(sums, static_cast<int>((mixed ^ mixed >> 15) * 2246822519U >> 12), {1.F});
  }
  View<float> sums;
};

}  // namespace

void measure(StreamView stream) {
  to_grid(stream, "sorted particles", 0, true, 10);
  to_grid(stream, "stale particles", 1, true, 4.5);
  to_grid(stream, "shuffled particles", 0, false, 3.5);
  assembly(stream, "ordered assembly", false, 2);
  assembly(stream, "shuffled assembly", true, 1.6);
  constexpr int n = 1 << 24;
  DeviceBuffer<float> sums(1 << 20);
  report("scatter_add, one float to random addresses / atomicAdd", "us",
         race(stream, writing(stream, "random addresses", sums.view(), 0),
              {ParallelFor{n, AtRandom<By::library>{sums}}},
              {plainly(n, AtRandom<By::atomics>{sums}),
               ParallelFor{n, AtRandom<By::atomics>{sums}}})[0],
         at_most(1.05));
}

}  // namespace bench::scatter
