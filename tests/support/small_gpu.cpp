// Confines a test program to a part of the GPU, which stands in for a smaller GPU.
#include <cuda.h>
#include <dlfcn.h>

#include <stdexcept>

#include "tests/support/testing.hpp"

namespace {

/// Calls a function of the driver, which the tests do not link, since it may not be installed.
template <class Function>
void call(const char* name, auto... arguments) {
  void* const driver = dlopen("libcuda.so.1", RTLD_NOW);
  if (const CUresult status = reinterpret_cast<Function*>(dlsym(driver, name))(arguments...))
    throw std::runtime_error{std::string{name} + " failed with " + std::to_string(status)};
}
#define DRIVER(name, ...) call<decltype(name)>(#name, __VA_ARGS__)

CUcontext green_context(int multiprocessors) {
  CUdevResource all{};
  CUdevResource part{};
  unsigned parts = 1;
  CUdevResourceDesc description = nullptr;
  CUgreenCtx green = nullptr;
  CUcontext context = nullptr;
  DRIVER(cuDeviceGetDevResource, 0, &all, CU_DEV_RESOURCE_TYPE_SM);
  DRIVER(cuDevSmResourceSplitByCount, &part, &parts, &all, nullptr, 0U,
         static_cast<unsigned>(multiprocessors));
  DRIVER(cuDevResourceGenerateDesc, &description, &part, 1U);
  DRIVER(cuGreenCtxCreate, &green, description, 0, CU_GREEN_CTX_DEFAULT_STREAM);
  DRIVER(cuCtxFromGreenCtx, &context, green);
  return context;
}

}  // namespace

void testing::use_small_gpu_if_asked() {
  if (small_gpu_size() == 0) return;
  static auto* const context = green_context(small_gpu_size());
  DRIVER(cuCtxSetCurrent, context);
}
