// The library's state for each device: a stream of its own, its memory pools, and the fault
// record, whose address every translation unit's kernels must know.
//
// All of it is set up on first use. It is set up again after `cudaDeviceReset`, which the library
// notices because a reset unpins the fault record. Loading a shared library adds translation units,
// so `context` also installs the record again whenever the list of units has changed.
#pragma once
#include <map>
#include <memory>
#include <vector>

#include "muda_like/runtime/device.hpp"

namespace muda_like::detail {

/// Tells the kernels of one translation unit where the fault record is. A unit of relocatable
/// device code also sets `architecture` to the `__CUDA_ARCH__` with which it was compiled.
using Installer = cudaError_t (*)(FaultRecord* record, int* architecture, cudaStream_t stream);

/// The installers of all loaded translation units. `version` advances whenever they change.
struct Modules {
  std::mutex lock;
  std::vector<Installer> installers;
  std::atomic<unsigned> version = 1;
  std::atomic<bool> has_used_a_gpu;  ///< It is true once any device has been set up.
};

inline Modules& modules() { return process_wide<Shared::modules, Modules>(); }

/// What must be wound up before one executable or shared library is unloaded.
struct Binary {
  std::atomic<int> units;              ///< Its translation units that are still loaded.
  std::atomic<int> pending_callbacks;  ///< The calls of its code that the ends of graphs will make.
};

MUDA_LIKE_DETAIL_LOCAL inline Binary& this_binary() {
  static constinit Binary binary{};
  return binary;
}

/// An executable graph that is no longer needed, but whose destruction would wait (see idle.hpp).
struct RetiredGraph {
  cudaGraphExec_t executable;
  cudaGraph_t source;    ///< It shares state with the executable, so it is destroyed with it.
  cudaEvent_t finished;  ///< It follows the last launch, and is null if the graph is not for reuse.
  std::uint64_t shape;
};

/// The user's allocator behind one type (see memory/allocator.hpp).
struct Allocator : NotCopyable {
  virtual ~Allocator() = default;
  virtual void* allocate(std::size_t bytes, cudaStream_t stream) = 0;
  virtual void deallocate(void* address, std::size_t bytes, cudaStream_t stream) = 0;
};

/// Memory that a user's allocator has given, and to which it must go back.
struct Loan {
  std::shared_ptr<Allocator> from;
  std::size_t bytes;
};

/// The live temporaries of one stream (see memory/temporary.hpp).
struct StreamUsers {
  std::size_t count;
  bool own_the_stream;  ///< It is true once the stream's owner has let it go.
};

/// What memory is for, which decides its pool.
enum class Use : std::uint8_t { owner, temporary, scratch };

/// What the library keeps for one device.
struct Context {
  std::atomic<cudaMemPool_t>& pool(Use use) { return pools[static_cast<int>(use)]; }

