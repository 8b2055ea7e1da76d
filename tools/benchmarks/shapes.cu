// The launch shape of ParallelFor, on nine bodies at seven sizes. The baseline is the fastest plain
// launch of the same body, chosen anew for each body and size.
#define MUDA_LIKE_CHECKS 0
#include "kernels/soft_body/neo_hookean.cuh"
#include "tools/benchmarks/plain_shapes.cuh"
#include "tools/benchmarks/stencils.cuh"

namespace bench {
namespace {

struct Axpy {
  __device__ void operator()(int i) const { y(i) += 0.5F * x(i); }
  View<const float> x;
  View<float> y;
};

struct Gather {
  __device__ void operator()(int i) const {
    y(i) = x(index(i, 0)) + x(index(i, 1)) + x(index(i, 2)) + x(index(i, 3));
  }
  View<const int, 2> index;
  View<const float> x;
  View<float> y;
};

struct Scatter {
  __device__ void operator()(int i) const { atomicAdd(&y(index(i)), x(i)); }
  View<const int> index;
  View<const float> x;
  View<float> y;
};

/// One pull and collision of a periodic D3Q19 lattice.
struct Lattice {
  __device__ static void for_each_direction(const auto& use) {
#pragma unroll
    for (int k = 0, q = 0; k < 27; ++k) {
      const int3 d{k % 3 - 1, k / 3 % 3 - 1, k / 9 - 1};
      const int far = d.x * d.x + d.y * d.y + d.z * d.z;
      const float3 c{static_cast<float>(d.x), static_cast<float>(d.y), static_cast<float>(d.z)};
      if (far < 3) use(q++, d, c, far == 0 ? 1.F / 3 : far == 1 ? 1.F / 18 : 1.F / 36);
    }
  }

  __device__ void operator()(int x, int y, int z) const {
    const auto wrap = [this](int i) { return i < 0 ? side - 1 : i == side ? 0 : i; };
    float f[19];
    float rho = 0;
    float3 u{};
    for_each_direction([&](int q, int3 d, float3 c, float /*weight*/) {
      rho += f[q] = in(wrap(x - d.x), wrap(y - d.y), wrap(z - d.z), q);
      u = {u.x + c.x * f[q], u.y + c.y * f[q], u.z + c.z * f[q]};
    });
    u = {u.x / rho, u.y / rho, u.z / rho};
    const float at_rest = 1 - 1.5F * (u.x * u.x + u.y * u.y + u.z * u.z);
    for_each_direction([&](int q, int3 /*d*/, float3 c, float weight) {
      const float along = 3 * (c.x * u.x + c.y * u.y + c.z * u.z);
      out(x, y, z, q) = f[q] + 1.7F * (weight * rho * (at_rest + along + along * along / 2) - f[q]);
    });
  }

  View<const float, 4> in;
  View<float, 4> out;
  int side;
};

/// The projected Hessian of a neo-Hookean tetrahedron, of which it stores the ten upper blocks.
struct Element {
  __device__ void operator()(int t) const {
    using physics::soft_body::Mat3;
    using physics::soft_body::Vec;
    Mat3 f{};
#pragma unroll
    for (int k = 0; k < 9; ++k)
      f.at[k / 3][k % 3] = x(3 * index(t, k / 3) + k % 3) - (k % 4 == 0 ? 0.1 : 1.1);
    const physics::soft_body::Stiffness stiffness{material, f, false};
    const Vec shapes[] = {{-1, -1, -1}, {1, 0, 0}, {0, 1, 0}, {0, 0, 1}};
#pragma unroll
    for (int pair = 0, next = 0; pair < 16; ++pair) {
      if (pair % 4 > pair / 4) continue;
      const Mat3 block = stiffness.between(shapes[pair % 4], shapes[pair / 4]);
#pragma unroll
      for (int k = 0; k < 9; ++k) out(t, next++) = block.at[k / 3][k % 3];
    }
  }

