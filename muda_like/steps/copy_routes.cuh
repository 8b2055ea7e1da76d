// How a `Copy` travels on a stream, which depends on its layout and on where its two sides are.
//
// CUDA copies what is dense, and what has long rows at a fixed pitch between the host and the
// device. A kernel copies anything else that it can reach. What is left goes through memory in
// which it is packed, so that the rest of its way is one of those routes.
//
// CUDA may read and write pageable memory at any time until the copy has ended. The invariant is
// that a copy still sees what earlier steps wrote, and has let go of such memory when it returns.
// On a stream it therefore waits before and after. In a graph a host node first copies the source
// into pinned memory.
#pragma once
#include "muda_like/steps/copy_kernels.cuh"
#include "muda_like/steps/host_call.cuh"

namespace muda_like::detail {

/// Enqueues copies on one stream, whose device must be current. Only if it is `strided` does it
/// take walks with gaps, and so compile kernels.
template <bool strided>
class CopyRoutes {
  using Side = Walk::Side;
  static constexpr Side source = Walk::source;
  static constexpr Side target = Walk::target;

 public:
  static void run(const Walk& walk, StreamView stream, const StepLabel& label) {
    const EnqueueScope scope{stream, "Copy", label.where};
    CopyRoutes{stream, label, scope.device()}.copy(walk);
    finish_if_synchronous(stream, label.where);
  }

 private:
  /// Rows shorter than these are faster packed than as a pitched copy. On an H100 CUDA takes about
  /// 0.4 µs for each row that it writes to pageable memory, and a few nanoseconds for any other.
  static constexpr int shortest_row = 16;
  static constexpr int shortest_row_to_pageable = 2048;
  /// Below this size a kernel beats a dense copy, since it overlaps the kernel before it.
  static constexpr int largest_dense_by_kernel = 1 << 20;

  CopyRoutes(StreamView stream, const StepLabel& label, int device)
      : stream_{stream}, label_{label}, where_{label.where}, device_{device} {}

  void copy(const Walk& given) const {
    if (given.words() == 0) return;
    const Walk walk = given.in_order_of(target).with_widest_words();
    const Residence from = residence_of(walk.first().of[source], where_);
    const Residence to = residence_of(walk.first().of[target], where_);
    if (from.is_pageable && stream_.is_capturing(where_)) {
      if (recording() != nullptr) recording()->forbidden = "a copy of pageable host memory";
      return pack_on_host(walk, source);
    }
    if constexpr (strided) {
      const bool crosses = from.is_on_device != to.is_on_device;
      const bool kernels_reach = from.suits_kernels && to.suits_kernels;
      const bool is_for_cuda =
          walk.rank() == 1 ? !kernels_reach || crosses || walk.run_bytes() > largest_dense_by_kernel
                           : crosses && is_pitched(walk, to);
      if (!is_for_cuda && kernels_reach) return copy_by_kernel(walk, stream_, label_);
      if (!is_for_cuda && !crosses) return on_host(walk, nullptr), wait();
      if (!is_for_cuda) {
        // In the order of the host's memory, that side may have no gaps at all.
        const Side host = from.is_on_device ? target : source;
        const Walk ordered = walk.in_order_of(host);
        return ordered.is_packed(Walk::other(host)) ? pack_on_host(ordered, host)
                                                    : pack_on_device(ordered);
      }
    }
    if (from.is_pageable) wait();
    const char* const name = label_.name != label_.kind ? label_.name : nullptr;
    run_named(stream_, name, where_, [&] { check(by_cuda(walk), "Copy", where_); });
    if (from.is_pageable || to.is_pageable) wait();
  }

