// Turns an array that Python shares through DLPack into a view, and says where its steps run.
#pragma once
#include <nanobind/nanobind.h>
#include <nanobind/ndarray.h>

#include <muda_like/portable.cuh>

namespace sample {

namespace nb = nanobind;
using namespace muda_like;

inline std::string name_of(nb::dlpack::dtype type) {
  constexpr const char* kinds[] = {"int", "uint", "float", "handle", "bfloat", "complex", "bool"};
  return (type.code < std::size(kinds) ? kinds[type.code] : "type") + std::to_string(type.bits);
}

/// The CPU, or one GPU.
struct Place {
  bool operator==(const Place&) const = default;
  [[nodiscard]] std::string name() const {
    return is_gpu ? "cuda:" + std::to_string(number) : "cpu";
  }

  /// Returns the executor for `stream`, or on the CPU that for all its cores.
  [[nodiscard]] Executor executor(StreamView stream) const {
    if (!is_gpu) return Executor::host();
    // Python synchronizes without the library, so this is where earlier faults are noticed.
    throw_if_faulted();
    return Executor::gpu(stream);
  }

  bool is_gpu;
  int number;
};

/// An array of `float` or `const float` with `Rank` axes. The view has them in reverse order,
/// because its first index is the one that is usually fastest in memory.
template <class T, int Rank>
class Array {
 public:
  /// Throws a `TypeError` or a `ValueError` that names the argument and what is wrong with it.
  Array(nb::handle object, const std::string& name) {
    if (!nb::try_cast(object, shared_, false)) {
      const char* const kind = std::is_const_v<T> ? "an array" : "a writable array";
      throw nb::type_error(
          (name + " must be " + kind + ", not this " + nb::inst_name(object).c_str()).c_str());
    }
    if (shared_.dtype() != nb::dtype<float>())
      throw nb::type_error((name + " must hold float32, not " + name_of(shared_.dtype())).c_str());
    if (shared_.ndim() != Rank) {
      throw std::invalid_argument{name + " must have " + std::to_string(Rank) +
                                  "-dimensional shape, not " + std::to_string(shared_.ndim()) +
                                  "-dimensional"};
    }
    const int device = shared_.device_type();
    place = {device == nb::device::cuda::value, shared_.device_id()};
    if (!place.is_gpu && device != nb::device::cpu::value && device != nb::device::cuda_host::value)
      throw std::invalid_argument{name + " is on DLPack's device type " + std::to_string(device) +
                                  ", which is neither cpu nor cuda"};
    std::int64_t sizes[Rank];
    std::int64_t strides[Rank];
    for (int axis = 0; axis < Rank; ++axis) {
      sizes[axis] = static_cast<std::int64_t>(shared_.shape(Rank - 1 - axis));
      strides[axis] = shared_.stride(Rank - 1 - axis);
      // CuPy divides a negative stride in bytes as if it had no sign, which multiplying undoes.
      strides[axis] =
          static_cast<std::int64_t>(strides[axis] * sizeof(T)) / std::int64_t{sizeof(T)};
      if (sizes[axis] <= 1 || shared_.size() == 0) strides[axis] = 1;  // No index uses it.
      if (strides[axis] < 0 || (strides[axis] == 0 && !std::is_const_v<T>))
        throw std::invalid_argument{name + " cannot have the stride " +
                                    std::to_string(strides[axis]) + " on axis " +
                                    std::to_string(Rank - 1 - axis)};
    }
    if (reinterpret_cast<std::uintptr_t>(shared_.data()) % alignof(T) != 0)
      throw std::invalid_argument{name + " is not aligned for float32"};
    const auto extent = std::apply([](auto... n) { return Extent{n...}; }, std::to_array(sizes));
    view = {static_cast<T*>(shared_.data()), extent, strides};
    view = view.named(name.c_str());
  }

  StridedView<T, Rank> view;
  Place place{};

 private:
  std::conditional_t<std::is_const_v<T>, nb::ndarray<nb::ro>, nb::ndarray<>> shared_;
};

}  // namespace sample
