// One small kernel that stands in for `cudaMemcpyAsync` and `cudaMemsetAsync`.
//
// A copy after a kernel makes the GPU change engines, which takes longer than a small step does. A
// kernel instead overlaps the one before it. That matters for reading a sum on the host, and for
// growing a small buffer. A kernel also takes its arguments before its launch returns, which CUDA
// does not promise for the source of a copy, so small values travel to the device as arguments.
#pragma once
#include <bit>
#include <cstring>

#include "muda_like/runtime/overlap.cuh"
#include "muda_like/stream/recording.hpp"
#include "muda_like/view/extent.cuh"

namespace muda_like::detail {

/// Sets the first `total` bytes at `to`: `kept` of them from `from`, and the rest to zero. Both
/// addresses are aligned to 16 bytes.
struct ByteMove {
  char* to;
  const char* from;
  std::size_t kept, total;
};

/// A `ByteMove` that carries its source with it.
struct ByteWrite {
  char* to;
  std::size_t kept, total;
  alignas(16) char from[1024];
};

template <class Move>
__global__ void move_bytes(const __grid_constant__ Move move) {
  const std::size_t first = 16 * (std::size_t{blockIdx.x} * blockDim.x + threadIdx.x);
  if (!wait_for_previous(false)) return;
  const std::size_t past = first + 16;
  if (past <= move.kept) {
    *reinterpret_cast<uint4*>(move.to + first) = *reinterpret_cast<const uint4*>(move.from + first);
  } else if (first >= move.kept && past <= move.total) {
    *reinterpret_cast<uint4*>(move.to + first) = {};
  } else {
#pragma unroll 1
    for (std::size_t i = first; i < past && i < move.total; ++i)
      move.to[i] = i < move.kept ? move.from[i] : 0;
  }
}

/// Returns the properties of that kernel, or null if CUDA does not have it. That is so in the
/// constructors of objects at namespace scope, and in code that was built for another GPU. The
/// first call loads the kernel, which can wait for the device and needs memory, so a new owner
/// calls this long before it is read, written or grown.
template <class Move>
MUDA_LIKE_DETAIL_LOCAL const KernelProperties* load_byte_move(int device, Where where) {
  try {
    return &cached_properties_of(reinterpret_cast<const void*>(move_bytes<Move>), device, where);
  } catch (const Error& error) {
    const cudaError_t code = error.code();
    if (code != cudaErrorInvalidResourceHandle && code != cudaErrorInvalidDeviceFunction &&
        code != cudaErrorNoKernelImageForDevice)
      throw;
    return nullptr;
  }
}

/// Enqueues the move on `stream`, whose `device` must be current. Returns false, and does nothing,
/// if CUDA does not have the kernel.
template <class Move>
MUDA_LIKE_DETAIL_LOCAL bool launch_move(Move& move, int device, cudaStream_t stream, Where where) {
  const KernelProperties* const properties = detail::load_byte_move<Move>(device, where);
  if (properties == nullptr) return false;
  cudaLaunchAttribute overlap{};
  overlap.id = cudaLaunchAttributeProgrammaticStreamSerialization;
  overlap.val.programmaticStreamSerializationAllowed = 1;
  const bool overlaps = recording() == nullptr && has_sm90_code(*properties);
  const std::int64_t chunks = ceil_div(static_cast<std::int64_t>(move.total), 16);
  const cudaLaunchConfig_t config{dim3{static_cast<unsigned>(ceil_div(chunks, 512))},
                                  dim3{static_cast<unsigned>(min_of(chunks, 512))},
                                  0,
                                  stream,
                                  &overlap,
                                  overlaps ? 1U : 0U};
  void* arguments[] = {&move};
  check(cudaLaunchKernelExC(&config, properties->kernel, arguments), "moving memory", where);
  return true;
}

/// Enqueues the move on `stream`, whose `device` must be current.
inline void enqueue(ByteMove move, int device, cudaStream_t stream, Where where) {
  if (move.total == 0 || detail::launch_move(move, device, stream, where)) return;
  check(cudaMemcpyAsync(move.to, move.from, move.kept, cudaMemcpyDefault, stream), "moving memory",
        where);
  if (move.kept == move.total) return;
  check(cudaMemsetAsync(move.to + move.kept, 0, move.total - move.kept, stream), "moving memory",
        where);
}

/// One of a device's slots of pinned memory, through which a small value reaches the host.
class ReadSlot : NotCopyable {
 public:
  /// Takes a slot if one is free and `bytes` fit.
  ReadSlot(int device, std::size_t bytes) : device_{device} {
    if (bytes > sizeof FaultRecord::read_slots[0]) return;
    std::atomic<std::uint16_t>& taken = contexts[device].taken_read_slots;
    for (std::uint16_t seen = taken; seen != UINT16_MAX && number_ < 0;) {
      const int number = std::countr_one(seen);
      if (taken.compare_exchange_weak(seen, static_cast<std::uint16_t>(seen | 1U << number)))
        number_ = number;
    }
  }
  ~ReadSlot() {
    if (number_ >= 0)
      contexts[device_].taken_read_slots ^= static_cast<std::uint16_t>(1U << number_);
  }

  explicit operator bool() const { return number_ >= 0; }
  [[nodiscard]] char* on_host() const { return fault_records[device_].read_slots[number_]; }
  [[nodiscard]] char* on_device() const { return contexts[device_].mapped->read_slots[number_]; }

 private:
  int device_;
  int number_ = -1;
};

}  // namespace muda_like::detail
