#include <algorithm>
#include <muda_like/algorithms.cuh>
#include <numeric>

#include "kernels/dam_break/sph.cuh"

namespace physics::dam_break {
namespace {

using namespace muda_like;

Frame frame_of(const Grid& grid, Clock clock, float limit, float farthest) {
  if (limit > 0) return {farthest + grid.spacing / 2, clock.steps};
  throw std::runtime_error{"the flow became unstable at T = " + std::to_string(clock.now) +
                           "; lower the Courant number"};
}

class OnGpu final : public Simulation {
 public:
  explicit OnGpu(Settings settings) : settings_{settings} {}

  /// Fills the column, and records a frame: a loop whose length the host never learns.
  Graph start() {
    const Fluid f{
        grid_,  settings_.courant, state_, sorted_, kicked_, density_, sorted_density_, cells_,
        order_, starts_,           limit_, end_,    clock_};
    const auto least = [] __device__(float a, float b) { return fminf(a, b); };
    const auto most = [] __device__(float a, float b) { return fmaxf(a, b); };
    const Reduce limit{n_, [f] __device__(int i) { return f.stable_step(i); }, least, 1, limit_};
    const auto place = [f, across = settings_.across, ids = ids_.view()] __device__(int i) {
      f.place(i, across);
      ids(i) = i;
    };
    on(stream_).then(ParallelFor{n_, place}, limit);
    return Graph{
        While{
            [f] __device__ { return f.goes_on(); }, Once{[f] __device__ { f.tick(); }},
            ParallelFor{n_, [f, keys = keys_.view()] __device__(int i) { keys(i) = f.cell_of(i); }},
            SortPairs{keys_, cells_, ids_, order_},
            ParallelFor{n_, [f] __device__(int i) { f.gather(i); }},
            ParallelFor{starts_.size(), [f] __device__(int cell) { f.find_start(cell); }},
            ParallelFor{n_, [f] __device__(int i) { f.kick(i); }},
            ParallelFor{n_, [f] __device__(int i) { f.drift(i); }}, limit},
        Reduce{n_, [f] __device__(int i) { return f.state(i).x; }, most, 0, farthest_}};
  }

  Frame advance_to(double time) override {
    end_.set(time, stream_);
    on(stream_).then(frame_);
    return frame_of(grid_, clock_.get(stream_), limit_.get(stream_), farthest_.get(stream_));
  }

  std::vector<Particle> particles() override { return state_.to_host(stream_); }

 private:
  Settings settings_;
  Grid grid_{settings_.across};
  int n_ = grid_.particles;
  Stream stream_;
  DeviceBuffer<Particle> state_{n_, "state"}, sorted_{n_, "sorted"}, kicked_{n_, "kicked"};
  DeviceBuffer<float> density_{n_, "density"}, sorted_density_{n_, "sorted density"};
  DeviceBuffer<unsigned> keys_{n_, "keys"}, cells_{n_, "cells"};
  DeviceBuffer<int> ids_{n_, "ids"}, order_{n_, "order"}, starts_{grid_.cells() + 1, "starts"};
  DeviceVar<float> limit_, farthest_;
  DeviceVar<double> end_;
  DeviceVar<Clock> clock_;
  Graph frame_ = start();
};

class OnCpu final : public Simulation {
 public:
  explicit OnCpu(Settings settings) : settings_{settings} {
    for (int i = 0; i < n_; ++i) fluid_.place(i, settings.across);
  }

  Frame advance_to(double time) override {
    const Fluid& f = fluid_;
    std::vector<unsigned> keys(n_);
    for (end_ = time, find_limit(); f.goes_on(); find_limit()) {
      f.tick();
      for (int i = 0; i < n_; ++i) keys[i] = f.cell_of(i);
      std::iota(order_.begin(), order_.end(), 0);
      std::stable_sort(order_.begin(), order_.end(),
                       [&](int a, int b) { return keys[a] < keys[b]; });
      for (int i = 0; i < n_; ++i) cells_[i] = keys[order_[i]], f.gather(i);
      for (int cell = 0; cell <= grid_.cells(); ++cell) f.find_start(cell);
      for (int i = 0; i < n_; ++i) f.kick(i);
      for (int i = 0; i < n_; ++i) f.drift(i);
    }
    return frame_of(grid_, clock_, limit_, std::ranges::max(state_, {}, &Particle::x).x);
  }

  std::vector<Particle> particles() override { return state_; }

 private:
  void find_limit() {
    limit_ = 1;
    for (int i = 0; i < n_; ++i) limit_ = std::min(limit_, fluid_.stable_step(i));
  }

  template <class T>
  static View<T> sized(std::vector<T>& values, int n) {
    values.resize(n);
    return {values.data(), n};
  }

  Settings settings_;
  Grid grid_{settings_.across};
  int n_ = grid_.particles;
  std::vector<Particle> state_, sorted_, kicked_;
  std::vector<float> density_, sorted_density_;
  std::vector<unsigned> cells_;
  std::vector<int> order_, starts_;
  float limit_ = 0;
  double end_ = 0;
  Clock clock_{};
  Fluid fluid_{grid_,
               settings_.courant,
               sized(state_, n_),
               sized(sorted_, n_),
               sized(kicked_, n_),
               sized(density_, n_),
               sized(sorted_density_, n_),
               sized(cells_, n_),
               sized(order_, n_),
               sized(starts_, grid_.cells() + 1),
               View<float, 0>{&limit_},
               View<double, 0>{&end_},
               View<Clock, 0>{&clock_}};
};

}  // namespace

std::unique_ptr<Simulation> simulate(Device device, Settings settings) {
  if (device == Device::gpu) return std::make_unique<OnGpu>(settings);
  return std::make_unique<OnCpu>(settings);
}

}  // namespace physics::dam_break
