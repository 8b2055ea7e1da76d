// The device's side of the fault record, which fault_record.hpp describes: how a kernel reports a
// failure to the host.
//
// Without relocatable device code, translation units cannot share a `__device__` variable. Each
// unit therefore has its own pointer to the record, and registers a function through which the
// library sets that pointer (see context.hpp).
#pragma once
#include "muda_like/runtime/owned.hpp"

/// Set this to 1 to check every index of a view, or to 0 not to. By default it follows `NDEBUG`.
#ifndef MUDA_LIKE_CHECKS
#ifdef NDEBUG
#define MUDA_LIKE_CHECKS 0
#else
#define MUDA_LIKE_CHECKS 1
#endif
#endif

// Marks a large function that is seldom called. With relocatable device code ptxas would compile it
// apart, with more registers than the bounds of a fused kernel allow, so there it is inlined.
#ifdef __CUDACC_RDC__
#define MUDA_LIKE_DETAIL_SELDOM __forceinline__
#else
#define MUDA_LIKE_DETAIL_SELDOM __noinline__
#endif

namespace muda_like::detail {

__attribute__((used)) static __device__ FaultRecord* unit_record;

#if defined(__CUDACC_RDC__) && defined(__CUDA_ARCH__)
__attribute__((used)) static __device__ int unit_architecture = __CUDA_ARCH__;
#elif defined(__CUDACC_RDC__)
__attribute__((used)) static __device__ int unit_architecture;
#endif

static cudaError_t install_in_unit(FaultRecord* record, [[maybe_unused]] int* architecture,
                                   cudaStream_t stream) {
  cudaError_t status = cudaMemcpyToSymbolAsync(static_cast<const void*>(&unit_record), &record,
                                               sizeof(void*), 0, cudaMemcpyHostToDevice, stream);
#ifdef __CUDACC_RDC__
  if (status == cudaSuccess) {
    status = cudaMemcpyFromSymbolAsync(architecture, static_cast<const void*>(&unit_architecture),
                                       sizeof(int), 0, cudaMemcpyDeviceToHost, stream);
  }
#endif
  // A copy of pageable memory need not have finished when its call returns.
  if (const cudaError_t waited = cudaStreamSynchronize(stream); status == cudaSuccess)
    status = waited;
  if (status != cudaSuccess) cudaGetLastError();  // The caller may have another binary's runtime.
  return status;
}

/// Keeps an installer in the list for as long as its program or shared library is loaded.
class MUDA_LIKE_DETAIL_LOCAL Module : NotCopyable {
 public:
  explicit Module(Installer installer) noexcept : installer_{installer} {
    const std::lock_guard guard{modules().lock};
    modules().installers.push_back(installer);
    ++modules().version;
    ++this_binary().units;
  }
  /// Leaves no shared state that points into this binary. The last one prints unreported faults.
  ~Module() {
    if (--this_binary().units == 0) await_callbacks();
    run_deferred_releases();
    detach_faults();
    const std::lock_guard guard{modules().lock};
    std::erase(modules().installers, installer_);
    ++modules().version;
    if (modules().installers.empty()) print_unreported();
  }

 private:
  /// CUDA drops the host calls of a user's graph on a thread of its own, a moment after the graph
  /// has ended. The wait is short, since at exit the graph may still be alive.
  static void await_callbacks() {
    constexpr int most_milliseconds = 200;
    bool was_pending = true;  // One more round lets the last callback return.
    for (int waited = 0; was_pending && waited < most_milliseconds; ++waited) {
      was_pending = this_binary().pending_callbacks > 0;
      if (was_pending || waited > 0) usleep(1000);
    }
  }

  Installer installer_;
};

static const Module unit_module{install_in_unit};

/// A string, and which side's memory it is in.
struct Text {
  const char* chars = "";
  bool on_device = true;
};

/// The text of a fault: `subject`, followed by `pattern` with the values filled in.
struct Message {
  [[nodiscard]] std::string text() const {
    return subject.chars + fill_in(pattern, kinds, {a, b, c, d});
  }

