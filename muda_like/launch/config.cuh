#pragma once
#include "muda_like/stream/stream.hpp"
#include "muda_like/view/extent.cuh"

namespace muda_like::detail {

/// An integer, or a constant of an unscoped enumeration.
template <class N>
concept Integer = std::integral<N> || (std::is_enum_v<N> && std::is_convertible_v<N, int>);

/// The shape of a grid, block or cluster. It has 64 bits until it is checked, because `dim3` would
/// turn 2^32 into 0.
struct Dims {
  template <class N>
    requires Integer<N> || std::floating_point<N>
  __host__ __device__ constexpr Dims(N n) : x{static_cast<std::int64_t>(n)} {
    static_assert(Integer<N>, "a grid or block must be an integer, an Extent or a dim3");
  }
  template <Integer X, Integer Y, Integer Z = int>
  __host__ __device__ constexpr Dims(X nx, Y ny, Z nz = 1)
      : x{static_cast<std::int64_t>(nx)},
        y{static_cast<std::int64_t>(ny)},
        z{static_cast<std::int64_t>(nz)} {}
  template <int Rank>
  __host__ __device__ constexpr Dims(Extent<Rank> e) : x{e[0]}, y{e[1]}, z{e[2]} {
    static_assert(Rank <= 3, "a grid or block has at most three axes");
  }
  __host__ __device__ constexpr Dims(dim3 d) : x{d.x}, y{d.y}, z{d.z} {}

  [[nodiscard]] __host__ __device__ constexpr std::int64_t size() const { return x * y * z; }
  [[nodiscard]] __host__ __device__ constexpr bool within(std::int64_t least, Dims most) const {
    return x >= least && y >= least && z >= least && x <= most.x && y <= most.y && z <= most.z;
  }
  [[nodiscard]] __host__ __device__ constexpr bool is_grid() const {
    return within(0, Extent{INT32_MAX, 65535, 65535});
  }
  [[nodiscard]] __host__ __device__ constexpr bool is_block() const {
    return within(1, Extent{1024, 1024, 64}) && size() <= 1024;
  }
  [[nodiscard]] __host__ __device__ dim3 narrow() const {
    return {static_cast<unsigned>(x), static_cast<unsigned>(y), static_cast<unsigned>(z)};
  }

  std::int64_t x, y = 1, z = 1;
};

/// Everything about a launch except the kernel and its arguments.
struct Config {
  Dims grid;
  Dims block;
  StreamView stream;
  Where where;
  const char* name = nullptr;
  bool overlap = false;
  bool cooperative = false;
  bool clustered = false;
  Dims cluster = 1;
  std::int64_t bytes = 0;
  int device = -1;  ///< A step sets this if it has already made the stream's device current.
};

/// Returns true if the launch should be made. An empty grid gives false. A shape that no GPU allows
/// throws on the host, and on the device is reported and gives false.
__host__ __device__ inline bool has_work(const Config& config) {
  const Dims& grid = config.grid;
  const Dims& block = config.block;
  if (!block.is_block()) [[unlikely]] {
    return refuse_launch(
        config.where,
        {"a block of %lld x %lld x %lld is outside the limits of 1 to 1024 threads in "
         "all and 64 along z",
         block.x, block.y, block.z},
        cudaErrorInvalidConfiguration);
  }
  if (!grid.is_grid()) [[unlikely]] {
    return refuse_launch(
        config.where,
        {"a grid of %lld x %lld x %lld is outside the limits of 0 to 2147483647 x 65535 "
         "x 65535",
         grid.x, grid.y, grid.z},
        cudaErrorInvalidConfiguration);
  }
  if (config.bytes < 0 || config.bytes > INT32_MAX) [[unlikely]] {
    return refuse_launch(config.where,
                         {"%lld bytes of shared memory is outside 0 to 2147483647", config.bytes});
  }
  return grid.size() != 0;
}

}  // namespace muda_like::detail
