#include <cuda.h>

#include <algorithm>
#include <cstdint>
#include <cstdlib>
#include <cstring>
#include <set>
#include <utility>

#include "tests/support/stand_in/stand_in.hpp"

using namespace stand_in;

namespace {

thread_local cudaError_t last_error = cudaSuccess;
thread_local bool releasing = false;
std::set<const void*>& registered = *new std::set<const void*>;

template <class Handle>
cudaError_t make(Handle* handle, const char* kind, std::size_t bytes = 1) {
  if (bytes > state().memory) return failure(cudaErrorMemoryAllocation);
  *handle = static_cast<Handle>(acquire(kind, bytes));
  return cudaSuccess;
}

// A release that is told to fail still releases, or every such failure would count as a leak.
cudaError_t destroy(const char* name, void* handle, const char* kind) {
  const Call call{name};
  release(handle, kind);
  return call.status();
}

cudaError_t succeed(const char* name) { return Call{name}.status(); }

}  // namespace

State& stand_in::state() {
  static auto* const it = new State;
  return *it;
}

Call::Call(const char* name) : status_{state().always} {
  ++state().calls[name];
  if (std::exchange(state().fail_in, std::max(state().fail_in - 1, -1)) == 0) {
    state().failed = releasing ? "a release" : name;
    status_ = state().failure;
  }
  if (status_ != cudaSuccess) failure(status_);
}

cudaError_t stand_in::failure(cudaError_t status) { return last_error = status; }

void* stand_in::acquire(const char* kind, std::size_t bytes) {
  void* handle = nullptr;
  if (posix_memalign(&handle, 256, bytes) != 0) std::abort();
  std::memset(handle, 0xAB, bytes);
  state().live[handle] = {kind, device, bytes};
  return handle;
}

bool stand_in::release(void* handle, const char* kind) {
  const auto found = state().live.find(handle);
  if (found == state().live.end() || found->second.kind != kind) {
    state().misuses.push_back(std::string{"released a dead "} + kind);
    return false;
  }
  if (found->second.device != device)
    state().misuses.push_back(std::string{"wrong device for "} + kind);
  state().live.erase(found);
  std::free(handle);
  return true;
}

void stand_in::submit(cudaStream_t stream, cudaGraphNodeType type,
                      const std::function<void()>& action) {
  if (captured(stream, type, action) || !action) return;
  state().is_lazy ? state().queued.push_back(action) : action();
}

