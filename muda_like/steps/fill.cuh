#pragma once
#include "muda_like/steps/parallel_for.cuh"

namespace muda_like {
namespace detail {

/// The body of a `Fill`.
template <class T>
struct Assign {
  __device__ void operator()(std::int64_t i) const { to[i] = value; }

  T* to;
  T value;
};

}  // namespace detail

/// A step that sets every element of a view or owner to `value`. It throws on a sentinel.
template <detail::Element T>
class [[nodiscard]] Fill {
 public:
  template <detail::Viewable To>
  [[nodiscard]] Fill(To&& to, detail::ValueArgument<T> value, detail::Where where = {})
      : loop_{detail::flat(to).size(),
              {detail::flat(std::forward<To>(to)).data(), value},
              where.of_step("Fill")},
        where_{where} {
    detail::warn_if_virtual<T>();
  }

  void operator()(StreamView stream) const {
    detail::require_host_stream(stream, where_);
    loop_.named("Fill")(stream);
  }

  /// Returns the step's part for `Fuse`.
  [[nodiscard]] auto fused() const { return loop_.fused(); }

 private:
  ParallelFor<detail::HostCount, detail::Assign<T>> loop_;
  detail::Where where_;
};

template <detail::Viewable To, class Value>
Fill(To&&, Value) -> Fill<detail::ElementOf<To>>;

}  // namespace muda_like
