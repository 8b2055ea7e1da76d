#pragma once
#include "muda_like/memory/storage.hpp"
#include "muda_like/memory/view.cuh"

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

/// A step that copies all elements between views, owners and contiguous host ranges, which must
/// outlive the copy. Making it throws if the sizes differ or the two overlap. With pageable host
/// memory, running it may block the host.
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
    detail::check(cudaMemcpyAsync(to_, from_, bytes_, cudaMemcpyDefault, stream), "Copy", where_);
  }

 private:
  const void* from_;
  void* to_;
  std::size_t bytes_;
  detail::Where where_;
};

}  // namespace muda_like
