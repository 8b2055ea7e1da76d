#include <thrust/sort.h>

#include "muda_like/interop.cuh"
#include "tests/support/gpu.cuh"

TEST_CASE("streams and views convert to and from libcu++") {
  const Stream stream;
  CHECK(to_view(to_stream_ref(stream)).get() == stream.get());
  DeviceBuffer<int> buffer(6);
  const auto grid = to_mdspan(buffer.view(Extent{2, 3}));
  const cuda::std::mdspan<int, cuda::std::dextents<int, 2>> by_rows{buffer.data(), 3, 2};
  on(stream).then(
      ParallelFor{Extent{2, 3}, [=] __device__(int x, int y) { grid(x, y) = x + 2 * y; }},
      Once{[=, span = to_span(buffer.view())] __device__ {
        span[0] = to_view(grid)(1, 2) * 100 + to_view(by_rows)(1, 1) * 10 + to_view(span)(2);
      }});
  CHECK(buffer.to_host(stream) == std::vector{532, 1, 2, 3, 4, 5});
}

TEST_CASE("a strided view and a layout_stride mdspan take the same indices") {
  auto values = iota(12);
  const auto span = to_mdspan(View{values.data(), Extent{4, 3}}.slice({{1, 3}, {1, 3}}));
  CHECK(span(1, 1) == 10);
  CHECK(to_view(span)(0, 1) == 9);
  CHECK_ERROR("stride 0", static_cast<void>(to_mdspan(StridedView{values.data(), Extent{2}, {0}})));
}

TEST_CASE("Thrust joins a chain and a Graph") {
  const Stream stream;
  constexpr int n = 100'000;
  DeviceBuffer<int> buffer(n);
  const Sequence steps{
      ParallelFor{n, [v = buffer.view()] __device__(int i) { v(i) = n - 1 - i; }},
      [&](StreamView s) { thrust::sort(thrust_policy(s), buffer.data(), buffer.data() + n); }};
  on(stream).then(steps);
  CHECK(buffer.to_host(stream) == iota(n));
  const Graph graph{steps};
  on(stream).then(Fill{buffer, 0}, graph, graph);
  CHECK(buffer.to_host(stream) == iota(n));
}
