// The program whose build is timed.
#include <muda_like/muda_like.cuh>

__global__ void set(int* value) { *value = 1; }

int main() {
  const muda_like::Stream stream;
  muda_like::DeviceVar<int> value;
  muda_like::Kernel{1, 1, stream, set}(value.data());
  return value.get(stream) - 1;
}
