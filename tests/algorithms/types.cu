// Element types and bodies other than plain numbers.
#include <cuda_fp16.h>

#include "muda_like/algorithms.cuh"
#include "muda_like/fuse.cuh"
#include "tests/support/gpu.cuh"

namespace geometry {

/// Its sum is a union, whose identity is not zero.
struct Interval {
  __host__ __device__ Interval operator+(Interval o) const {
    return {fminf(low, o.low), fmaxf(high, o.high)};
  }
  __host__ __device__ bool operator<(Interval o) const { return low < o.low; }
  float low = 1e30F, high = -1e30F;
};

struct Matrix {
  double m[36];
};

template <int which>
struct Join {
  __device__ Matrix operator()(Matrix a, const Matrix& b) const {
    a.m[which] += b.m[which];
    return a;
  }
};

// Argument-dependent lookup must not mistake these for the library's own.
template <class T>
__device__ T shuffle_down(T value, int lanes);
template <class F, class... A>
__device__ void call_body(F f, A... arguments);

}  // namespace geometry

TEST_CASE("a sum holds its terms and nothing else, and large folds share a kernel") {
  using geometry::Interval, geometry::Join, geometry::Matrix;
  DeviceVar<Interval> hull;
  DeviceVar<Matrix> sums[3];
  const auto point = [] __device__(int i) { return Interval{10.F + float(i), 10.F + float(i)}; };
  const auto ones = [] __device__(int) { return Matrix{{1, 1, 1}}; };
  on({}).then(Sum{100, point, hull});
  CHECK((hull.get({}).low == 10 && hull.get({}).high == 109));
  on({}).then(Fuse{Reduce{2000, ones, Join<0>{}, Matrix{}, sums[0]},
                   Reduce{2000, ones, Join<1>{}, Matrix{}, sums[1]},
                   Reduce{2000, ones, Join<2>{}, Matrix{}, sums[2]}});
  for (int i = 0; i < 3; ++i) CHECK(sums[i].get({}).m[i] == 2000);
}

TEST_CASE("structs are sorted by their order and 16-bit floats are summed") {
  using geometry::Interval;
  const DeviceBuffer<Interval> in(std::vector<Interval>{{2, 0}, {1, 5}, {1, 2}});
  const DeviceBuffer<int> positions(iota(3));
  DeviceBuffer<Interval> out(3);
  DeviceBuffer<int> moved(3);
  CHECK(out.to_host(on({}).then(SortKeys{in, out}).stream())[1].high == 2);
  CHECK(moved.to_host(on({}).then(SortPairs{in, out, positions, moved}).stream()) ==
        std::vector{1, 2, 0});
  const DeviceBuffer<__half> halves(std::vector<__half>(3000, __float2half(1)));
  DeviceBuffer<float> sums(3000);
  CHECK(sums.to_host(on({}).then(InclusiveSum{halves, sums}).stream()).back() == 3000);
}

namespace {

struct Table {
  std::shared_ptr<DeviceBuffer<int>> owner;
  View<int> values;
};

}  // namespace

TEST_CASE("an algorithm's body may hold what only the host can copy") {
  const auto owner = std::make_shared<DeviceBuffer<int>>(std::vector<int>(1, 1));
  const Table table{owner, owner->view()};
  const DeviceBuffer<int> in(std::vector<int>(100, 2));
  DeviceBuffer<int> out(100);
  DeviceBuffer<int> kept(100);
  DeviceVar<int> count;
  on({}).then(Transform{[table] __device__(int x) { return x + table.values(0); }, out, in},
              SelectIf{in, kept, count, [table] __device__(int x) { return x > table.values(0); }});
  CHECK(all_are(out.to_host({}), 3));
  CHECK(count.get({}) == 100);
}

TEST_CASE("a graph's scratch memory is shared in a row but not by branches and is given back" *
          doctest::test_suite("large")) {
  const auto reserved_mib = [] {
    std::uint64_t bytes = 0;
    cudaMemPoolGetAttribute(detail::pool_for(detail::Use::scratch, 0, {}),
                            cudaMemPoolAttrUsedMemCurrent, &bytes);
    return bytes >> 20;
  };
  const Stream stream;
  const Cub step{[](void* scratch, std::size_t& bytes, cudaStream_t s) {
    bytes = 100 << 20;
    return scratch == nullptr ? cudaSuccess : cudaMemsetAsync(scratch, 0, bytes, s);
  }};
  stream.begin_capture();
  on(stream).then(step, step, Fork{step, step}, step);
  cudaGraph_t graph = stream.end_capture().release();
  CHECK(reserved_mib() == 200);
  cudaGraphDestroy(graph);
  // CUDA calls the graph's destructors on a thread of its own.
  for (int i = 0; i < 1000 && reserved_mib() != 0; ++i) {
    std::this_thread::sleep_for(std::chrono::milliseconds{1});
    stream.synchronize();
  }
  CHECK(reserved_mib() == 0);
}
