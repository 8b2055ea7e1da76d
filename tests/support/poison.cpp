// An allocator whose memory holds no zeros and no old values, so that a step which reads what
// nothing wrote gives a wrong result.
#include "muda_like/memory/allocator.hpp"
#include "tests/support/testing.hpp"

namespace {

struct Poisoning {
  static void* allocate(std::size_t bytes, cudaStream_t stream) {
    void* address = nullptr;
    if (cudaMallocAsync(&address, bytes, stream) != cudaSuccess) return nullptr;
    cudaMemsetAsync(address, 0xCD, bytes, stream);
    return address;
  }
  static void deallocate(void* address, std::size_t bytes, cudaStream_t stream) {
    cudaMemsetAsync(address, 0xEF, bytes, stream);
    cudaFreeAsync(address, stream);
  }
};

}  // namespace

void testing::poison_memory() { muda_like::set_allocator(Poisoning{}); }
