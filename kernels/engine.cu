#include "kernels/engine.cuh"

namespace physics {

Executor executor_of(Device device) {
  if (device.is_gpu) return Executor::gpu();
  return device.threads == 0 ? Executor::host() : Executor::host(device.threads);
}

Device Device::best() { return {Executor::best().is_gpu()}; }

int Device::thread_count() const { return executor_of(*this).threads(); }

}  // namespace physics
