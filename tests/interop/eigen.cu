#include <Eigen/Geometry>

#include "muda_like/fuse.cuh"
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

TEST_CASE("Eigen's boxes are elements") {
  const Eigen::AlignedBox3f unit{Eigen::Vector3f::Zero(), Eigen::Vector3f::Ones()};
  const DeviceBuffer<Eigen::AlignedBox3f> boxes(std::vector(3, unit));
  CHECK(boxes.to_host({})[2].volume() == 1);
}