// NOLINTBEGIN(bugprone-reserved-identifier,readability-named-parameter)
extern "C" {

void** __cudaRegisterFatBinary(void*) { return nullptr; }
void __cudaRegisterFatBinaryEnd(void**) {}
void __cudaUnregisterFatBinary(void**) {}
void __cudaRegisterFunction() {}
void __cudaRegisterVar() {}
void __cudaInitModule() {}
// Referred to by the stubs behind <<<>>>, which the library never uses.
void __cudaPopCallConfiguration() { std::abort(); }
void __cudaGetKernel() { std::abort(); }
void __cudaLaunchKernel() { std::abort(); }
cudaError_t cudaLaunchKernel(const void*, dim3, dim3, void**, size_t, cudaStream_t) {
  std::abort();
}

const char* cudaGetErrorName(cudaError_t) { return "cudaErrorOfTheStandIn"; }
const char* cudaGetErrorString(cudaError_t) { return "injected"; }
// The library brackets the release of a handle with these two.
cudaError_t cudaPeekAtLastError() {
  releasing = true;
  return last_error;
}
cudaError_t cudaGetLastError() {
  releasing = false;
  return std::exchange(last_error, cudaSuccess);
}
cudaError_t cudaThreadExchangeStreamCaptureMode(cudaStreamCaptureMode*) { return cudaSuccess; }

// A stream with a part of the multiprocessors has a green context. The driver's query about
// captures always fails, which leaves it to the runtime.
cudaError_t cudaGetDriverEntryPointByVersion(const char* name, void** function, unsigned,
                                             unsigned long long, cudaDriverEntryPointQueryResult*) {
  const auto is_capturing = +[](cudaStream_t, cudaStreamCaptureStatus*) { return 1; };
  const auto green_context = +[](cudaStream_t, void** green) {
    *green = state().stream_sms < 132 ? &state() : nullptr;
    return 0;
  };
  const auto resource = +[](void*, CUdevResource* share, CUdevResourceType) {
    share->sm.smCount = static_cast<unsigned>(state().stream_sms);
    return 0;
  };
  const std::map<std::string, void*> functions{
      {"cuStreamIsCapturing", reinterpret_cast<void*>(is_capturing)},
      {"cuStreamGetGreenCtx", reinterpret_cast<void*>(green_context)},
      {"cuGreenCtxGetDevResource", reinterpret_cast<void*>(resource)}};
  *function = functions.at(name);
  return cudaSuccess;
}

cudaError_t cudaGetDeviceCount(int* count) {
  *count = state().counting == cudaSuccess ? 2 : 0;
  return state().counting;
}
cudaError_t cudaDriverGetVersion(int* version) {
  *version = state().driver;
  return cudaSuccess;
}
cudaError_t cudaGetDevice(int* current) {
  STAND_IN_CALL;
  *current = device;
  return cudaSuccess;
}
cudaError_t cudaSetDevice(int next) {
  STAND_IN_CALL;
  device = next;
  return cudaSuccess;
}
cudaError_t cudaDeviceSynchronize() { return succeed(__func__); }

cudaError_t cudaDeviceGetAttribute(int* value, cudaDeviceAttr attribute, int) {
  STAND_IN_CALL;
  const std::map<cudaDeviceAttr, int> values{
      {cudaDevAttrMultiProcessorCount, 132},
      {cudaDevAttrMaxThreadsPerMultiProcessor, state().threads_per_sm},
      {cudaDevAttrMaxSharedMemoryPerBlockOptin, 232'448},
      {cudaDevAttrMaxPitch, INT32_MAX},
      {cudaDevAttrMemoryPoolsSupported, state().has_pools},
      {cudaDevAttrClusterLaunch, state().has_clusters},
      {cudaDevAttrMpsEnabled, state().has_mps}};
  *value = values.at(attribute);
  return cudaSuccess;
}

cudaError_t cudaMalloc(void** p, size_t bytes) {
  STAND_IN_CALL;
  return make(p, "memory", bytes);
}
cudaError_t cudaMallocHost(void** p, size_t bytes) {
  STAND_IN_CALL;
  return make(p, "pinned", bytes);
}
cudaError_t cudaMallocAsync(void** p, size_t bytes, cudaStream_t) {
  STAND_IN_CALL;
  return state().has_pools ? make(p, "memory", bytes) : failure(cudaErrorNotSupported);
}
cudaError_t cudaMallocFromPoolAsync(void** p, size_t bytes, cudaMemPool_t, cudaStream_t) {
  STAND_IN_CALL;
  return make(p, "memory", bytes);
}
cudaError_t cudaFree(void* p) { return destroy(__func__, p, "memory"); }
cudaError_t cudaFreeHost(void* p) { return destroy(__func__, p, "pinned"); }
cudaError_t cudaFreeAsync(void* p, cudaStream_t) {
  STAND_IN_CALL;
  if (!state().has_pools) state().misuses.emplace_back("cudaFreeAsync with no pools");
  const auto free = [p] { release(p, "memory"); };
  state().is_lazy ? state().queued.push_back(free) : free();
  return cudaSuccess;
}
cudaError_t cudaMemGetInfo(size_t* free, size_t* total) {
  STAND_IN_CALL;
  *free = *total = state().memory;
  return cudaSuccess;
}
cudaError_t cudaMemPoolCreate(cudaMemPool_t* pool, const cudaMemPoolProps*) {
  STAND_IN_CALL;
  return state().has_pools ? make(pool, "pool") : failure(cudaErrorNotSupported);
}
cudaError_t cudaMemPoolDestroy(cudaMemPool_t pool) { return destroy(__func__, pool, "pool"); }
cudaError_t cudaDeviceGetMemPool(cudaMemPool_t*, int) { return succeed(__func__); }
cudaError_t cudaMemPoolGetAttribute(cudaMemPool_t, cudaMemPoolAttr, void*) {
  return succeed(__func__);
}
cudaError_t cudaMemPoolTrimTo(cudaMemPool_t, size_t) { return succeed(__func__); }
cudaError_t cudaStreamGetPriority(cudaStream_t, int*) { return succeed(__func__); }
cudaError_t cudaOccupancyMaxPotentialClusterSize(int* size, const void*,
                                                 const cudaLaunchConfig_t*) {
  *size = state().largest_cluster;
  return succeed(__func__);
}
cudaError_t cudaOccupancyMaxActiveClusters(int* count, const void*,
                                           const cudaLaunchConfig_t* config) {
  STAND_IN_CALL;
  if (!state().has_clusters) return failure(cudaErrorNotSupported);
  *count = 2 * state().stream_sms / static_cast<int>(config->gridDim.x);
  return cudaSuccess;
}
cudaError_t cudaMemPoolSetAttribute(cudaMemPool_t, cudaMemPoolAttr, void*) {
  return succeed(__func__);
}
cudaError_t cudaHostRegister(void* p, size_t, unsigned) {
  STAND_IN_CALL;
  registered.insert(p);
  return cudaSuccess;
}
cudaError_t cudaHostGetDevicePointer(void** to, void* from, unsigned) {
  STAND_IN_CALL;
  *to = from;
  return cudaSuccess;
}
cudaError_t cudaMemcpyToSymbolAsync(const void*, const void*, size_t, size_t, cudaMemcpyKind,
                                    cudaStream_t) {
  return succeed(__func__);
}

cudaError_t cudaDeviceReset() {
  registered.clear();
  while (!state().live.empty()) {
    const auto [handle, resource] = *state().live.begin();
    const int previous = std::exchange(device, resource.device);
    release(const_cast<void*>(handle), resource.kind.c_str());
    device = previous;
  }
  return cudaSuccess;
}

cudaError_t cudaPointerGetAttributes(cudaPointerAttributes* attributes, const void* p) {
  STAND_IN_CALL;
  attributes->type = registered.contains(p) ? cudaMemoryTypeHost : cudaMemoryTypeUnregistered;
  if (auto block = state().live.upper_bound(p); block != state().live.begin()) {
    const auto& [first, resource] = *--block;
    if (p < static_cast<const char*>(first) + resource.bytes)
      attributes->type = resource.kind == "pinned" ? cudaMemoryTypeHost : cudaMemoryTypeDevice;
  }
  const bool is_mapped = attributes->type == cudaMemoryTypeDevice ||
                         (attributes->type == cudaMemoryTypeHost && state().maps_in_place);
  attributes->devicePointer = is_mapped ? const_cast<void*>(p) : nullptr;
  return cudaSuccess;
}

cudaError_t cudaMemcpyAsync(void* to, const void* from, size_t bytes, cudaMemcpyKind,
                            cudaStream_t s) {
  STAND_IN_CALL;
  submit(s, cudaGraphNodeTypeMemcpy, [=] { std::memcpy(to, from, bytes); });
  return cudaSuccess;
}

cudaError_t cudaMemcpy3DAsync(const cudaMemcpy3DParms* given, cudaStream_t s) {
  STAND_IN_CALL;
  submit(s, cudaGraphNodeTypeMemcpy, [copy = *given] {
    for (std::size_t z = 0; z < copy.extent.depth; ++z) {
      for (std::size_t y = 0; y < copy.extent.height; ++y) {
        const auto row = [&](cudaPitchedPtr side) {
          return static_cast<char*>(side.ptr) + (z * side.ysize + y) * side.pitch;
        };
        std::memcpy(row(copy.dstPtr), row(copy.srcPtr), copy.extent.width);
      }
    }
  });
  return cudaSuccess;
}

cudaError_t cudaMemsetAsync(void* to, int value, size_t bytes, cudaStream_t s) {
  STAND_IN_CALL;
  submit(s, cudaGraphNodeTypeMemset, [=] { std::memset(to, value, bytes); });
  return cudaSuccess;
}

cudaError_t cudaStreamCreateWithFlags(cudaStream_t* s, unsigned) {
  *s = reinterpret_cast<cudaStream_t>(s);  // A call that fails can leave a handle.
  STAND_IN_CALL;
  return make(s, "stream");
}
cudaError_t cudaStreamCreateWithPriority(cudaStream_t* s, unsigned, int) {
  *s = reinterpret_cast<cudaStream_t>(s);
  STAND_IN_CALL;
  return make(s, "stream");
}
cudaError_t cudaStreamDestroy(cudaStream_t s) { return destroy(__func__, s, "stream"); }
cudaError_t cudaStreamSynchronize(cudaStream_t s) {
  STAND_IN_CALL;
  if (s != cudaStreamLegacy && !state().live.contains(s))
    state().misuses.emplace_back("a dead stream");
  for (const auto& action : std::exchange(state().queued, {})) action();
  return cudaSuccess;
}
cudaError_t cudaStreamGetDevice(cudaStream_t s, int* of) {
  STAND_IN_CALL;
  *of = state().live.contains(s) ? state().live[s].device : device;
  return cudaSuccess;
}
cudaError_t cudaStreamQuery(cudaStream_t) { return succeed(__func__); }
cudaError_t cudaEventCreateWithFlags(cudaEvent_t* e, unsigned) {
  STAND_IN_CALL;
  return make(e, "event");
}
cudaError_t cudaEventDestroy(cudaEvent_t e) { return destroy(__func__, e, "event"); }
cudaError_t cudaEventSynchronize(cudaEvent_t) { return succeed(__func__); }
cudaError_t cudaEventQuery(cudaEvent_t) { return succeed(__func__); }
cudaError_t cudaEventElapsedTime(float* ms, cudaEvent_t, cudaEvent_t) {
  STAND_IN_CALL;
  *ms = 1;
  return cudaSuccess;
}

cudaError_t cudaDeviceSetLimit(cudaLimit, size_t) { return succeed(__func__); }
cudaError_t cudaDeviceGetLimit(size_t* value, cudaLimit) {
  STAND_IN_CALL;
  *value = 4096;
  return cudaSuccess;
}
cudaError_t cudaFuncSetAttribute(const void*, cudaFuncAttribute, int) { return succeed(__func__); }

cudaError_t cudaFuncGetAttributes(cudaFuncAttributes* attributes, const void*) {
  STAND_IN_CALL;
  attributes->sharedSizeBytes = state().static_bytes;
  attributes->maxThreadsPerBlock = 1024;
  attributes->numRegs = state().registers;
  attributes->ptxVersion = state().ptx;
  return cudaSuccess;
}

cudaError_t cudaOccupancyMaxActiveBlocksPerMultiprocessor(int* blocks, const void*, int threads,
                                                          size_t) {
  STAND_IN_CALL;
  *blocks = std::min(state().threads_per_sm / threads,
                     state().shared_bytes_per_sm / std::max(state().static_bytes, 1));
  return cudaSuccess;
}

cudaError_t cudaLaunchKernelExC(const cudaLaunchConfig_t* c, const void* kernel, void** arguments) {
  STAND_IN_CALL;
  Launch launch{kernel,    c->gridDim, c->blockDim, {},   c->dynamicSmemBytes,
                c->stream, device,     false,       false};
  for (const cudaLaunchAttribute* a = c->attrs; a != c->attrs + c->numAttrs; ++a) {
    launch.overlap |= a->id == cudaLaunchAttributeProgrammaticStreamSerialization;
    launch.cooperative |= a->id == cudaLaunchAttributeCooperative;
    if (a->id == cudaLaunchAttributeClusterDimension) launch.cluster.x = a->val.clusterDim.x;
  }
  state().last = launch;
  ++state().launches;
  if (state().read_arguments) state().read_arguments(arguments);
  const auto found = state().emulated.find(kernel);
  const auto effect = found != state().emulated.end() ? found->second(arguments) : nullptr;
  submit(c->stream, cudaGraphNodeTypeKernel, effect);
  return cudaSuccess;
}

cudaError_t cudaLaunchHostFunc(cudaStream_t s, cudaHostFn_t function, void* data) {
  STAND_IN_CALL;
  submit(s, cudaGraphNodeTypeHost, [=] { function(data); });
  return cudaSuccess;
}

}  // extern "C"
// NOLINTEND(bugprone-reserved-identifier,readability-named-parameter)
