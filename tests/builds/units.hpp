// unit.cu is built several ways into static libraries, which a plain C++ program links together.
#pragma once
#include <cuda_runtime_api.h>

struct UnitReport {
  cudaStream_t default_stream, fixed_stream;
  bool overlaps;
  int count;
};

UnitReport checked_unit();
UnitReport per_thread_unit();
UnitReport sm_80_unit();
UnitReport device_launch_unit();
