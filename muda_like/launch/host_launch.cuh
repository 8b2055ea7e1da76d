#pragma once
#include <nvtx3/nvToolsExt.h>

#include "muda_like/launch/config.cuh"
#include "muda_like/launch/limits.cuh"
#include "muda_like/stream/recording.hpp"

namespace muda_like::detail {

/// Throws for a launch that CUDA refused. CUDA does not say which limit was exceeded, so this finds
/// it.
[[noreturn]] MUDA_LIKE_DETAIL_LOCAL inline void explain_failed_launch(cudaError_t status,
                                                                      const Config& config,
                                                                      const void* kernel,
                                                                      int device) {
  const Where where = config.where;
  const std::string launch =
      config.name != nullptr ? "launching \"" + std::string{config.name} + '"' : "launching";
  if (is_sticky(status)) fail(status, launch, where);
  cudaGetLastError();
  const KernelProperties properties = cached_properties_of(kernel, device, where);
  const std::int64_t threads = config.block.size();
  std::string cause;
  if (threads > properties.most_threads) {
    cause = format(
        " a block of %lld threads, where this kernel of %lld registers a thread has a "
        "limit of %lld (with -G and -rdc=true, add -maxrregcount=64)",
        threads, properties.registers, properties.most_threads);
  } else if (status == cudaErrorCooperativeLaunchTooLarge) {
    cause = format(
        " a cooperative grid of %lld blocks, over the limit of %lld, or of less on a part of the "
        "GPU",
        config.grid.size(),
        std::int64_t{properties.sms} * blocks_per_sm(kernel, threads, config.bytes, where));
  } else if (status == cudaErrorNotSupported && !config.cooperative && !config.clustered) {
    cause = " (a graph can be launched only by a kernel inside a graph)";
  } else if (status == cudaErrorInvalidClusterSize && config.clustered) {
    cause =
        format(" a cluster of %lld blocks, where the portable limit is 8", config.cluster.size());
  }
  fail(status, launch + cause, where);
}

/// Throws unless the cluster's shape divides the grid.
inline void check_cluster(const Config& config) {
  const Dims grid = config.grid;
  const Dims cluster = config.cluster;
  if (cluster.within(1, grid) && grid.x % cluster.x == 0 && grid.y % cluster.y == 0 &&
      grid.z % cluster.z == 0) {
    return;
  }
  raise(config.where,
        format("a cluster of %lld x %lld x %lld", cluster.x, cluster.y, cluster.z) +
            format(" does not divide a grid of %lld x %lld x %lld", grid.x, grid.y, grid.z),
        cudaErrorInvalidClusterSize);
}

/// Makes a launch from the host. All such launches pass through here. An ordinary one takes no lock
/// and no heap memory. The exceptions are the first on a device or after a library is loaded, the
/// first after new owners in a user's capture, one that is recorded, and one that needs more than
/// 48 KiB of shared memory.
MUDA_LIKE_DETAIL_LOCAL inline void launch_on_host(const Config& config, const void* kernel,
                                                  void** arguments) {
  const Where& where = config.where;
  const EnqueueScope scope{config.stream, "a launch", where, config.device};
  const int device = scope.device();
  prepare(device, where);

  Recording* const graph = recording();
  static constexpr KernelProperties unknown{};
  const bool asks = config.bytes > 0 || config.overlap || graph != nullptr;
  const KernelProperties& properties = asks ? cached_properties_of(kernel, device, where) : unknown;
  if (config.bytes > 0) opt_into_shared_memory(properties, config.bytes, where);

  cudaLaunchAttribute attributes[3];
  unsigned count = 0;
  if (config.overlap && (graph == nullptr || !graph->rules.for_device) &&
      has_sm90_code(properties)) {
    attributes[count].id = cudaLaunchAttributeProgrammaticStreamSerialization;
    attributes[count++].val.programmaticStreamSerializationAllowed = 1;
  }
  if (config.cooperative) {
    attributes[count].id = cudaLaunchAttributeCooperative;
    attributes[count++].val.cooperative = 1;
  }
  if (config.clustered) {
    check_cluster(config);
    const dim3 cluster = config.cluster.narrow();
    attributes[count].id = cudaLaunchAttributeClusterDimension;
    attributes[count++].val.clusterDim = {cluster.x, cluster.y, cluster.z};
  }

  const cudaLaunchConfig_t raw{config.grid.narrow(),
                               config.block.narrow(),
                               static_cast<std::size_t>(config.bytes),
                               config.stream,
                               attributes,
                               count};
  if (config.name != nullptr) nvtxRangePushA(config.name);
  const cudaError_t status =
      with_all_memory([&] { return cudaLaunchKernelExC(&raw, kernel, arguments); }, where);
  if (config.name != nullptr) nvtxRangePop();
  if (status != cudaSuccess) [[unlikely]] {
    explain_failed_launch(status, config, kernel, device);
  }
  BusyStream::exchange(config.stream);
  if (graph != nullptr) {
    name_last_node(config.stream, config.name, where);
    if (!config.clustered && !properties.has_fixed_cluster) ++graph->plain_kernels;
  }
  if (is_synchronous) [[unlikely]] {
    finish_if_synchronous(config.stream, where.of_step("Kernel"));
  }
}

}  // namespace muda_like::detail
