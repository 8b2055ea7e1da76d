// The words through which the blocks of one kernel tell each other something.
#pragma once
#include <cstdint>

namespace muda_like::detail {

/// A word in device memory through which blocks signal. It has a cache line to itself.
class alignas(128) Signal {
 public:
  /// A relaxed store: the reader may see it before this block's earlier writes.
  __device__ void store_relaxed(unsigned value) {
    asm volatile("st.relaxed.gpu.u32 [%0], %1;" : : "l"(&word_), "r"(value) : "memory");
  }
  /// After these two, a reader that sees the new value also sees this block's earlier writes.
  __device__ void store_release(unsigned value) {
    asm volatile("st.release.gpu.u32 [%0], %1;" : : "l"(&word_), "r"(value) : "memory");
  }
  __device__ void increment_release() {
    asm volatile("red.release.gpu.add.u32 [%0], 1;" : : "l"(&word_) : "memory");
  }

  [[nodiscard]] __device__ unsigned load_acquire() const {
    unsigned value = 0;
    asm volatile("ld.acquire.gpu.u32 %0, [%1];" : "=r"(value) : "l"(&word_) : "memory");
    return value;
  }
  /// Spins until the word, which may wrap, has reached `least`, and returns it.
  __device__ unsigned wait_for(unsigned least) const {  // NOLINT(modernize-use-nodiscard)
    for (;;) {
      if (const unsigned value = load_acquire(); static_cast<int>(value - least) >= 0) return value;
    }
  }

 private:
  unsigned word_;
};

/// A small value and a number that tells it from an older one, which one access reads or writes
/// together. The first 16 bytes of a small `DeviceVar` are one too.
struct alignas(16) Versioned {
  __device__ void store(Versioned next) {
    asm volatile("{ .reg .b128 v; mov.b128 v, {%1, %2}; st.relaxed.gpu.b128 [%0], v; }"
                 :
                 : "l"(this), "l"(next.bits), "l"(next.version)
                 : "memory");
  }
  [[nodiscard]] __device__ Versioned load() const {
    Versioned now{};
    asm volatile("{ .reg .b128 v; ld.relaxed.gpu.b128 v, [%2]; mov.b128 {%0, %1}, v; }"
                 : "=l"(now.bits), "=l"(now.version)
                 : "l"(this)
                 : "memory");
    return now;
  }

  std::uint64_t bits, version;
};

/// Waits for all the threads of the cluster, after which each sees the writes of all. Only a kernel
/// that was compiled for sm_90 or later is ever launched as a cluster.
__device__ inline void cluster_barrier() {
#if defined(__CUDA_ARCH__) && __CUDA_ARCH__ >= 900
  asm volatile("barrier.cluster.arrive; barrier.cluster.wait;" : : : "memory");
#endif
}

/// Returns the address that this block's shared variable has in another `block` of the cluster.
template <class T>
__device__ T* in_block_of_cluster(T* variable, [[maybe_unused]] unsigned block) {
#if defined(__CUDA_ARCH__) && __CUDA_ARCH__ >= 900
  asm("mapa.u64 %0, %0, %1;" : "+l"(variable) : "r"(block));
#endif
  return variable;
}

}  // namespace muda_like::detail
