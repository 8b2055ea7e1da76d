// The launches of muda_like.cuh, from the host and from a kernel.
#include <muda_like/muda_like.cuh>

#include "expect.hpp"

using namespace muda_like;

namespace {

__global__ void digit(View<int, 0> number, int d) {
  if (blockIdx.x == 0 && threadIdx.x == 0) *number = *number * 10 + d;
}

__global__ void overlapping(View<int, 0> number) {
#if __CUDA_ARCH__ >= 900
  cudaGridDependencySynchronize();
#endif
  *number += 1;
}

struct Digit {
  __device__ void operator()(int /*i*/ = 0) const { *number = *number * 10 + d; }
  View<int, 0> number;
  int d;
};

__global__ void parent(View<int, 0> number) {
  Kernel{1, 1, Stream::FireAndForget{}, digit}(number, 1).kernel(1, 1, digit)(number, 2);
  fixed::Kernel<1, 1, Stream::TailLaunch{}, digit>(number, 3);
  Kernel{1, 1, 60'000, Stream::TailLaunch{}, digit}(number, 4);
  on(Stream::TailLaunch{}).then(Once{Digit{number, 5}}, Sequence{ParallelFor{1, Digit{number, 6}}});
}

}  // namespace

void use_launches() {
  static Stream stream;
  const Event event;
  DeviceVar<int> number;
  Kernel{digit}(number, 1);
  Kernel{stream, digit}(number, 2);
  Kernel{2, 32, digit}(number, 3);
  Kernel{dim3{2}, Extent{32, 1}, 16, digit}(number.view(), 4);
  Kernel{2, 32, stream, digit}.named("fifth").cooperative()(number, 5);
  Kernel{2, 32, 60'000, stream, digit}.cluster(2)(number, 6);
  Kernel{1, 1, 0, 0, Digit{number.view(), 7}}(0);
  Kernel{stream, [] __device__(View<int, 0> n) { *n *= 10; }}(number);
  Kernel{stream, overlapping}.overlap()(number);
  EXPECT(number.get(stream) == 12'345'671);

  number.set(0, stream);
  fixed::Kernel<1, 32, Stream::Default{}, digit>(number, 1);
  const Chain chain = fixed::Kernel<dim3{1}, 32, stream, digit>(number, 2);
  chain.kernel(1, 1, digit)(number, 3)
      .kernel(1, 1, 8, digit)(number, 4)
      .then(Once{Digit{number.view(), 5}})
      .record(event)
      .wait(event)
      .synchronize();
  EXPECT(number.get(on(stream).stream()) == 12'345 && chain.stream().get() == stream.get());
}

void use_device_launches() {
  const Stream stream;
  DeviceVar<int> number;
  set_pending_launch_limit(2048);
  allow_shared_memory(digit, 60'000);
  Kernel{stream, parent}(number);
  EXPECT(number.get(stream) == 123'456);
}