  /// Returns true for long rows that `cudaMemcpy3DAsync` can describe.
  [[nodiscard]] bool is_pitched(const Walk& walk, Residence to) const {
    if (walk.rank() > 3) return false;
    if (walk.run_bytes() < (to.is_pageable ? shortest_row_to_pageable : shortest_row)) return false;
    if (recording() != nullptr && recording()->rules.for_device) return false;
    const int longest_pitch = device_attribute(cudaDevAttrMaxPitch, device_, where_);
    for (const Side side : {source, target}) {
      const std::int64_t pitch = walk.axis(1).strides[side];
      if (pitch < walk.run_bytes() || pitch > longest_pitch) return false;
      const std::int64_t layer =
          walk.rank() == 3 ? walk.axis(2).strides[side] : pitch * walk.axis(1).size;
      if (layer % pitch != 0 || layer / pitch < walk.axis(1).size) return false;
    }
    return true;
  }

  [[nodiscard]] cudaError_t by_cuda(const Walk& walk) const {
    const auto size = [](std::int64_t n) { return static_cast<std::size_t>(n); };
    const Walk::Ends first = walk.first();
    if (walk.rank() == 1) {
      return cudaMemcpyAsync(first.of[target], first.of[source], size(walk.run_bytes()),
                             cudaMemcpyDefault, stream_);
    }
    cudaMemcpy3DParms copy{};
    copy.extent = {size(walk.run_bytes()), size(walk.axis(1).size),
                   walk.rank() == 3 ? size(walk.axis(2).size) : 1};
    copy.kind = cudaMemcpyDefault;
    for (const Side side : {source, target}) {
      const std::size_t pitch = size(walk.axis(1).strides[side]);
      const std::size_t rows =
          walk.rank() == 3 ? size(walk.axis(2).strides[side]) / pitch : copy.extent.height;
      (side == source ? copy.srcPtr : copy.dstPtr) = {first.of[side], pitch, copy.extent.width,
                                                      rows};
    }
    return cudaMemcpy3DAsync(&copy, stream_);
  }

  /// Copies by way of scratch memory that holds the words end to end.
  void pack_on_device(const Walk& walk) const {
    const Scratch packed{bytes(walk), stream_, where_};
    copy(walk.with_packed(target, packed.get<char>()));
    copy(walk.with_packed(source, packed.get<char>()));
  }

  /// Copies by way of host memory that holds the words of the host's `side` end to end. A graph
  /// keeps that memory, and it is pinned there.
  void pack_on_host(const Walk& walk, Side side) const {
    std::shared_ptr<void> kept;
    void* packed = nullptr;
    if (stream_.is_capturing(where_)) {
      GraphMemory& memory = graph_memory(stream_, where_);
      const RelaxedCapture relaxed;
      check(cudaMallocHost(&packed, bytes(walk)), "pinning memory for a Copy", where_);
      adopt(memory, packed, Resource::pinned_memory, device_);
      UnlistedNodes::add(bytes(walk) >> 16);
    } else {
      kept = std::shared_ptr<char[]>(new char[bytes(walk)]);
      packed = kept.get();
    }
    const Walk in = walk.with_packed(target, static_cast<char*>(packed));
    const Walk out = walk.with_packed(source, static_cast<char*>(packed));
    side == source ? on_host(in, kept) : copy(in);
    side == source ? copy(out) : on_host(out, kept);
    wait();
  }

  /// Enqueues a copy by the host, which holds `kept` until it has run.
  void on_host(const Walk& walk, std::shared_ptr<void> kept) const {
    HostCall{[walk, held = std::move(kept)] { copy_on_host(walk, 0, walk.words()); },
             where_}(stream_);
  }

  /// Waits for the stream, unless it is being captured.
  void wait() const {
    const RelaxedCapture relaxed;
    if (!stream_.is_capturing(where_)) check(cudaStreamSynchronize(stream_), "Copy", where_);
  }

  static std::size_t bytes(const Walk& walk) {
    return static_cast<std::size_t>(walk.words() * walk.word_bytes());
  }

  StreamView stream_;
  const StepLabel& label_;
  const Where& where_;
  int device_;
};

}  // namespace muda_like::detail
