// Owners at namespace scope are made before CUDA has heard of this program's device code.
#include "muda_like/muda_like.cuh"

using namespace muda_like;

namespace {

// NOLINTBEGIN(bugprone-throwing-static-initialization)
Stream stream;
DeviceVar<int> count{1};
const std::vector<int> grown = [] {
  DeviceBuffer<int> buffer(std::vector{7});
  buffer.resize(3, stream);
  return buffer.to_host(stream);
}();
// NOLINTEND(bugprone-throwing-static-initialization)

__global__ void add_one(View<int, 0> to) { ++*to; }
__global__ void parent(int block, View<int, 0> to) {
  Kernel{1, block, Stream::TailLaunch{}, add_one}(to);
}

}  // namespace

int main() {
  fixed::Kernel<1, 1, stream, parent>(2000, count);
  const bool reported = stream.synchronize_no_throw() == cudaErrorInvalidConfiguration;
  fixed::Kernel<1, 1, stream, parent>(1, count);
  return reported && count.get(stream) == 2 && grown == std::vector{7, 0, 0} ? 0 : 1;
}
