#pragma once
#include "muda_like/steps/copy_fused.cuh"
#include "muda_like/steps/copy_strided.cuh"

namespace muda_like {
namespace detail {

/// A view, an owner or a contiguous host range.
template <class T>
concept Memory = AnyView<T> || requires(T& range) {
  std::begin(range);
  View{std::data(range), std::size(range)};
};

/// Returns a view of `memory`.
template <Memory T>
auto elements_of(T&& memory) {
  if constexpr (AnyView<T>) {
    return detail::view_of(std::forward<T>(memory));
  } else {
    // A temporary span is safe and a temporary container is not. Only a span has `element_type`.
    static_assert(
        std::is_lvalue_reference_v<T> || requires { typename T::element_type; },
        "a temporary owner dies before its view or handle is used");
    warn_if_virtual<std::remove_cvref_t<decltype(*std::data(memory))>>();
    return View{std::data(memory), std::size(memory)};
  }
}

/// Returns one side of a copy as a strided view. A dense side of another rank takes the `shape` of
/// the other side.
template <int Rank, class V>
StridedView<typename V::element_type, Rank> with_shape(const V& side, Extent<Rank> shape) {
  constexpr bool same_rank = std::same_as<decltype(side.extent()), Extent<Rank>>;
  static_assert(same_rank || !is_strided<V>, "Copy between strided views needs the same rank");
  if constexpr (same_rank) {
    return side;
  } else {
    return View{side.data(), shape, name_of(side)};
  }
}

}  // namespace detail

/// A step that copies all elements between views, owners and contiguous host ranges, and sees what
/// earlier steps wrote. Making it throws if the sizes differ or the two have an element in common.
/// A strided view needs the same extent as another view of its rank, and may have another origin.
///
/// Run on a stream, a copy of pageable host memory blocks the host until the stream gets there. Any
/// other memory must outlive the copy.
class [[nodiscard]] Copy {
 public:
  template <detail::Memory From, detail::Memory To>
  [[nodiscard]] Copy(From&& from, To&& to, detail::Where where = {})
      : where_{where.of_step("Copy")} {
    auto source = detail::elements_of(std::forward<From>(from));
    auto target = detail::elements_of(std::forward<To>(to));
    using T = typename decltype(target)::element_type;
    static_assert(std::same_as<std::remove_const_t<typename decltype(source)::element_type>, T>,
                  "Copy needs a writable target with the source's element type");
    if (source.size() != target.size()) {
      detail::raise(where, detail::format("Copy from %lld elements to %lld: the sizes must match",
                                          source.size(), target.size()));
    }
    if constexpr (detail::is_strided<decltype(source)>) {
      copy_shape<T>(source, target, source.extent(), where);
    } else if constexpr (detail::is_strided<decltype(target)>) {
      copy_shape<T>(source, target, target.extent(), where);
    } else {
      run_ = detail::DenseCopy<T>{detail::flat(source), detail::flat(target), where};
      words_ = {StridedView<const T>{detail::flat(source)}, StridedView<T>{detail::flat(target)}};
    }
  }

  /// Returns a step that copies only the first `n` elements, as `Fill::count` describes. With a
  /// count in device memory, running it throws if either side is pageable host memory.
  template <detail::ScalarCount N>
  [[nodiscard]] detail::CountedCopy<detail::CountOf<N>> count(N&& n) const {
    return {words_.first(std::forward<N>(n), where_), words_, where_};
  }

  void operator()(StreamView stream) const { run_(stream); }

  /// Returns the step's part for `Fuse`, which throws if either side is pageable host memory.
  [[nodiscard]] auto fused() const {
    return detail::Synchronized{
        detail::CopyPart<detail::HostCount>{{{{}, words_.count()}, words_, where_.as_run()}}};
  }

 private:
  template <class T, class From, class To, int Rank>
  void copy_shape(const From& from, const To& to, Extent<Rank> shape, detail::Where where) {
    const StridedView<const T, Rank> source = detail::with_shape(from, shape);
    const StridedView<T, Rank> target = detail::with_shape(to, shape);
    run_ = detail::StridedCopy<T, Rank>{source, target, where};
    words_ = {source, target};
  }

  AnyStep run_;
  detail::CopyAnyWord words_;
  detail::Where where_;
};

}  // namespace muda_like