  const char* pattern;
  long long a = 0, b = 0, c = 0;
  Text subject{};
  long long d = 0;
  NumberKinds kinds{};
};

/// Copies a text into a fault. One that does not fit keeps its start, unless it `is_path`.
__device__ inline void write_text(FaultText& to, Text text, bool is_path = false) {
  to.on_host = text.on_device ? nullptr : text.chars;
  if (!text.on_device) return;
  int length = 0;
#pragma unroll 1
  while (text.chars[length] != '\0') ++length;
  const int kept = min(length, static_cast<int>(sizeof to.copy) - 1);
#pragma unroll 1
  for (int i = 0; i < kept; ++i) to.copy[i] = text.chars[is_path ? length - kept + i : i];
  to.copy[kept] = '\0';
}

/// Which step a running kernel belongs to. A view does not know that, so with checks on each of the
/// library's kernels leaves a note under its grid's number, where a failed check can look it up.
struct StepNote {
  unsigned long long grid;
  alignas(Where) unsigned char where[sizeof(Where)];
};

inline constexpr int step_note_count = 128;
#ifdef __CUDACC_RDC__
inline __device__ StepNote step_notes[step_note_count];
#else
static __device__ StepNote step_notes[step_note_count];
#endif

/// Returns a number that no other launch or graph node in the context has, and that is not 0.
__device__ inline unsigned long long grid_number() {
  unsigned long long id = 0;
  asm("mov.u64 %0, %%gridid;" : "=l"(id));
  return id + (1ULL << 62);
}

/// Returns true in exactly one thread of a grid, and on the host.
__host__ __device__ inline bool is_first_thread() {
#ifdef __CUDA_ARCH__
  return (threadIdx.x | threadIdx.y | threadIdx.z | blockIdx.x | blockIdx.y | blockIdx.z) == 0;
#else
  return true;
#endif
}

/// Notes that this kernel now runs the step made at `where`. The grid's first thread does that,
/// unless the caller is the only thread at work.
__device__ __forceinline__ void note_step([[maybe_unused]] const Where& where,
                                          [[maybe_unused]] bool is_alone = false) {
#if MUDA_LIKE_CHECKS
  if (!is_alone && (threadIdx.x | blockIdx.x) != 0) [[likely]] {
    return;
  }
  asm volatile("");  // It keeps the reads of the other indices off the usual path.
  if (!is_alone && !is_first_thread()) return;
  StepNote& note = step_notes[grid_number() % step_note_count];
  new (note.where) Where{where};
  note.grid = grid_number();
#endif
}

struct Report {
  Fault::Kind kind;
  cudaError_t code;
  Where where;
  Message message;
};

/// Reports a fault for which there is no record.
__device__ __noinline__ inline void print_and_trap(const Report& details) {
  const auto& [kind, code, where, message] = details;
  printf("muda_like: %s:%d: CUDA error %d: %s", where.on_device ? where.file : "line", where.line,
         static_cast<int>(code), message.subject.on_device ? message.subject.chars : "");
  message.kinds.is_users ? printf("%s", message.pattern)
                         : printf(message.pattern, message.a, message.b, message.c, message.d);
  printf("\n");
  __trap();
}

/// Writes a fault to the record. If no record is installed, it prints the fault and traps. The
/// details come by reference because, as arguments in registers, they would cost every kernel that
/// can fail a quarter of its occupancy.
__device__ __noinline__ inline void report(const Report& details) {
  const auto& [kind, code, where, message] = details;
  if (unit_record == nullptr) return print_and_trap(details);
  Fault& fault = unit_record->of[kind];
  volatile Fault& shared = fault;
  const unsigned taken = shared.taken;
  if (shared.claimed == taken && atomicCAS(&fault.claimed, taken, taken + 1) == taken) {
    fault.code = code;
    fault.where = where;
    fault.values[0] = message.a;
    fault.values[1] = message.b;
    fault.values[2] = message.c;
    fault.values[3] = message.d;
    fault.kinds_of_values = message.kinds;
    fault.block = blockIdx;
    fault.thread = threadIdx;
    if (where.on_device && *where.file == '\0') {
      __nanosleep(1'000'000);  // The thread that leaves the note may be behind this one.
      const StepNote& note = step_notes[grid_number() % step_note_count];
      unsigned long long grid = 0;
      asm volatile("ld.acquire.gpu.u64 %0, [%1];" : "=l"(grid) : "l"(&note.grid) : "memory");
      if (grid == grid_number())
        memcpy(static_cast<void*>(&fault.where), note.where, sizeof(Where));
    }
    write_text(fault.file, {fault.where.file, fault.where.on_device}, true);
    write_text(fault.subject, message.subject);
    write_text(fault.pattern, {message.pattern});
    // A fence anywhere in a kernel makes all its atomic additions wait for their results, which
    // slows a body that scatters by a third. A release store does not.
    asm volatile("st.release.sys.u32 [%0], %1;"
                 :
                 : "l"(&fault.published), "r"(taken + 1)
                 : "memory");
  }
  if (kind != Fault::fatal) {
    atomicAdd(&fault.count, 1);
    return;
  }
  // The caller is about to trap, which stops every thread. Wait up to two seconds until the
  // details, which another thread may still be writing, can be read back from the host's memory.
#pragma unroll 1
  for (int i = 0; i < 2000 && shared.published == 0; ++i) __nanosleep(1'000'000);
}

/// Throws a fault. One that has no call site blames the step that `on_host` is running.
[[noreturn]] inline void raise_on_host(const Where& where, const Message& message) {
  raise(*where.file == '\0' && step_on_host != nullptr ? *step_on_host : where, message.text());
}

/// Records a count that a kernel cannot work with, after which the program can go on. On the host
/// it throws.
__host__ __device__ inline void report_bad_count(const Where& where, const Message& message) {
#ifdef __CUDA_ARCH__
  report({Fault::bad_count, cudaErrorInvalidValue, where, message});
#else
  raise_on_host(where, message);
#endif
}

/// Reports an error after which the code cannot go on. It traps on the device and throws on the
/// host. It must not be marked as never returning: nvcc then merges the calls of several checks,
/// and passes one check's values with another's.
__host__ __device__ inline void trap_or_throw(const Where& where, const Message& message) {
#ifdef __CUDA_ARCH__
  report({Fault::fatal, cudaErrorAssert, where, message});
  __trap();
#else
  raise_on_host(where, message);
#endif
}

/// Reports a launch that will not be made. It throws on the host. On the device it records the
/// launch as lost and returns false.
__host__ __device__ inline bool refuse_launch(const Where& where, const Message& message,
                                              cudaError_t code = cudaErrorInvalidValue) {
#ifdef __CUDA_ARCH__
  report({Fault::lost_launch, code, where, message});
  return false;
#else
  raise(where, message.text(), code);
#endif
}

}  // namespace muda_like::detail
