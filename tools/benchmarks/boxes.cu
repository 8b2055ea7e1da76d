// Loops and folds over boxes, against plain kernels with pointers and 32-bit offsets.
#define MUDA_LIKE_CHECKS 0
#include "tools/benchmarks/plain_folds.cuh"
#include "tools/benchmarks/stencils.cuh"

namespace bench {
namespace {

/// The output of a stencil, and its input with one layer of ghost cells.
template <class T, int Rank>
struct Arrays {
  Arrays(StreamView stream, Extent<Rank> box)
      : input{noise<T>(stream, Region{box}.grown(1).size())},
        output(box.size()),
        in{input.view(Region{box}.grown(1).extent())},
        out{output.view(box)} {}

  [[nodiscard]] Shape shape() const {
    const auto size = [this](int axis) { return static_cast<unsigned>(out.extent()[axis]); };
    return {size(0), Rank == 2 ? 1 : size(1), size(Rank - 1)};
  }
  template <class U>
  static Pointer<U> raw(View<U, Rank> view) {
    return {view.data(), static_cast<int>(view.extent()[0]), static_cast<int>(view.extent()[1])};
  }

  DeviceBuffer<T> input, output;
  View<const T, Rank> in;
  View<T, Rank> out;
};

template <template <class, class> class Body, class T, bool with_checks, int Rank>
void loops(StreamView stream, const std::string& name, const std::vector<Extent<Rank>>& boxes) {
  std::vector<Pair> unchecked;
  std::vector<Pair> checked;
  for (const Extent<Rank> box : boxes) {
    Arrays<T, Rank> a{stream, box};
    Ways ours{loop_over<Body, false>(a.out, a.in)};
    if constexpr (with_checks) ours.push_back(checked_stencil(a.out, a.in));
    const Body<Pointer<T>, Pointer<const T>> plain{a.raw(a.out), a.raw(a.in)};
    const auto us = race(stream, writing(stream, name, a.output.view()), ours,
                         every_shape<Rank, false>(a.shape(), plain));
    unchecked.push_back(us[0]);
    checked.push_back({us.back().library, us[0].library});
  }
  report(name + " / the best plain kernel", "us", geometric_mean(unchecked));
  if (with_checks) report(name + ", checked / unchecked", "us", geometric_mean(checked));
}

/// The 7-point stencil as an expert writes it. A thread keeps a column of its input in registers,
/// and asks for all of it before it stores anything. The sides must be multiples of the tile.
template <int height>
__global__ void __launch_bounds__(256)
    column_in_registers(const float* __restrict__ in, float* __restrict__ out, int side,
                        Trigger trigger) {
  const auto x = static_cast<int>(blockIdx.x * blockDim.x + threadIdx.x);
  const auto y = static_cast<int>(blockIdx.y * blockDim.y + threadIdx.y);
  const auto z = static_cast<int>(blockIdx.z * height);
  const int row = side + 2;
  const int layer = row * row;
  const float* cell = in + (x + 1 + (y + 1) * row + (z + 1) * layer);
  float column[height + 2];
  float around[height];
  wait_and_trigger(trigger);
#pragma unroll
  for (int k = 0; k < height + 2; ++k) column[k] = cell[(k - 1) * layer];
#pragma unroll
  for (int k = 0; k < height; ++k, cell += layer)
    around[k] = cell[-1] + cell[1] + cell[-row] + cell[row];
#pragma unroll
  for (int k = 0; k < height; ++k)
    out[x + side * (y + side * (z + k))] =
        around[k] + column[k] + column[k + 2] - 6 * column[k + 1];
  trigger_at_end(trigger);
}

void large_stencil(StreamView stream) {
  constexpr int side = 512;
  Arrays<float, 3> a{stream, Extent{side, side, side}};
  Ways theirs;
  const auto add = [&](auto kernel, unsigned height) {
    for (const unsigned width : {32, 64, 128, 256}) {
      for (const Trigger trigger : every_trigger) {
        theirs.emplace_back([=, &a](StreamView s) {
          launch(kernel, dim3{side / width, side * width / 256, side / height},
                 dim3{width, 256 / width}, s, true, a.in.data(), a.out.data(), side, trigger);
        });
      }
    }
  };
  add(column_in_registers<4>, 4), add(column_in_registers<8>, 8), add(column_in_registers<16>, 16);
  const Job job = writing(stream, "a large stencil", a.output.view());
  report("7-point stencil, 512^3 / columns in registers", "us",
         race(stream, job, {loop_over<SevenPoint, false>(a.out, a.in)}, theirs)[0], at_most(1.07));
}

template <class T>
struct SquaredResidual {
  __device__ T operator()(int x, int y, int z) const {
    const T r = f(x, y, z) - 6 * u(x, y, z) + u(x - 1, y, z) + u(x + 1, y, z) + u(x, y - 1, z) +
                u(x, y + 1, z) + u(x, y, z - 1) + u(x, y, z + 1);
    return r * r;
  }
  View<const T, 3> u, f;
};

template <class T>
struct Product {
  __device__ T operator()(int x, int y, int z) const { return u(x, y, z) * f(x, y, z); }
  View<const T, 3> u, f;
};

template <template <class> class Term, class T, class Op>
void folds(StreamView stream, const std::string& name) {
  std::map<std::string, Pair> figures;
  for (const unsigned side : {129, 257, 385}) {
    const Extent whole{side, side, side};
    const auto u = noise<T>(stream, whole.size());
    const auto f = noise<T>(stream, whole.size());
    const Term<T> term{u.view(whole), f.view(whole)};
    DeviceVar<T> result;
    const auto into = [&, inside = Region{whole}.grown(-1)](auto&& target) -> AnyStep {
      if constexpr (std::same_as<Op, Adds>) {
        return Sum{inside, term, target};
      } else {
        return Maximum{inside, term, target};
      }
    };
    const auto us =
        race(stream, giving(stream, name, result), {into(result), into(result.view())},
             tiled_folds<3, Op>({side - 2, side - 2, side - 2, 1}, term, result.data()));
    figures[std::to_string(side) + "^3"] = us[0];
    figures[std::to_string(side) + "^3 into a view"] = us[1];
  }
  report_spread(name + " / tiles and atomics", figures, at_most(1.05), at_most(1.05));
}

}  // namespace

void boxes() {
  const Stream stream = Stream::non_blocking();
  const std::vector cubes{Extent{260, 260, 260}, Extent{4, 2048, 2048}, Extent{4, 4, 1'000'000},
                          Extent{2000, 2000, 5}};
  const std::vector planes{Extent{8192, 8192}, Extent{3001, 3001}, Extent{6, 4'000'000}};
  large_stencil(stream);
  loops<SevenPoint, float, true>(stream, "7-point stencil", cubes);
  loops<FivePoint, float, true>(stream, "5-point stencil", planes);
  folds<SquaredResidual, double, Adds>(stream, "Sum of a stencil in double");
  folds<Product, float, Adds>(stream, "a dot product over a box in float");
  folds<SquaredResidual, float, Adds>(stream, "Sum of a stencil in float");
  folds<SquaredResidual, float, TakesLarger>(stream, "Maximum of a stencil in float");
}

}  // namespace bench
