#pragma once
#include "muda_like/view/index.cuh"

// A base class brings its namespace into argument-dependent lookup. The bases of public classes
// therefore have a namespace of their own, so that the functions of `detail` cannot clash with a
// user's.
namespace muda_like::detail::bases {

/// What every view has: the address of its first element, and its name. `Derived` adds the shape.
template <class Derived, class T>
class ViewBase {
 public:
  using element_type = T;

  /// Returns the address of the first element, whatever its index is.
  [[nodiscard]] __host__ __device__ T* data() const { return data_; }

  /// Returns a view of the same elements that has this name in errors. The host copies the text.
  [[nodiscard]] __host__ __device__ Derived named(const char* name) const {
    Derived view = static_cast<const Derived&>(*this);
    static_cast<ViewBase&>(view).name_ = name_.renamed(name);
    return view;
  }

 protected:
  __host__ __device__ ViewBase(T* data, ViewName name) : data_{data}, name_{name} {}

  /// Throws or traps unless a `T` can be at the view's address. A kernel that used a misaligned one
  /// would end the CUDA context, with no word of which view it was.
  __host__ __device__ void require_aligned(const Where& where) const {
    const auto offset =
        static_cast<long long>(reinterpret_cast<std::uintptr_t>(data_) % alignof(T));
    if (offset == 0) [[likely]] {
      return;
    }
    trap_or_throw(where,
                  {": the address is misaligned: it is %lld past a multiple of the %lld bytes "
                   "to which an element must be aligned",
                   offset, alignof(T), 0, name_.text()});
  }

  T* data_;
  ViewName name_;  // It must follow `data_`, for `look_for_host_views`.

 private:
  __host__ __device__ friend ViewName name_of(const ViewBase& view) { return view.name_; }
};

}  // namespace muda_like::detail::bases
