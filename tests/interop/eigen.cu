#include <Eigen/Geometry>

#include "muda_like/fuse.cuh"
#include "muda_like/particles.cuh"
#include "tests/support/gpu.cuh"

TEST_CASE("Eigen's fixed-size types are elements and sums under each engine") {
  using Vector = Eigen::Vector3d;
  const Stream stream;
  DeviceBuffer<Vector> points(std::vector<Vector>(20'000, Vector{9, 9, 9}));
  DeviceVar<Vector> total{Vector{1, 1, 1}};
  const auto p = points.view();
  const Sequence steps{Fill{points, Vector{1, 2, 3}},
                       ParallelFor{p.size(), [p] __device__(int i) { p(i) *= 2; }},
                       Sum{p.size(), [p] __device__(int i) { return p(i); }, total}};
  const auto check = [&](const auto& step) {
    on(stream).then(Fill{total, Vector{0, 0, 0}}, step);
    CHECK((total.get(stream) == Vector{40'000, 80'000, 120'000}));
    CHECK((points.to_host(stream).back() == Vector{2, 4, 6}));
  };
  check(steps);
  check(Graph{steps});
  check(Fuse{steps});
}

TEST_CASE("teams and rows add Eigen's matrices") {
  using Matrix = Eigen::Matrix3d;
  const Stream stream;
  const Matrix one = Matrix::Identity();
  const DeviceBuffer<int> starts(std::vector{0, 0, 70'000});
  DeviceBuffer<Matrix> sums(5);
  const auto out = sums.view();
  const auto add = [=] __device__(auto& team, int which) {
    const Matrix sum = team.sum(70'000, [&](int) -> Matrix { return 1 * one; });
    team.once([&] { out(which) = sum; });
  };
  on(stream).then(
      SegmentedSum{2, starts, [one] __device__(int, int) -> Matrix { return 1 * one; }, out},
      ParallelFor{teams<16>(Region{{2, 3}}), add}, ParallelFor{teams<512>(Region{{3, 4}}), add},
      Cooperative{70'000, [=] __device__(auto& team) { add(team, 4); }});
  const std::vector<Matrix> all = sums.to_host(stream);
  CHECK(all[0].isZero());
  for (int i = 1; i < 5; ++i) CHECK((all[i] == 70'000 * one));
}

TEST_CASE("Eigen's boxes are elements") {
  const Eigen::AlignedBox3f unit{Eigen::Vector3f::Zero(), Eigen::Vector3f::Ones()};
  const DeviceBuffer<Eigen::AlignedBox3f> boxes(std::vector(3, unit));
  CHECK(boxes.to_host({})[2].volume() == 1);
}

TEST_CASE("Eigen's vectors are the points of a CellList, and scatter_add takes its matrices") {
  using Vector = Eigen::Vector3d;
  const Executor exec = Executor::gpu();
  Arena memory{exec};
  const CellList<double, 3> cells(memory, 100,
                                  {1.5, Vector{0, 0, 0}, Vector{9, 100, 9}, {false, true, false}});
  const auto total = memory.value<Eigen::Matrix3d>();
  const auto point = [] __host__ __device__(int i) { return Vector{1, 1.0 * i, 1}; };
  on(exec).then(cells.build(100, point),
                ParallelFor{100, [=] __host__ __device__(int i) {
                              const Vector own = point(i);
                              cells.for_each_near(2 * own - own, [&](int j, const Vector& d) {
                                const Eigen::Map<const Vector> from{own.data()};
                                scatter_add(*total,
                                            d * cells.displacement(from, point(j)).transpose());
                              });
                            }});
  CHECK((exec.read(total) == Eigen::Matrix3d{Vector{0, 200, 0}.asDiagonal()}));
}
