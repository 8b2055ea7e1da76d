#pragma once
#include "muda_like/steps/copy_routes.cuh"
#include "muda_like/view/aliasing.hpp"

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

/// The part of a `Copy`, whose count is in words.
template <class Range>
struct CopyPart : LoopPart<Range, CopyWord> {
  // NOLINTNEXTLINE(bugprone-derived-method-shadowing-base-method)
  [[nodiscard]] std::int64_t width() const {
    const std::int64_t words = LoopPart<Range, CopyWord>::width();
    require_kernels_reach(this->f.walk, "cannot be fused; use a PinnedBuffer or a Graph",
                          this->where);
    return words;
  }

  /// Throws, with `advice`, unless kernels can reach both sides.
  static void require_kernels_reach(const Walk& walk, const char* advice, Where where) {
    for (const char* const first : walk.first().of) {
      if (walk.words() == 0) return;
      const Residence side = residence_of(first, where);
      if (side.suits_kernels) continue;
      raise(where,
            std::string{side.is_pageable ? "a Copy of pageable host memory "
                                         : "a Copy of host memory that kernels cannot address "} +
                advice);
    }
  }
};

/// What `Copy::count` returns.
template <class Range>
class [[nodiscard]] CountedCopy : public NamedStep<CountedCopy<Range>> {
  using Part = CopyPart<Prefix<Range>>;

 public:
  CountedCopy(const Prefix<Range>& words, const CopyWord& body, Where where)
      : NamedStep<CountedCopy>{"Copy", where}, words_{words}, body_{body} {}

  void operator()(StreamView stream) const {
    const EnqueueScope scope{stream, "Copy", this->where_};
    detail::require_for_gpu(this->where_, body_);
    if constexpr (Range::on_device) {
      Part::require_kernels_reach(body_.walk, "takes only an integer count; use a PinnedBuffer",
                                  this->where_);
      with_label(ParallelFor{words_, body_}, this->label())(stream);
    } else {
      body_.walk.split_front(words_.load(), [&](const Walk& box) {
        CopyRoutes<true>::run(box, stream, this->label());
      });
    }
  }

  /// Returns the step's part for `Fuse` and `on_host`.
  [[nodiscard]] auto fused() const {
    return Synchronized{Part{{words_, body_, this->where_.as_run()}}};
  }

 private:
  Prefix<Range> words_;
  CopyWord body_;
};

}  // namespace detail

/// A step that copies all elements between views, owners and contiguous host ranges, and sees what
/// earlier steps wrote. Making it throws if the sizes differ or the two have an element in common.
/// A strided view needs the same extent as another view of its rank, and may have another origin.
///
/// Run on a stream, a copy of pageable host memory blocks the host until it is done. Any
/// other memory must outlive the copy.
class [[nodiscard]] Copy : public detail::NamedStep<Copy> {
 public:
  template <detail::Memory From, detail::Memory To>
  [[nodiscard]] Copy(From&& from, To&& to, detail::Where where = {}) : NamedStep{"Copy", where} {
    name_ = kind_;
    auto source = detail::elements_of(std::forward<From>(from));
    auto target = detail::elements_of(std::forward<To>(to));
    using T = typename decltype(target)::element_type;
    static_assert(std::same_as<std::remove_const_t<typename decltype(source)::element_type>, T>,
                  "Copy needs a writable target with the source's element type");
    if (source.size() != target.size()) {
      detail::raise(where, detail::format("Copy from %lld elements to %lld: the sizes must match",
                                          source.size(), target.size()));
    }
    body_.names[detail::Walk::source] = name_of(source);
    body_.names[detail::Walk::target] = name_of(target);
    elements_ = target.size();
    words_each_ = detail::words_in<T>;
    if constexpr (detail::is_strided<decltype(source)>) {
      copy_shape<T>(source, target, source.extent());
    } else if constexpr (detail::is_strided<decltype(target)>) {
      copy_shape<T>(source, target, target.extent());
    } else {
      detail::bytes_of<T>(elements_, where);
      if (detail::overlap(detail::flat(source), detail::flat(target)))
        detail::raise(where, "Copy between overlapping memory");
      body_.walk = {StridedView<const T>{detail::flat(source)},
                    StridedView<T>{detail::flat(target)}};
      run_ = detail::CopyRoutes<false>::run;
    }
  }

  /// Returns a step that copies only the first `n` elements, in the order of their indices with the
  /// first fastest. `n` is an integer or a count in device memory, and a bad one is an error, as in
  /// `Fill::count`. With a count in device memory, running it throws if either side is pageable.
  template <detail::ScalarCount N>
  [[nodiscard]] detail::CountedCopy<detail::CountOf<N>> count(N&& n) const {
    const auto words = detail::prefix_of(std::forward<N>(n), elements_, words_each_, where_);
    return with_label(detail::CountedCopy<detail::CountOf<N>>{words, body_, where_}, label());
  }

  void operator()(StreamView stream) const {
    detail::require_for_gpu(where_, body_);
    run_(body_.walk, stream, label());
  }

  /// Returns the step's part for `Fuse` and `on_host`. `Fuse` throws if either side is pageable.
  [[nodiscard]] auto fused() const {
    detail::CopyWord body = body_;
    body.walk = body.walk.in_order_of(detail::Walk::target).with_widest_words();
    return detail::Synchronized{
        detail::CopyPart<detail::HostCount>{{{{}, body.walk.words()}, body, where_.as_run()}}};
  }

 private:
  template <class T, class From, class To, int Rank>
  void copy_shape(const From& from, const To& to, Extent<Rank> shape) {
    const StridedView<const T, Rank> source = detail::with_shape(from, shape);
    const StridedView<T, Rank> target = detail::with_shape(to, shape);
    for (int axis = 0; axis < Rank; ++axis) {
      if (source.extent()[axis] == target.extent()[axis]) continue;
      detail::raise(
          where_,
          detail::format("Copy from size %lld to size %lld on axis %lld: the sizes must match",
                         source.extent()[axis], target.extent()[axis], axis));
    }
    if (detail::share_memory(source, target, Rank))
      detail::raise(where_, "Copy between overlapping memory");
    if (detail::repeats_elements(target, Rank))
      detail::raise(where_, "Copy to a view whose strides repeat elements");
    body_.walk = {source, target};
    run_ = detail::CopyRoutes<true>::run;
  }

  detail::CopyWord body_;  // Its walk is in the order of the indices.
  std::int64_t elements_;
  int words_each_;
  void (*run_)(const detail::Walk&, StreamView, const detail::StepLabel&);
};

}  // namespace muda_like
