// Loops and sums over boxes, against plain kernels with pointers and 32-bit offsets.
#define MUDA_LIKE_CHECKS 0
#include "tools/benchmarks/stencils.cuh"

namespace bench {
namespace {

template <class T>
struct Pointer {
  __device__ T& operator()(int x, int y, int z = 0) const { return data[x + nx * (y + ny * z)]; }
  T* data;
  int nx, ny;
};

/// A box of two or three axes. One of two is kept as `nx` by 1 by `nz`.
struct Shape {
  int nx, ny, nz;
  detail::Divisor by_nx{nx}, by_ny{ny};
};

template <class F>
__device__ void call(const F& f, unsigned x, unsigned y, unsigned z) {
  if constexpr (requires { f(0, 0); }) {
    f(static_cast<int>(x), static_cast<int>(z));
  } else {
    f(static_cast<int>(x), static_cast<int>(y), static_cast<int>(z));
  }
}

template <class F>
__global__ void by_tiles(Shape s, F f) {
  const unsigned x = blockIdx.x * blockDim.x + threadIdx.x;
  const unsigned y = blockIdx.y * blockDim.y + threadIdx.y;
  const unsigned z = blockIdx.z * blockDim.z + threadIdx.z;
  if (static_cast<int>(x) < s.nx && static_cast<int>(y) < s.ny && static_cast<int>(z) < s.nz)
    call(f, x, y, z);
}

template <class F>
__global__ void by_flat_index(Shape s, F f) {
#pragma unroll
  for (unsigned item = 0; item < 4; ++item) {
    const unsigned i = (blockIdx.x * 4 + item) * 256 + threadIdx.x;
    const unsigned row = s.by_nx.into(i);
    const unsigned z = s.by_ny.into(row);
    if (static_cast<int>(z) < s.nz) call(f, i - row * s.nx, row - z * s.ny, z);
  }
}

template <class F>
__global__ void by_columns(Shape s, F f, int each) {
  const unsigned i = blockIdx.x * blockDim.x + threadIdx.x;
  const unsigned row = s.by_nx.into(i);
  const unsigned tile = s.by_ny.into(row);
  const int first = static_cast<int>(tile) * each;
#pragma unroll 1
  for (int z = first; z < min(s.nz, first + each); ++z)
    call(f, i - row * s.nx, row - tile * s.ny, z);
}

/// Returns each way of running `f` by hand.
template <class F>
std::vector<AnyStep> by_hand(Shape s, F f) {
  const auto blocks = [](int n, unsigned per) {
    return static_cast<unsigned>(detail::ceil_div(n, per));
  };
  std::vector<AnyStep> all{[=](StreamView stream) {
    by_flat_index<<<blocks(s.nx * s.ny * s.nz, 1024), 256, 0, stream>>>(s, f);
  }};
  for (const int each : {4, 8}) {
    all.emplace_back([=](StreamView stream) {
      by_columns<<<blocks(s.nx * s.ny * static_cast<int>(blocks(s.nz, each)), 128), 128, 0,
                   stream>>>(s, f, each);
    });
  }
  const dim3 tile = s.ny == 1    ? dim3{64, 1, 4}
                    : s.nx >= 32 ? dim3{32, 8}
                    : s.ny >= 64 ? dim3{4, 64}
                                 : dim3{4, 4, 16};
  if (blocks(s.nz, tile.z) > 65535) return all;
  all.emplace_back([=](StreamView stream) {
    by_tiles<<<dim3{blocks(s.nx, tile.x), blocks(s.ny, tile.y), blocks(s.nz, tile.z)}, tile, 0,
               stream>>>(s, f);
  });
  return all;
}

template <class T>
struct Noise {
  __device__ void operator()(unsigned i) const {
    values(i) = static_cast<T>(i * 2654435761U >> 28);
  }
  View<T> values;
};

/// The rows of the table, each of which is a geometric mean.
struct Figures {
  std::vector<Pair> dense, strided;
};

template <template <class, class, int> class Body, class T, int Rank>
void measure(StreamView stream, Extent<Rank> box, Figures& plain, Figures* checked) {
  Extent<Rank> padded = box;
  for (std::int64_t& size : padded.sizes) size += 2;
  DeviceBuffer<T> input(padded.size());
  DeviceBuffer<T> output(box.size());
  on(stream).then(ParallelFor{input.size(), Noise<T>{input}});
  const View<T, Rank> out = output.view(box);
  const View<const T, Rank> in = input.view(padded);
  const auto size = [](Extent<Rank> e, int axis) { return static_cast<int>(e[axis]); };
  std::vector<AnyStep> steps =
      by_hand({size(box, 0), Rank == 2 ? 1 : size(box, 1), size(box, Rank - 1)},
              Body<Pointer<T>, Pointer<const T>, 1>{{out.data(), size(box, 0), size(box, 1)},
                                                    {in.data(), size(padded, 0), size(padded, 1)}});
  const std::size_t ours = steps.size();
  for (const bool with_origin : {false, true})
    steps.push_back(loop_over<Body, false>(out, in, with_origin));
  if (checked != nullptr) {
    for (const bool with_origin : {false, true})
      steps.push_back(checked_stencil(out, in, with_origin));
  }
  const View bits{reinterpret_cast<const unsigned*>(out.data()),
                  out.size() * static_cast<int>(sizeof(T) / 4)};
  std::vector<Sampler> samplers;
  std::uint64_t expected = 0;
  for (const AnyStep& step : steps) {
    on(stream).then(Fill{out, -1}, step);
    if (expected == 0) expected = checksum(stream, bits);
    verify(checksum(stream, bits) == expected, "a loop over a box");
    samplers.emplace_back(wall_of(stream, step, 4));
  }
  const std::vector<double> us = medians(5, samplers);
  const double best = *std::min_element(us.data(), us.data() + ours);
  plain.dense.push_back({us[ours], best});
  plain.strided.push_back({us[ours + 1], best});
  if (checked == nullptr) return;
  checked->dense.push_back({us[ours + 2], us[ours]});
  checked->strided.push_back({us[ours + 3], us[ours + 1]});
}

template <template <class, class, int> class Body, class T, int Rank>
void rows(StreamView stream, const std::string& name, const std::vector<Extent<Rank>>& shapes,
          bool with_checks) {
  Figures plain;
  Figures checked;
  for (const Extent<Rank> box : shapes)
    measure<Body, T>(stream, box, plain, with_checks ? &checked : nullptr);
  report(name + " / the best plain kernel", "us", geometric_mean(plain.dense));
  report(name + " with an origin / the same", "us", geometric_mean(plain.strided));
  if (!with_checks) return;
  report_speedup(name + ", checked / unchecked", "us", geometric_mean(checked.dense));
  report_speedup(name + " with an origin, checked / unchecked", "us",
                 geometric_mean(checked.strided));
}

void sums(StreamView stream, const std::vector<Extent<3>>& shapes) {
  std::vector<Pair> figures;
  for (const Extent<3> box : shapes) {
    DeviceBuffer<int> values(box.size());
    DeviceVar<int> of_box;
    DeviceVar<int> of_all;
    on(stream).then(ParallelFor{values.size(), Noise<int>{values}});
    const Sum boxed{
        box, [v = values.view(box)] __device__(int x, int y, int z) { return v(x, y, z); }, of_box};
    const Sum flat{box.size(), [v = values.view()] __device__(int i) { return v(i); }, of_all};
    figures.push_back(compare(9, wall_of(stream, boxed, 4), wall_of(stream, flat, 4)));
    verify(of_box.get(stream) == of_all.get(stream), "a sum over a box");
  }
  report("Sum over a box / over a count", "us", geometric_mean(figures));
}

}  // namespace

void boxes() {
  const Stream stream = Stream::non_blocking();
  const std::vector cubes{Extent{512, 512, 512}, Extent{260, 260, 260}, Extent{4, 2048, 2048},
                          Extent{4, 4, 1'000'000}, Extent{2000, 2000, 5}};
  const std::vector planes{Extent{8192, 8192}, Extent{3001, 3001}, Extent{6, 4'000'000}};
  rows<SevenPoint, float>(stream, "7-point stencil", cubes, true);
  rows<SevenPoint, double>(stream, "7-point stencil in double", cubes, true);
  rows<FivePoint, float>(stream, "5-point stencil", planes, true);
  rows<TwentySevenPoint, float>(stream, "27-point stencil", cubes, false);
  rows<Scale, float>(stream, "scaling a box", cubes, false);
  sums(stream, cubes);
}

}  // namespace bench
