#pragma once
#include "muda_like/stream/stream.hpp"

// The graph functions that take edge data have a version suffix before CUDA 13.
#if CUDART_VERSION >= 13000
#define MUDA_LIKE_DETAIL_WITH_EDGE_DATA(function, suffix) function
#else
#define MUDA_LIKE_DETAIL_WITH_EDGE_DATA(function, suffix) function##suffix
#endif

namespace muda_like::detail {

/// The graph that a stream is capturing into, and the nodes that the next one would follow.
struct CaptureInfo {
  CaptureInfo(cudaStream_t stream, Where where) {
    cudaStreamCaptureStatus status{};
    constexpr auto get = MUDA_LIKE_DETAIL_WITH_EDGE_DATA(cudaStreamGetCaptureInfo, _v3);
    check(get(stream, &status, nullptr, &graph, &nodes, &edges, &count), "recording", where);
    if (status != cudaStreamCaptureStatusActive) {
      fail(cudaErrorStreamCaptureInvalidated, "recording", where);
    }
  }

  cudaGraph_t graph = nullptr;
  const cudaGraphNode_t* nodes = nullptr;
  const cudaGraphEdgeData* edges = nullptr;
  std::size_t count = 0;
};

/// A graph or loop body that the library records, and what must live as long as it does.
struct Recording {
  /// Inherited by the bodies inside.
  struct Rules {
    bool for_device = false;  ///< No loops and no overlap.
    bool try_bodies = true;   ///< Instantiate each body alone, to say which one CUDA rejects.
  };

  struct Note {
    cudaGraphNode_t node;
    std::string label;
    std::shared_ptr<Recording> body;
  };

  Rules rules;
  cudaGraph_t graph = nullptr;
  Owned<cudaGraph_t, cudaGraphDestroy> owned;  ///< Empty where a conditional node owns `graph`.
  std::vector<Note> notes;
  std::vector<std::shared_ptr<void>> kept;  ///< Scratch memory and host calls.
};

/// What this thread is recording, if anything.
inline thread_local Recording* recording = nullptr;

/// Tallies what this thread has recorded that a graph does not list: the nodes in its bodies, and
/// its scratch memory at one node for each 64 KiB. `Repeat` goes by it.
inline thread_local std::size_t unlisted_nodes = 0;

/// Work on any other stream would run at once and be missing from every replay.
inline void require_recorded(StreamView stream, const char* what, Where where) {
  if (recording == nullptr || stream.is_capturing(where)) return;
  raise(where,
        std::string{what} + " on the default stream, or on another that is not being recorded, " +
            "would be left out of the graph; use the stream that the step is given",
        cudaErrorStreamCaptureImplicit);
}

/// Makes a stream's device current, for work that the library is about to put on the stream.
class EnqueueScope : public DeviceScope {
 public:
  EnqueueScope(StreamView stream, const char* what, Where where)
      : DeviceScope{StreamAccess::device(stream), where} {
    require_host_stream(stream, where);
    require_recorded(stream, what, where);
  }
};

/// A CUDA callback that deletes a `std::shared_ptr<void>`.
inline void drop_in_callback(void* held) {
  const bool was_in_callback = std::exchange(in_callback, true);
  delete static_cast<std::shared_ptr<void>*>(held);
  in_callback = was_in_callback;
}

/// Keeps `thing` until `graph`, its executables and their launches are gone.
inline void keep_with(cudaGraph_t graph, std::shared_ptr<void> thing, Where where) {
  auto held = std::make_unique<std::shared_ptr<void>>(std::move(thing));
  cudaUserObject_t object = nullptr;
  check(cudaUserObjectCreate(&object, held.get(), drop_in_callback, 1,
                             cudaUserObjectNoDestructorSync),
        "cudaUserObjectCreate", where);
  static_cast<void>(held.release());  // NOLINT(bugprone-unused-return-value): `object` owns it.
  const cudaError_t status = cudaGraphRetainUserObject(graph, object, 1, cudaGraphUserObjectMove);
  if (status != cudaSuccess) cudaUserObjectRelease(object, 1);
  check(status, "cudaGraphRetainUserObject", where);
}

/// Keeps `thing` as long as what `stream` is capturing, be it the library's graph or the user's.
inline void keep(StreamView stream, std::shared_ptr<void> thing, Where where) {
  if (recording != nullptr) return recording->kept.push_back(std::move(thing));
  keep_with(CaptureInfo{stream, where}.graph, std::move(thing), where);
}

}  // namespace muda_like::detail
