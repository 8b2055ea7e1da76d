#include <algorithm>
#include <numeric>

#include "kernels/nbody/tree/octree.cuh"

namespace physics::nbody {
namespace {

template <class T>
View<T> view(std::vector<T>& values) {
  return {values.data(), values.size()};
}

struct Reserve {
  __host__ __device__ int operator()(int n) const { return (*used += n) - n; }
  int* used;
};

struct Alone {
  __host__ __device__ bool operator()(bool near) const { return near; }
};

template <class Real>
void kick_by_tree(const Motion<Real>& motion, Real opening_angle) {
  const int n = motion.count();
  auto bounds = Box<Real>::empty();
  for (int i = 0; i < n; ++i) bounds = bounds.around({motion.bodies(i).at, motion.bodies(i).at});
  std::vector<std::pair<std::uint64_t, int>> order(n);
  for (int i = 0; i < n; ++i) order[i] = {morton_key(motion.bodies(i).at, bounds), i};
  std::sort(order.begin(), order.end());
  std::vector<std::uint64_t> keys(n);
  std::vector<Body<Real>> sorted(n);
  for (int i = 0; i < n; ++i) keys[i] = order[i].first, sorted[i] = motion.bodies(order[i].second);

  std::vector<Cell<Real>> cells(2 * n);
  std::vector<Box<Real>> boxes(2 * n);
  int used = 0;
  const Octree<Real> tree{view(keys),  view(sorted),        view(cells),
                          view(boxes), View<int, 0>{&used}, opening_angle};
  tree.plant();
  for (int cell = 0; cell < used; ++cell) tree.split(cell, Reserve{&used});
  for (int cell = used - 1; cell >= 0; --cell) tree.weigh(cell);
  for (int i = 0; i < n; ++i) {
    motion.kick(order[i].second, tree.pull(sorted[i].at, motion.softening2, Alone{}));
  }
}

template <class Real>
class OnCpu final : public Simulation<Real> {
 public:
  OnCpu(System<Real> system, Settings settings) : system_{std::move(system)}, settings_{settings} {}

  void advance(std::int64_t steps) override {
    for (std::int64_t step = 0; step < steps; ++step) {
      if (settings_.method == Method::tree) {
        kick_by_tree(motion_, static_cast<Real>(settings_.opening_angle));
      } else {
        for (int i = 0; i < motion_.count(); ++i) motion_.kick_by_all(i);
      }
      for (int i = 0; i < motion_.count(); ++i) motion_.drift(i);
    }
  }

  System<Real> state() override { return system_; }

  double energy() override {
    double sum = 0;
    for (int i = 0; i < motion_.count(); ++i) sum += motion_.kinetic(i);
    for (int i = 0; i < motion_.samples(); ++i) sum += motion_.potential(i);
    return sum;
  }

 private:
  System<Real> system_;
  Settings settings_;
  Motion<Real> motion_{view(system_.bodies), view(system_.velocities),
                       static_cast<Real>(settings_.dt), squared_softening<Real>(settings_)};
};

}  // namespace

template <class Real>
std::unique_ptr<Simulation<Real>> on_cpu(const System<Real>& system, Settings settings) {
  return std::make_unique<OnCpu<Real>>(system, settings);
}

template std::unique_ptr<Simulation<float>> on_cpu(const System<float>&, Settings);
template std::unique_ptr<Simulation<double>> on_cpu(const System<double>&, Settings);

}  // namespace physics::nbody