  std::atomic<unsigned> installed;   ///< The version of `modules()` that has the fault record.
  std::atomic<unsigned> generation;  ///< It advances at first use and after each reset.
  std::atomic<bool> has_older_relocatable_code;  ///< Some such unit is built for less than sm_90.
  cudaStream_t service;  ///< It takes work that belongs to none of the user's streams.
  FaultRecord* mapped;   ///< The address at which kernels see the fault record.
  std::atomic<std::uint16_t> taken_read_slots;
  /// A byte from `cudaMalloc`. Beside it the byte of `wait_for_device` costs 3 µs instead of 60.
  void* anchor;
  std::size_t total_bytes;      ///< The size of the device's memory.
  std::atomic<bool> has_pools;  ///< Some virtual GPUs have no memory pools.
  /// There is a pool for each `Use`, which is null until it is needed.
  std::atomic<cudaMemPool_t> pools[3];
  std::atomic<bool> has_had_allocator;  ///< Until then, allocating need not take the lock.
  std::mutex lock;                      ///< It guards the members below.
  std::vector<RetiredGraph> retired;
  std::shared_ptr<Allocator> allocator;
  std::map<void*, Loan> loans;
  std::map<cudaStream_t, StreamUsers> temporaries;
};

inline constexpr PerDevice<Shared::contexts, Context> contexts;

/// What kind of memory an address is in.
struct Residence {
  bool is_pageable;
  bool is_on_device;
  /// It is true if a kernel may use the address as it is. That is not so for pageable memory, nor
  /// for registered memory on a system that gives kernels another address for it, as WSL2 does.
  bool suits_kernels;
};

inline Residence residence_of(const void* address, Where where) {
  cudaPointerAttributes attributes{};
  check(cudaPointerGetAttributes(&attributes, address), "cudaPointerGetAttributes", where);
  const bool is_pageable = attributes.type == cudaMemoryTypeUnregistered;
  const bool is_on_device = attributes.type == cudaMemoryTypeDevice;
  return {is_pageable, is_on_device,
          is_on_device || (!is_pageable && attributes.devicePointer == address)};
}

/// Gives every translation unit the address of `record`. Returns false if that must be done again:
/// CUDA learns of relocatable device code only after the constructors of objects at namespace scope
/// have run.
inline bool install_everywhere(FaultRecord* record, Context& it, Where where) {
  bool complete = true;
  for (const Installer install : modules().installers) {
    int architecture = 900;
    const cudaError_t status = install(record, &architecture, it.service);
    if (architecture < 900) it.has_older_relocatable_code = true;
    // A unit built for other GPUs cannot run here, so it has nothing to report.
    if (status != cudaErrorInvalidSymbol && status != cudaErrorNoKernelImageForDevice) {
      check(status, "cudaMemcpyToSymbol", where);
    }
    complete = complete && status != cudaErrorInvalidSymbol;
  }
  return complete;
}

/// Returns the context of `device`, which must be current, after setting up whatever is missing.
inline Context& context(int device, Where where) {
  Context& it = contexts[device];
  FaultRecord& record = fault_records[device];
  if (!residence_of(&record, where).is_pageable && it.installed == modules().version) return it;

  const std::lock_guard guard{modules().lock};
  const RelaxedCapture relaxed;
  if (residence_of(&record, where).is_pageable) {
    it.installed = 0;
    it.service = nullptr;
    it.anchor = nullptr;
    for (auto& pool : it.pools) pool = nullptr;
    ++it.generation;
    modules().has_used_a_gpu = true;
    const std::lock_guard lists_guard{it.lock};
    it.retired.clear();
    it.loans.clear();
    it.temporaries.clear();
    record.of[Fault::fatal] = {};
    check(cudaHostRegister(&record, sizeof record, cudaHostRegisterMapped), "cudaHostRegister",
          where);
  }
  if (it.service == nullptr) {
    std::size_t free = 0;
    check(cudaMemGetInfo(&free, &it.total_bytes), "cudaMemGetInfo", where);
    it.has_pools = device_attribute(cudaDevAttrMemoryPoolsSupported, device, where) != 0;
    cudaStream_t service = nullptr;  // A call that fails may still write a handle.
    check(cudaStreamCreateWithFlags(&service, cudaStreamNonBlocking), "cudaStreamCreate", where);
    it.service = service;
    if (cudaMalloc(&it.anchor, 1) != cudaSuccess) cudaGetLastError();  // The device may be full.
  }
  void* mapped = nullptr;
  check(cudaHostGetDevicePointer(&mapped, &record, 0), "cudaHostGetDevicePointer", where);
  if (it.mapped != mapped) it.mapped = static_cast<FaultRecord*>(mapped);
  if (install_everywhere(it.mapped, it, where)) it.installed = modules().version.load();
  return it;
}

/// Does what `context` does with no call to CUDA, at the price of not noticing a reset.
inline void prepare(int device, const Where& where) {
  if (contexts[device].installed != modules().version) [[unlikely]] {
    context(device, where);
  }
}

}  // namespace muda_like::detail
