// What interop.cuh adds.
#include <thrust/reverse.h>

#include <muda_like/interop.cuh>

#include "expect.hpp"

using namespace muda_like;

void use_interop() {
  const Stream stream;
  PinnedBuffer<int> pinned(std::vector{5, 4, 3, 2, 1, 0});
  thrust::reverse(thrust_policy(stream), pinned.begin(), pinned.end());
  const cuda::stream_ref reference = to_stream_ref(stream);
  to_view(reference).synchronize();
  const cuda::std::span<int> span = to_span(pinned.view());
  EXPECT(span[1] == 1 && to_view(span)(4) == 4);
  const auto left = to_mdspan(View<int, 2>{pinned.data(), Extent{3, 2}});
  const cuda::std::mdspan right{pinned.data(), 2, 3};
  EXPECT(left(2, 1) == 5 && to_view(left)(1, 1) == 4 && to_view(right)(2, 0) == 2);
}