  physics::soft_body::Material material;
  View<const int, 2> index;
  View<const double> x;
  View<double, 2> out;
};

/// Returns `n` indices below `size` that lie within 4,096 of `i / share`, as those of a
/// well-numbered mesh do.
DeviceBuffer<int> nearby(StreamView stream, int n, unsigned share, unsigned size) {
  DeviceBuffer<int> indices(n);
  on(stream).then(ParallelFor{n, [=, all = indices.view()] __device__(unsigned i) {
                                const unsigned mixed = i * 2654435761U;
                                const unsigned jump = (mixed ^ mixed >> 15) * 2246822519U >> 20;
                                all(i) = static_cast<int>((i / share + jump) % size);
                              }});
  return indices;
}

class Trials {
 public:
  void with_side(int side) {
    const int n = side * side * side;
    const auto x = noise<float>(stream_, n);
    DeviceBuffer<float> y(n);
    const auto of_four = nearby(stream_, 4 * n, 1, n);
    const auto shared = nearby(stream_, n, 4, n);
    time<1>("axpy", Extent{n}, Axpy{x, y}, y.view());
    time<1>("gather", Extent{n}, Gather{of_four.view(Extent{n, 4}), x, y}, y.view());
    time<1>("scatter", Extent{n}, Scatter{shared, x, y}, y.view());
    stencil<SevenPoint, float>("7 points in float", side);
    stencil<SevenPoint, double>("7 points in double", side);
    stencil<TwentySevenPoint, float>("27 points in float", side);
    stencil<TwentySevenPoint, double>("27 points in double", side);
    const Extent cells{side, side, side, 19};
    const auto in = noise<float>(stream_, cells.size());
    DeviceBuffer<float> out(cells.size());
    time<3>("D3Q19", Extent{side, side, side}, Lattice{in.view(cells), out.view(cells), side},
            out.view());
    elements(n / 10);
  }

  void report_all() const {
    for (const auto& [name, pairs] : by_body_)
      report(name + " / the best shape", "us", geometric_mean(pairs));
    report_spread("nine bodies / the best shape", all_, at_most(1.05), at_most(1.25));
  }

 private:
  template <int Rank, class Body, class T>
  void time(const std::string& name, Extent<Rank> box, const Body& body, View<T> out) {
    const auto size = [&](int axis) { return static_cast<unsigned>(box[axis]); };
    const Pair us =
        race(stream_, writing(stream_, name, out, 0), {ParallelFor{box, body}},
             every_shape<Rank, !std::same_as<Body, Element>>({size(0), size(1), size(2)}, body))[0];
    by_body_[name].push_back(us);
    all_[name + ", " + std::to_string(box.size())] = us;
  }

  template <template <class, class> class Body, class T>
  void stencil(const std::string& name, int side) {
    const Extent box{side, side, side};
    const Extent padded = Region{box}.grown(1).extent();
    const auto in = noise<T>(stream_, padded.size());
    DeviceBuffer<T> out(box.size());
    time<3>(name, box, Body<View<T, 3>, View<const T, 3>>{out.view(box), in.view(padded)},
            out.view());
  }

  void elements(int n) {
    const auto x = noise<double>(stream_, 3 * n);
    const auto nodes = nearby(stream_, 3 * n, 1, n);
    DeviceBuffer<double> out(90 * std::int64_t{n});
    const Element body{physics::soft_body::Material{physics::soft_body::Model{}},
                       nodes.view(Extent{n, 3}), x, out.view(Extent{n, 90})};
    time<1>("finite elements", Extent{n}, body, out.view());
  }

  Stream stream_ = Stream::non_blocking();
  std::map<std::string, std::vector<Pair>> by_body_;
  std::map<std::string, Pair> all_;
};

}  // namespace

void small_steps() {
  Trials trials;
  for (const int side : {25, 40, 58, 80, 100, 160, 220}) trials.with_side(side);
  trials.report_all();
}

}  // namespace bench
