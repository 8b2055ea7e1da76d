#include "kernels/cavity/lattice.cuh"
#include "kernels/runner.cuh"

namespace physics::cavity {
namespace {

std::int64_t pairs_in(std::int64_t steps) {
  if (steps % 2 != 0) throw std::invalid_argument{"the number of steps must be even"};
  return steps / 2;
}

class OnGpu final : public Simulation {
 public:
  explicit OnGpu(Settings settings) : n_{settings.size} {
    const Populations a = even_.view(shape_);
    const Populations b = odd_.view(shape_);
    const float rate = relaxation_rate(settings);
    run_ = runner(settings.engine, Engine::graph,
                  Sequence{ParallelFor{Extent{n_, n_}, Update{a, b, rate}},
                           ParallelFor{Extent{n_, n_}, Update{b, a, rate}}});
  }

  void advance(std::int64_t steps) override {
    run_(stream_, pairs_in(steps));
    stream_.synchronize();
  }

  Flow flow() override {
    const Extent plane{n_, n_};
    DeviceBuffer<float2> velocities(plane.size());
    const auto measure = [u = velocities.view(plane), f = even_.view(shape_)]
        __device__(int x, int y) { u(x, y) = velocity(f, x, y); };
    on(stream_).then(ParallelFor{plane, measure});
    return {n_, velocities.to_host(stream_)};
  }

 private:
  int n_;
  Extent<3> shape_{n_, n_, 9};
  Stream stream_;
  DeviceBuffer<float> even_{shape_.size(), "even"}, odd_{shape_.size(), "odd"};
  Runner run_;
};

class OnCpu final : public Simulation {
 public:
  explicit OnCpu(Settings settings) : n_{settings.size}, rate_{relaxation_rate(settings)} {}

  void advance(std::int64_t steps) override {
    for (std::int64_t pair = pairs_in(steps); pair > 0; --pair) {
      for (const Update& update : {Update{a_, b_, rate_}, Update{b_, a_, rate_}}) {
        for (int y = 0; y < n_; ++y) {
          for (int x = 0; x < n_; ++x) update(x, y);
        }
      }
    }
  }

  Flow flow() override {
    Flow flow{n_, {}};
    for (int i = 0; i < n_ * n_; ++i) flow.cells.push_back(velocity(a_, i % n_, i / n_));
    return flow;
  }

 private:
  int n_;
  float rate_;
  Extent<3> shape_{n_, n_, 9};
  std::vector<float> even_ = std::vector<float>(shape_.size()), odd_ = even_;
  Populations a_{even_.data(), shape_}, b_{odd_.data(), shape_};
};

}  // namespace

std::unique_ptr<Simulation> simulate(Device device, Settings settings) {
  if (device == Device::gpu) return std::make_unique<OnGpu>(settings);
  return std::make_unique<OnCpu>(settings);
}

}  // namespace physics::cavity
