#include <cstdio>
#include <muda_like/muda_like.cuh>

using namespace muda_like;

__global__ void digit(View<int, 0> number, int d) { *number = *number * 10 + d; }

__global__ void parent(View<int, 0> number) {
  Kernel{Stream::FireAndForget{}, digit}(number, 2).kernel(1, 1, digit)(number, 3);
}

int main() try {
  const Stream stream;
  DeviceVar<int> number;
  Kernel{stream, digit}(number, 1).kernel(1, 1, parent)(number).then(
      Once{[n = number.view()] __device__ { *n = -*n; }});
  return number.get(stream) == -123 ? 0 : 1;
} catch (const Error& error) {
  std::fprintf(stderr, "%s\n", error.what());
  return 1;
}
