// A recording stand-in for the CUDA runtime, with two devices. Memory is host memory, copies and
// host functions run at once, and most kernels are only noted.
#pragma once
#include <cuda_runtime_api.h>

#include <functional>
#include <map>
#include <mutex>
#include <set>
#include <string>
#include <vector>

namespace stand_in {

struct Launch {
  const void* kernel;
  dim3 grid, block, cluster;
  std::size_t bytes;
  cudaStream_t stream;
  int device;
  bool overlap, cooperative;
};

struct Resource {
  std::string kind;
  int device;
  std::size_t bytes;
};

struct State {
  std::recursive_mutex lock;
  std::map<const void*, Resource> live;
  std::vector<std::string> misuses;  ///< Double releases, and calls on the wrong device.
  std::map<std::string_view, int> calls;
  std::set<int> worked_on;  ///< The devices that were current at copies, fills and launches.
  long launches = 0;
  Launch last{};
  std::function<void(void**)> read_arguments;
  /// For the few kernels whose effect matters, a function that turns the arguments into that
  /// effect.
  std::map<const void*, std::function<void()> (*)(void**)> emulated;

  int fail_in = -1;  ///< The call that many from now fails.
  cudaError_t failure = cudaErrorUnknown;
  std::string failed;
  cudaError_t always = cudaSuccess;
  std::size_t memory = std::size_t{1} << 26;
  cudaError_t counting = cudaSuccess;  ///< What counting the devices gives.
  int driver = 13'000;
  int ptx = 90;
  int stream_sms = 132;  ///< The multiprocessors that a stream may use.
  int threads_per_sm = 2048;
  int shared_bytes_per_sm = 228 << 10;
  int largest_cluster = 16;
  /// These two are what a kernel has when it is first asked about.
  int registers = 32;
  int static_bytes = 4;
  bool has_pools = true;
  bool has_clusters = true;
  bool has_mps = false;
  /// If this is false, kernels see pinned host memory at another address, as under WSL2.
  bool maps_in_place = true;
  /// If this is true, copies and kernels wait in `queued` for the next synchronize, as they may on
  /// a system that needs no staging of pageable memory.
  bool is_lazy = false;
  std::vector<std::function<void()>> queued;
  bool reject_instantiation = false;
};

State& state();
inline thread_local int device = 0;

/// Notes a call, holds the lock, and says whether the call is to fail.
class Call {
 public:
  explicit Call(const char* name);
  [[nodiscard]] cudaError_t status() const { return status_; }

 private:
  std::lock_guard<std::recursive_mutex> guard_{state().lock};
  cudaError_t status_;
};

cudaError_t failure(cudaError_t status);
void* acquire(const char* kind, std::size_t bytes = 1);
/// False, and noted as a misuse, unless `handle` is live.
bool release(void* handle, const char* kind);

/// Adds a node if `stream` is capturing.
bool captured(cudaStream_t stream, cudaGraphNodeType type, std::function<void()> action = {});

/// Adds `action` to the capture of `stream` or to the queue, or else runs it now.
void submit(cudaStream_t stream, cudaGraphNodeType type, const std::function<void()>& action);

}  // namespace stand_in

#define STAND_IN_CALL                  \
  const stand_in::Call call{__func__}; \
  if (call.status() != cudaSuccess) return call.status()
