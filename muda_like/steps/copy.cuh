#pragma once
#include "muda_like/memory/storage.hpp"
#include "muda_like/memory/view.cuh"
#include "muda_like/steps/host_call.cuh"

namespace muda_like {
namespace detail {

/// A view, an owner or a contiguous host range.
template <class T>
concept Memory = Viewable<T> || requires(T& range) {
  std::begin(range);
  View{std::data(range), std::size(range)};
};

/// Returns all the elements of `memory` as a view of rank 1.
template <Memory T>
auto elements_of(T&& memory) {
  if constexpr (Viewable<T>) {
    return detail::flat(std::forward<T>(memory));
  } else {
    // A temporary span is safe and a temporary container is not. Only a span has `element_type`.
    static_assert(
        std::is_lvalue_reference_v<T> || requires { typename T::element_type; },
        "a temporary owner dies before its view or handle is used");
    warn_if_virtual<std::remove_cvref_t<decltype(*std::data(memory))>>();
    return View{std::data(memory), std::size(memory)};
  }
}

}  // namespace detail

/// A step that copies all elements between views, owners and contiguous host ranges, and sees what
/// earlier steps wrote. Making it throws if the sizes differ or the two overlap. Run on a stream, a
/// copy of pageable host memory blocks the host until the stream gets there. Any other memory must
/// outlive the copy.
class [[nodiscard]] Copy {
 public:
  template <detail::Memory From, detail::Memory To>
  [[nodiscard]] Copy(From&& from, To&& to, detail::Where where = {}) : where_{where} {
    const auto source = detail::elements_of(std::forward<From>(from));
    const auto target = detail::elements_of(std::forward<To>(to));
    using T = typename decltype(target)::element_type;
    static_assert(std::same_as<std::remove_const_t<typename decltype(source)::element_type>, T>,
                  "Copy needs a writable target with the source's element type");
    if (source.size() != target.size()) {
      detail::raise(where, detail::format("Copy from %lld elements to %lld: the sizes must match",
                                          source.size(), target.size()));
    }
    if (detail::overlap(source, target)) detail::raise(where, "Copy between overlapping memory");
    from_ = source.data();
    to_ = target.data();
    bytes_ = detail::bytes_of<T>(source.size(), where);
  }

  void operator()(StreamView stream) const {
    const detail::EnqueueScope scope{stream, "Copy", where_};
    if (bytes_ == 0) return;
    const void* from = from_;
    // CUDA reads pageable memory when the copy is enqueued, or its graph is launched.
    if (!detail::is_pinned(from_, where_)) from = read_in_order(stream);
    detail::check(cudaMemcpyAsync(to_, from, bytes_, cudaMemcpyDefault, stream), "Copy", where_);
    detail::finish_if_synchronous(stream, where_);
  }

 private:
  /// Returns memory that holds the source as the earlier work in `stream` leaves it. On a stream
  /// that means waiting. In a graph a host node copies the source into pinned memory that the graph
  /// keeps.
  [[nodiscard]] const void* read_in_order(StreamView stream) const {
    const detail::RelaxedCapture relaxed;
    if (!stream.is_capturing(where_)) {
      detail::check(cudaStreamSynchronize(stream), "Copy", where_);
      return from_;
    }
    using Pinned = detail::Owned<void*, detail::when_idle<cudaFreeHost>>;
    const auto staged = std::make_shared<Pinned>(detail::new_origin(where_));
    detail::check(staged->created(cudaMallocHost(staged->out(), bytes_)),
                  "pinning memory for a Copy", where_);
    HostCall{[staged, from = from_, bytes = bytes_] { std::memcpy(staged->get(), from, bytes); },
             where_}(stream);
    detail::UnlistedNodes::add(bytes_ >> 16);
    if (detail::recording() != nullptr)
      detail::recording()->forbidden = "a copy of pageable host memory";
    return staged->get();
  }
  const void* from_;
  void* to_;
  std::size_t bytes_;
  detail::Where where_;
};

}  // namespace muda_like
