#pragma once
#include "muda_like/runtime/context.hpp"

#ifndef MUDA_LIKE_CHECKS
#ifdef NDEBUG
#define MUDA_LIKE_CHECKS 0
#else
#define MUDA_LIKE_CHECKS 1
#endif
#endif

namespace muda_like::detail {

// Without relocatable device code no variable can be shared between translation units, so each
// unit has its own pointer and registers a function that sets it.
static __device__ FaultRecord* unit_record;

static cudaError_t install_in_unit(FaultRecord* record, cudaStream_t stream) {
  return cudaMemcpyToSymbolAsync(static_cast<const void*>(&unit_record), &record, sizeof(void*), 0,
                                 cudaMemcpyHostToDevice, stream);
}

static const Module unit_module{install_in_unit};

struct Text {
  const char* chars = "";
  bool on_device = true;
};

/// A fault reads as `subject`, then `pattern` with its `%lld` filled from the values.
struct Message {
  const char* pattern;
  long long a = 0, b = 0, c = 0;
  Text subject{};
};

__device__ inline void write_text(FaultText& to, Text text) {
  to.on_host = text.on_device ? nullptr : text.chars;
  if (!text.on_device) return;
  int length = 0;
#pragma unroll 1
  while (text.chars[length] != '\0') ++length;
  // The end of a long path says more than its start.
  const int skip = max(0, length + 1 - static_cast<int>(sizeof to.copy));
#pragma unroll 1
  for (int i = skip; i <= length; ++i) to.copy[i - skip] = text.chars[i];
}

struct Report {
  Fault::Kind kind;
  cudaError_t code;
  Where where;
  Message message;
};

/// Records a fault for the host. With no record, prints it and traps. The details come through
/// memory: as arguments they would cost every kernel that can fail a quarter of its occupancy.
__device__ __noinline__ inline void report(const Report& details) {
  const auto& [kind, code, where, message] = details;
  if (unit_record == nullptr) {
    printf("muda_like: %s:%d: CUDA error %d: %s", where.on_device ? where.file : "line", where.line,
           static_cast<int>(code), message.subject.on_device ? message.subject.chars : "");
    printf(message.pattern, message.a, message.b, message.c);
    printf("\n");
    __trap();
  }
  Fault& fault = unit_record->of[kind];
  volatile Fault& shared = fault;
  const unsigned taken = shared.taken;
  if (shared.claimed == taken && atomicCAS(&fault.claimed, taken, taken + 1) == taken) {
    fault.code = code;
    fault.line = where.line;
    fault.values[0] = message.a;
    fault.values[1] = message.b;
    fault.values[2] = message.c;
    fault.block = blockIdx;
    fault.thread = threadIdx;
    write_text(fault.file, {where.file, where.on_device});
    write_text(fault.subject, message.subject);
    write_text(fault.pattern, {message.pattern});
    __threadfence_system();
    shared.published = taken + 1;
    __threadfence_system();
  }
  if (kind != Fault::fatal) {
    atomicAdd(&fault.count, 1);
    return;
  }
  // A trap stops every thread, so the others give the writer up to two seconds to finish.
#pragma unroll 1
  for (int i = 0; i < 2000 && shared.published == 0; ++i) __nanosleep(1'000'000);
}

/// Records a count that a kernel cannot work with. The program can go on afterwards.
__device__ inline void report_bad_count(Where where, Message message) {
  report({Fault::bad_count, cudaErrorInvalidValue, where, message});
}

/// Stops at a broken invariant: traps on the device, throws on the host.
[[noreturn]] __host__ __device__ inline void trap_or_throw(Where where, Message message) {
#ifdef __CUDA_ARCH__
  report({Fault::fatal, cudaErrorAssert, where, message});
  __trap();
  __builtin_unreachable();
#else
  raise(where, message.subject.chars + format(message.pattern, message.a, message.b, message.c));
#endif
}

/// Turns a launch down: throws on the host, and on the device records it as lost and gives false.
__host__ __device__ inline bool refuse_launch(Where where, Message message,
                                              cudaError_t code = cudaErrorInvalidValue) {
#ifdef __CUDA_ARCH__
  report({Fault::lost_launch, code, where, message});
  return false;
#else
  raise(where, format(message.pattern, message.a, message.b, message.c), code);
#endif
}

}  // namespace muda_like::detail

/// Holds in every build. In a kernel a false condition traps, and the next `synchronize` throws a
/// fatal `Error` that quotes it. On the host it throws at once.
#define MUDA_LIKE_ASSERT(...)                          \
  ((__VA_ARGS__) ? void()                              \
                 : ::muda_like::detail::trap_or_throw( \
                       {}, {" is false", 0, 0, 0, {"assertion " #__VA_ARGS__}}))
