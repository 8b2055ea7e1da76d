// State that the executable and all shared libraries of a process have in common.
//
// An inline variable is not enough. Hidden visibility, or a library loaded with `dlopen`, gives
// each binary its own copy, and a copy disappears when its library is unloaded. So the first binary
// to load maps an anonymous file with a fixed name, and later ones find that mapping in
// /proc/self/maps. It holds one pointer for each shared object. The invariant is that the objects
// are never destroyed and keep no pointer into a binary that has been unloaded.
#pragma once
#include <pthread.h>
#include <sys/mman.h>
#include <unistd.h>

#include <cstdint>
#include <cstdlib>
#include <cstring>
#include <map>
#include <mutex>
#include <unordered_set>
#include <utility>
#include <vector>

#include "muda_like/error/error.hpp"

/// Marks a function that the dynamic linker must not replace with another binary's copy. That holds
/// for those through which a kernel's address passes, since a binary with a static runtime knows
/// only its own kernels, and for those whose static variables point to the shared state.
#define MUDA_LIKE_DETAIL_LOCAL __attribute__((visibility("hidden")))
#if defined(__NVCC__) && defined(__CUDACC__)
// nvcc warns that the mark is needless where a template's arguments are already local to a file.
#pragma nv_diag_suppress 1407
#endif

namespace muda_like::detail {

/// The objects that binaries share.
enum class Shared : std::uint8_t {
  texts,
  fault_records,
  mailbox,
  modules,
  contexts,
  deferred,
  thread_key,
  users_graphs,
  awaited_events,
  count
};

struct SharedObjects {
  std::mutex lock;
  void* objects[static_cast<int>(Shared::count)];
};

/// Finds the process's table, or makes it. Only binaries that agree on the layout of the shared
/// objects may share them. The name therefore has a version, which must change with any of those
/// objects, and the sizes of the containers in them, which differ between standard libraries and in
/// their debug modes.
MUDA_LIKE_DETAIL_LOCAL inline SharedObjects* find_shared_objects() {
  const std::string name =
      format("muda_like.4.%lld.%lld.%lld.%lld.state", sizeof(std::string), sizeof(std::vector<int>),
             sizeof(std::map<int, int>), sizeof(std::unordered_set<int>));
  void* address = nullptr;
  FILE* const maps = std::fopen("/proc/self/maps", "re");
  if (maps == nullptr) raise({}, "cannot read /proc/self/maps", cudaErrorOperatingSystem);
  for (char line[512]; address == nullptr && std::fgets(line, sizeof line, maps) != nullptr;) {
    if (std::strstr(line, name.c_str()) != nullptr) std::sscanf(line, "%p", &address);
  }
  std::fclose(maps);
  if (address != nullptr) return static_cast<SharedObjects*>(address);
  const int file = memfd_create(name.c_str(), MFD_CLOEXEC);
  address =
      ftruncate(file, sizeof(SharedObjects)) != 0
          ? MAP_FAILED
          : mmap(nullptr, sizeof(SharedObjects), PROT_READ | PROT_WRITE, MAP_PRIVATE, file, 0);
  close(file);
  if (address == MAP_FAILED)
    raise({}, "cannot map a file made by memfd_create", cudaErrorOperatingSystem);
  return new (address) SharedObjects{};
}

MUDA_LIKE_DETAIL_LOCAL inline SharedObjects& shared_objects() {
  static SharedObjects* const table = find_shared_objects();
  return *table;
}

/// Runs the search as the binary is loaded. Loading is serial, so no two binaries make a table.
MUDA_LIKE_DETAIL_LOCAL inline const bool found_at_load = (shared_objects(), true);

/// Returns the process's one object called `which`, which is made on first use.
template <Shared which, class T>
MUDA_LIKE_DETAIL_LOCAL T& process_wide() {
  static T* const object = [] {
    const std::lock_guard guard{shared_objects().lock};
    void*& slot = shared_objects().objects[static_cast<int>(which)];
    return static_cast<T*>(slot != nullptr ? slot : slot = new T{});
  }();
  return *object;
}

struct OwnerChange;
struct Recording;

/// What one thread is in the middle of. It starts as zeros, and is freed when the thread ends.
struct ThreadState {
  Recording* recording;
  cudaStream_t busy_stream;
  std::size_t new_owners, unlisted_nodes, replayed_swaps;
  std::vector<OwnerChange>* owner_log;
  int runs_on_host;
  bool in_callback;
};

/// Finds this thread's state, or makes it. A `thread_local` would be a different one in each
/// binary.
inline ThreadState* find_thread_state() {
  struct Key {
    Key() {
      if (pthread_key_create(&value, std::free) != 0)
        raise({}, "no thread-specific key is left", cudaErrorOperatingSystem);
    }
    pthread_key_t value{};
  };
  const pthread_key_t key = process_wide<Shared::thread_key, Key>().value;
  void* state = pthread_getspecific(key);
  if (state == nullptr) state = std::calloc(1, sizeof(ThreadState));
  if (state == nullptr || pthread_setspecific(key, state) != 0) throw std::bad_alloc{};
  return static_cast<ThreadState*>(state);
}

MUDA_LIKE_DETAIL_LOCAL inline ThreadState& thread_state() {
  static thread_local ThreadState* state = nullptr;
  if (state == nullptr) [[unlikely]] {
    state = find_thread_state();
  }
  return *state;
}

/// One member of this thread's state. Each is described where its alias is declared.
template <auto member>
struct PerThread {
  using Value = std::remove_reference_t<decltype(thread_state().*member)>;

  [[nodiscard]] static Value get() { return thread_state().*member; }
  /// Sets the value and returns the old one.
  static Value exchange(Value value) { return std::exchange(thread_state().*member, value); }
  static void add(Value amount) { thread_state().*member += amount; }
};

}  // namespace muda_like::detail

/// Makes a function a template, so that the standard library's templates inside it are instantiated
/// only in files that call it. Otherwise each file that includes the library would pay for them.
#define MUDA_LIKE_DETAIL_ON_DEMAND template <class = void>

/// A pragma that only device code sees. A host compiler would warn that it does not know it.
#ifdef __CUDA_ARCH__
#define MUDA_LIKE_DETAIL_DEVICE_PRAGMA(text) _Pragma(#text)
#else
#define MUDA_LIKE_DETAIL_DEVICE_PRAGMA(text)
#endif
