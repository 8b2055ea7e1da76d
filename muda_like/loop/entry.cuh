// The entry points of the kernels that loops, folds and teams generate.
//
// Such a kernel is a `Work`: plain data whose `operator()` every thread calls, and whose
// `largest_block` bounds its block size unless that is 0. It is the kernel's one argument, because
// the driver records and updates one argument faster than five.
#pragma once
#include "muda_like/launch/launch.cuh"

// Marks the `operator()` of a `Work`. Unless it is inlined, the argument is copied to local memory.
// A debug build copies it anyway, and nvcc cannot describe a large one that is inlined to a
// debugger.
#ifdef __CUDACC_DEBUG__
#define MUDA_LIKE_DETAIL_WORK __device__
#else
#define MUDA_LIKE_DETAIL_WORK __device__ __forceinline__
#endif

namespace muda_like::detail {

template <class Work>
__global__ void MUDA_LIKE_DETAIL_LAUNCH_BOUNDS(Work::largest_block)
    generated([[maybe_unused]] Work work) {
#ifdef __CUDA_ARCH__
  work();
#endif
}

template <int registers, class Work>
__global__ void MUDA_LIKE_DETAIL_REGISTERS(registers) generated_within([[maybe_unused]] Work work) {
#ifdef __CUDA_ARCH__
  work();
#endif
}

/// A limit that a user may put on the registers of a thread.
template <int registers>
concept RegisterLimit = registers > 0;

/// Returns the kernel of `Work`, which has at most `registers` for each thread unless that is 0.
template <int registers, class Work>
__host__ __device__ auto entry_of() {
  if constexpr (registers == 0 || MUDA_LIKE_DETAIL_LIMITS_REGISTERS == 0) {
    return generated<Work>;
  } else {
    // ptxas takes 24 to 255. A kernel cannot have launch bounds too, so the limit stands for them.
    constexpr std::int64_t of_block =
        65'536 / clamp(ceil_div(Work::largest_block, 128) * 128, 128, 1024) / 8 * 8;
    return generated_within<static_cast<int>(clamp(registers, 24, min_of(of_block, 255))), Work>;
  }
}

/// Returns the properties of `kernel`. Device code cannot cheaply ask, so it assumes those with
/// which any kernel can be launched.
template <class Work>
__host__ __device__ KernelProperties properties_for([[maybe_unused]] void (*kernel)(Work),
                                                    [[maybe_unused]] const Config& config) {
#ifdef __CUDA_ARCH__
  KernelProperties assumed{};
  assumed.registers = 48;  // This is too many for a loop round the body (see shape.cuh).
  assumed.most_threads = 256;
  assumed.sms = 128;
  assumed.resident_threads = assumed.own_threads = 1 << 18;
  return assumed;
#else
  return detail::properties_of(kernel, config.device, config.where);
#endif
}

}  // namespace muda_like::detail
