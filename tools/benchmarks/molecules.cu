// The melt of lennard_jones.cuh as steps, and the sample `molecules`, against ordinary kernels in a
// graph made by hand. In all the GPU decides when to sort the atoms and make the lists again.
#define MUDA_LIKE_CHECKS 0
#include <random>

#include "kernels/molecules/molecules.hpp"
#include "muda_like/algorithms.cuh"
#include "tools/benchmarks/lennard_jones.cuh"
#include "tools/benchmarks/plain_shapes.cuh"

namespace bench::molecules {
namespace {

constexpr int batch = 100;
constexpr int key_bits = 14;

using OnViews = Atoms<View<float4>, View<int>, View<int, 2>>;

template <class T>
struct Array {
  __device__ T& operator()(int i) const { return data[i]; }
  T* data;
};
/// The lists of neighbours, which are rows if several lanes share an atom, and else columns.
template <int lanes>
struct Lists {
  __device__ int& operator()(int i, int k) const {
    return data[lanes > 1 ? i * most_neighbours + k : i + k * n];
  }
  int* data;
  int n;
};

template <int lanes>
using OnPointers = Atoms<Array<float4>, Array<int>, Lists<lanes>>;

enum class Stage : std::uint8_t { drift, make_key, gather, list_neighbours, kick };

template <Stage stage, int lanes>
__global__ void plain(OnPointers<lanes> a, cudaGraphConditionalHandle is_stale, bool is_first) {
  const auto i = static_cast<int>(blockIdx.x * blockDim.x + threadIdx.x);
  if (!detail::wait_for_previous(detail::Trigger::after_wait) || i >= a.n) return;
  const auto positions = [&](int j) { return __ldg(&a.x(j)); };
  if (stage == Stage::drift && (a.drift(i) || (is_first && i == 0)))
    cudaGraphSetConditional(is_stale, 1);
  if (stage == Stage::make_key) a.make_key(i);
  if (stage == Stage::gather) a.gather(i);
  if (stage == Stage::list_neighbours) a.list_neighbours(i, positions);
  if (stage == Stage::kick)
    a.kick(i, positions, [&](int j, int k) { return __ldg(&a.neighbours(j, k)); });
}

/// Eight lanes share the forces on each atom. The atoms must fill whole warps.
__global__ void kick_by_lanes(OnPointers<8> a) {
  const auto i = static_cast<int>((blockIdx.x * blockDim.x + threadIdx.x) / 8);
  detail::trigger_next();
  if (i >= a.n) return;
  const float4 position = __ldg(&a.x(i));
  float4 total{};
  for (int k = static_cast<int>(threadIdx.x % 8), all = a.count(i); k < all; k += 8)
    total = total + a.cube.force(position, __ldg(&a.x(__ldg(&a.neighbours(i, k)))));
  for (int distance = 4; distance > 0; distance /= 2)
    total = total + detail::shuffle(
                        total, [&](unsigned word) { return __shfl_xor_sync(~0U, word, distance); });
  if (threadIdx.x % 8 != 0) return;
  a.f(i) = total;
  a.v(i) = a.v(i) + time_step / 2 * total;
}

/// Returns a batch of time steps by hand, which begins by making the lists.
template <int lanes>
Executable record_plain(StreamView stream, const OnViews& v, DeviceBuffer<char>& scratch) {
  const OnPointers<lanes> a{v.n,
                            v.cube,
                            {v.x.data()},
                            {v.v.data()},
                            {v.f.data()},
                            {v.old_x.data()},
                            {v.old_v.data()},
                            {v.key.data()},
                            {v.sorted.data()},
                            {v.number.data()},
                            {v.order.data()},
                            {v.count.data()},
                            {v.first.data()},
                            {v.neighbours.data(), v.n}};
  std::size_t bytes = 0;
  const auto sort = [&](void* memory, cudaStream_t s) {
    check(cub::DeviceRadixSort::SortPairs(memory, bytes, a.key.data, a.sorted.data, a.number.data,
                                          a.order.data, a.n, 0, key_bits, s));
  };
  sort(nullptr, stream);
  scratch.resize(bytes, stream);
  const Stream inner = Stream::non_blocking();
  return capture(stream, [&] {
    for (int step = 0; step < batch; ++step) {
      const cudaGraphConditionalHandle is_stale = new_condition(stream);
      const auto run = [&](auto kernel, StreamView s, bool overlap = true) {
        launch(kernel, (a.n + 127) / 128, 128, s, overlap, a, is_stale, step == 0);
      };
      run(plain<Stage::drift, lanes>, stream);
      add_conditional(stream, is_stale, cudaGraphCondTypeIf, inner, [&](StreamView s) {
        run(plain<Stage::make_key, lanes>, s);
        sort(scratch.data(), s);
        run(plain<Stage::gather, lanes>, s);
        run(plain<Stage::list_neighbours, lanes>, s);
      });
      // Only a kernel can be overlapped.
      if constexpr (lanes == 1) run(plain<Stage::kick, lanes>, stream, false);
      if constexpr (lanes == 8) launch(kick_by_lanes, (a.n + 15) / 16, 128, stream, false, a);
    }
  });
}

}  // namespace

/// `side` counts cubes of a face-centred lattice, which have four atoms each.
void measure(StreamView stream, int side) {
  const int n = 4 * side * side * side;
  const float spacing = std::cbrt(4 / 0.8442F);
  const float length = static_cast<float>(side) * spacing;
  const Cube cube{length, 1 / length, static_cast<int>(length / (cutoff + skin))};
  std::vector<float4> start(2 * n);
  std::mt19937 random{1};
  std::normal_distribution<float> speed{0, 1.2F};
  for (int i = 0; i < n; ++i) {
    const auto at = [&](int cell, int corners) {
      return spacing *
             (static_cast<float>(cell % side) + ((corners >> i % 4 & 1) != 0 ? 0.75F : 0.25F));
    };
    start[i] = {at(i / 4, 0b0110), at(i / 4 / side, 0b1010), at(i / 4 / side / side, 0b1100), 0};
    start[n + i] = {speed(random), speed(random), speed(random), 0};
  }
  DeviceBuffer<float4> vectors(5 * n);
  DeviceBuffer<int> numbers(6 * n);
  DeviceBuffer<int> table(n * most_neighbours);
  const auto vector = [&](int k) { return vectors.view().subview(k * n, n); };
  const auto number = [&](int k) { return numbers.view().subview(k * n, n); };
  const OnViews a{n,         cube,
                  vector(0), vector(1),
                  vector(2), vector(3),
                  vector(4), number(0),
                  number(1), number(2),
                  number(3), number(4),
                  number(5), table.view(Extent{n, most_neighbours})};

  DeviceVar<int> flag;
  const auto is_stale = flag.view();
  const Sequence rebuild{ParallelFor{n,
                                     [=] __device__(int i) {
                                       a.make_key(i);
                                       if (i == 0) *is_stale = 0;
                                     }},
                         SortPairs{a.key, a.sorted, a.number, a.order}.bits(key_bits),
                         ParallelFor{n, [=] __device__(int i) { a.gather(i); }},
                         ParallelFor{n, [=] __device__(int i) { a.list_neighbours(i, a.x); }}};
  const ParallelFor kick{n, [=] __device__(int i) { a.kick(i, a.x, a.neighbours); }};
  const Graph ours{Fill{is_stale, 1},
                   Repeat{batch,
                          ParallelFor{n,
                                      [=] __device__(int i) {
                                        if (a.drift(i)) *is_stale = 1;
                                      }},
                          If{[=] __device__ { return *is_stale != 0; }, rebuild}, kick}};
  DeviceBuffer<char> scratch;
  const Executable by_threads = record_plain<1>(stream, a, scratch);
  const Executable by_lanes = record_plain<8>(stream, a, scratch);

  DeviceVar<double> energy;
  const Sum add_energy{n, [=] __device__(int i) { return squared(a.v(i)) / 2.0 + a.f(i).w; },
                       energy};
  const auto total = [&] { return energy.get(on(stream).then(add_energy).stream()); };
  on(stream).then(Copy{start, vectors.view().subview(0, 2 * n)}, rebuild, kick, ours);
  const double expected = total();
  const auto sample = [&](const std::function<void()>& enqueue) {
    return [&, enqueue] {
      const double us = wall(stream, enqueue, 2)();
      verify(std::abs(total() / expected - 1) < 5e-3, "the energy of the melt");
      return us / batch;
    };
  };
  const auto liquid = physics::molecules::simulate(physics::Device::gpu, {side});
  const auto energy_of_liquid = [&] { return liquid->means().kinetic + liquid->means().potential; };
  const auto of_sample = [&, first = energy_of_liquid()] {
    const double us = time_us([&] { liquid->advance(2 * batch); });
    verify(std::abs(energy_of_liquid() / first - 1) < 5e-3, "the energy of the sample");
    return us / (2 * batch);
  };
  const auto [steps, whole, threads, lanes] =
      medians(7, sample([&] { ours(stream); }), of_sample, sample(replay(stream, by_threads)),
              sample(replay(stream, by_lanes)));
  const std::string atoms = std::to_string(n) + " atoms";
  report("the sample molecules, " + atoms + " / ordinary CUDA", "us",
         {whole, std::min(threads, lanes)}, at_most(1, 0.8));
  if (n > 100'000)
    report("a Lennard-Jones step with a thread for each of " + atoms + " / the same in CUDA", "us",
           {steps, threads}, at_most(1.03));
}

}  // namespace bench::molecules
