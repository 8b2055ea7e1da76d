// Launches from device code, which CUDA calls dynamic parallelism. CUDA tells only the launching
// thread when such a launch fails, so every failure here goes to the host through the fault record.
#pragma once
#include "muda_like/launch/config.cuh"
#include "muda_like/view/view.cuh"

// Stops the build if this line ends up in device code. A static_assert cannot do that, because
// __host__ __device__ code is instantiated for the device even if only the host calls it. An
// unknown instruction fails only where device code is generated, and the assembler quotes its name.
#define MUDA_LIKE_DETAIL_REFUSE_IN_DEVICE_CODE(reason) asm volatile(#reason ";")

namespace muda_like::detail {

/// The offset of each parameter in a launch's parameter buffer, followed by the buffer's size.
template <class... P>
struct ParameterLayout {
  __host__ __device__ constexpr ParameterLayout() {
    std::size_t end = 0;
    int i = 0;
    ((end = (offsets[i++] = (end + alignof(P) - 1) / alignof(P) * alignof(P)) + sizeof(P)), ...);
    offsets[i] = end;
  }

  std::size_t offsets[sizeof...(P) + 1]{};
};

/// Returns true for a pointer or view into local or shared memory, which a child kernel cannot
/// reach.
template <class T>
__device__ bool is_private_to_parent([[maybe_unused]] const T& argument) {
  if constexpr (is_view<T> || is_strided<T>) {
    return detail::is_private_to_parent(argument.data());
  } else if constexpr (std::is_convertible_v<T, const void*> && std::is_pointer_v<T>) {
    return argument != nullptr && (__isLocal(argument) || __isShared(argument));
  } else {
    return false;
  }
}

/// Makes a launch from device code. All such launches pass through here.
template <class... P>
__device__ void launch_on_device([[maybe_unused]] const Config& config,
                                 [[maybe_unused]] void (*kernel)(P...),
                                 [[maybe_unused]] const P&... arguments) {
#ifndef __CUDACC_RDC__
  MUDA_LIKE_DETAIL_REFUSE_IN_DEVICE_CODE(
      a_launch_in_device_code_needs_rdc__call_muda_like_enable_device_launch);
#elif defined(__CUDA_ARCH__)
  constexpr ParameterLayout<P...> layout;
  if constexpr (layout.offsets[sizeof...(P)] > 4096) {
    MUDA_LIKE_DETAIL_REFUSE_IN_DEVICE_CODE(a_launch_in_device_code_takes_at_most_4_KB_of_arguments);
  }
  const char* problem = nullptr;
  if (config.stream != TailLaunch::get() && config.stream != FireAndForget::get()) {
    problem =
        "wrong stream: a launch in device code needs Stream::TailLaunch or Stream::FireAndForget";
  } else if (config.cooperative || config.clustered) {
    problem = "a launch in device code cannot be cooperative or clustered";
  } else if (MUDA_LIKE_CHECKS != 0 && (detail::is_private_to_parent(arguments) || ...)) {
    problem = "a pointer to local or shared memory was passed to a child kernel";
  }
  if (problem != nullptr) [[unlikely]] {
    refuse_launch(config.where, {problem});
    return;
  }

  // These two calls are what <<<>>> compiles to. Calling them directly gives the status, so there
  // is no need to clear and read the thread's last error around every launch.
  void* const buffer =
      cudaGetParameterBufferV2(reinterpret_cast<void*>(kernel), config.grid.narrow(),
                               config.block.narrow(), static_cast<unsigned>(config.bytes));
  cudaError_t status = cudaErrorLaunchPendingCountExceeded;
  if (buffer != nullptr) {
    [[maybe_unused]] int i = 0;
    (new (static_cast<char*>(buffer) + layout.offsets[i++]) P(arguments), ...);
    status = cudaLaunchDeviceV2(buffer, config.stream);
    if (status == cudaSuccess) return;
  }
  if (const cudaError_t last = cudaGetLastError(); buffer == nullptr && last != cudaSuccess) {
    status = last;
  }
  refuse_launch(config.where,
                {config.bytes <= 48 * 1024 || status == cudaErrorLaunchPendingCountExceeded
                     ? "a launch of %lld blocks of %lld threads failed"
                     : "a launch of %lld blocks of %lld threads failed (its %lld bytes of "
                       "shared memory may need allow_shared_memory)",
                 config.grid.size(), config.block.size(), config.bytes},
                status);
#endif
}

}  // namespace muda_like::detail
