#pragma once
#include "muda_like/runtime/fault.cuh"

namespace muda_like::detail {

/// What a view knows of its origin, in one word: its label for error messages, and whether it is
/// known to be of the memory of one side.
struct ViewName {
  /// The word of a view that was made from a pointer. A launch can find it among its arguments.
  static constexpr std::uintptr_t from_pointer = 0x6D75646176696576;
  /// Labels are aligned, so their lowest bit is free.
  static constexpr std::uintptr_t device_bit = 1;
  /// It marks a name that was given in a kernel, whose text is in device memory.
  static constexpr std::uintptr_t kernel_bit = std::uintptr_t{1} << 63;
  /// It marks memory that is for the host alone, as that of an `Arena` there is.
  static constexpr std::uintptr_t host_bit = std::uintptr_t{1} << 60;
  static_assert((from_pointer & host_bit) == 0);

  [[nodiscard]] __host__ __device__ bool is_for_host() const { return (word & host_bit) != 0; }
  [[nodiscard]] bool is_on_device() const { return (word & device_bit) != 0; }

  // NOLINTBEGIN(performance-no-int-to-ptr)
  [[nodiscard]] __host__ __device__ Text text() const {
    const std::uintptr_t label = word & ~(device_bit | host_bit);
    if (label == 0 || word == from_pointer) return {"an unnamed view"};
    if ((word & kernel_bit) == 0) return {reinterpret_cast<const char*>(label), false};
#ifdef __CUDA_ARCH__
    return {reinterpret_cast<const char*>(word & ~(kernel_bit | host_bit))};
#else
    return {"a view that a kernel named"};
#endif
  }
  // NOLINTEND(performance-no-int-to-ptr)

  /// Returns the word of the same view under another name. The host copies the text.
  [[nodiscard]] __host__ __device__ ViewName renamed(const char* name) const {
    if (name == nullptr) return *this;
#ifdef __CUDA_ARCH__
    return {reinterpret_cast<std::uintptr_t>(name) | kernel_bit | (word & host_bit)};
#else
    return {reinterpret_cast<std::uintptr_t>(label_of("view", name)) |
            (word & (device_bit | host_bit))};
#endif
  }

  std::uintptr_t word = from_pointer;
};

/// The optional name that a user gives to an owner.
struct OwnerName : std::string_view {
  using std::string_view::string_view;
  template <std::convertible_to<std::string_view> S>
    requires(!std::is_null_pointer_v<S>)
  OwnerName(const S& name) : std::string_view{name} {}
  template <class N>
    requires std::is_arithmetic_v<N>
  OwnerName(N /*value*/) {
    static_assert(
        sizeof(N) == 0,
        "this argument is a name, not a value: new elements are zero, and Fill sets others");
  }

  /// Returns the name for views of an owner whose memory is `on_device`, or else pinned.
  [[nodiscard]] ViewName for_views(bool on_device) const {
    const char* const label = empty() ? nullptr : label_of("view", *this);
    return {reinterpret_cast<std::uintptr_t>(label) | (on_device ? ViewName::device_bit : 0)};
  }
};

/// Looks through a kernel's argument for a view of pageable host memory, whose pointer stands just
/// before its name. The kernel may never use it, so this only prepares the message for a crash.
inline void look_for_host_views(const void* argument, std::size_t bytes, Where where) {
  for (std::size_t at = 0; at + 2 * sizeof(void*) <= bytes; at += sizeof(void*)) {
    const void* words[2];
    std::memcpy(static_cast<void*>(words), static_cast<const char*>(argument) + at, sizeof words);
    if (reinterpret_cast<std::uintptr_t>(words[1]) != ViewName::from_pointer) continue;
    if (words[0] == nullptr || residence_of(words[0], where).suits_kernels) continue;
    mailbox().suspect = intern(locate(where,
                                      "a kernel was given a view of pageable host memory, or of "
                                      "host memory that is not mapped at its address"));
  }
}

}  // namespace muda_like::detail
