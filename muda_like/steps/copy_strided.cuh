// The work of a `Copy` that has a strided view on either side.
//
// A kernel does it if the GPU can reach both sides. It cannot reach pageable host memory, so the
// elements then cross the bus packed, and whichever side has gaps packs or unpacks them: the GPU in
// scratch memory, and the host in a `HostCall`.
#pragma once
#include "muda_like/steps/copy_dense.cuh"
#include "muda_like/steps/parallel_for.cuh"
#include "muda_like/view/aliasing.hpp"
#include "muda_like/view/words.cuh"

namespace muda_like::detail {

template <class T, int Rank>
struct CopyWords {
  __device__ void operator()(std::int64_t word, auto... later) const {
    to(word, later...) = from(word, later...);
  }

  Words<const T, Rank> from;
  Words<T, Rank> to;
};

template <class T, int Rank>
class StridedCopy {
  using Source = StridedView<const T, Rank>;
  using Target = StridedView<T, Rank>;

 public:
  StridedCopy(const Source& from, const Target& to, Where where)
      : from_{from}, to_{to}, where_{where.of_step("Copy")} {
    for (int axis = 0; axis < Rank; ++axis) {
      if (from.extent()[axis] == to.extent()[axis]) continue;
      raise(where, format("Copy from size %lld to size %lld on axis %lld: the sizes must match",
                          from.extent()[axis], to.extent()[axis], axis));
    }
    if (share_memory(from, to, Rank)) raise(where, "Copy between overlapping memory");
    if (repeats_elements(to, Rank)) raise(where, "Copy to a view whose strides repeat elements");
  }

  void operator()(StreamView stream) const {
    const EnqueueScope scope{stream, "Copy", where_};
    if (to_.size() == 0) return;
    const bool reaches_source = residence_of(from_.data(), where_).suits_kernels;
    const bool reaches_target = residence_of(to_.data(), where_).suits_kernels;
    if (reaches_source && reaches_target) return move(from_, to_, true, stream, nullptr);
    const Packed<const T> source{from_, reaches_source, stream, where_};
    const Packed<T> target{to_, reaches_target, stream, where_};
    if (source.room != nullptr)
      move(from_, dense(source.room), reaches_source, stream, source.on_host);
    DenseCopy<T>{source.elements, target.elements, where_}(stream);
    if (target.room != nullptr)
      move(dense(target.room), to_, reaches_target, stream, target.on_host);
    if (target.on_host && !stream.is_capturing(where_)) {
      const RelaxedCapture relaxed;
      check(cudaStreamSynchronize(stream), "Copy", where_);
    }
  }

 private:
  /// The elements of one side in a row: the side itself if it has no gaps, and else `room` for
  /// them.
  template <class U>
  struct Packed {
    Packed(const StridedView<U, Rank>& side, bool on_gpu, StreamView stream, Where where)
        : elements{side.data(), side.size()} {
      bool has_gaps = false;
      for (std::int64_t axis = 0, stride = 1; axis < Rank; stride *= side.extent().sizes[axis++]) {
        has_gaps = has_gaps || side.stride(static_cast<int>(axis)) != stride;
      }
      if (!has_gaps) return;
      const std::size_t bytes = bytes_of<T>(side.size(), where);
      if (on_gpu) {
        scratch = std::make_unique<Scratch>(bytes, stream, where);
        room = scratch->get<T>();
      } else {
        on_host = std::make_shared<std::vector<BytesOf<T>>>(static_cast<std::size_t>(side.size()));
        room = reinterpret_cast<T*>(on_host->data());
      }
      elements = {room, side.size()};
    }

    View<U> elements;
    T* room = nullptr;
    std::unique_ptr<Scratch> scratch;
    std::shared_ptr<std::vector<BytesOf<T>>> on_host;
  };

  /// Copies element by element on the host.
  struct OnHost {
    void operator()() const {
      const Extent<Rank> extent = to.extent();
      for (std::int64_t i = 0; i < extent.size(); ++i) {
        const T* source = from.data();
        T* target = to.data();
        std::int64_t rest = i;
        for (int axis = 0; axis < Rank; rest /= extent[axis++]) {
          source += rest % extent[axis] * from.stride(axis);
          target += rest % extent[axis] * to.stride(axis);
        }
        std::memcpy(static_cast<void*>(target), static_cast<const void*>(source), sizeof(T));
      }
    }

    Source from;
    Target to;
    std::shared_ptr<void> kept;
  };

  [[nodiscard]] Target dense(T* first) const { return View{first, to_.extent()}; }

  void move(const Source& from, const Target& to, bool on_gpu, StreamView stream,
            std::shared_ptr<void> kept) const {
    if (!on_gpu) return HostCall{OnHost{from, to, std::move(kept)}, where_}(stream);
    const CopyWords<T, Rank> body{Words{from}, Words{to}};
    ParallelFor{Words<T, Rank>::extent(to.extent()), body, where_}.named("Copy")(stream);
  }

  Source from_;
  Target to_;
  Where where_;
};

}  // namespace muda_like::detail
