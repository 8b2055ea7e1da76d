// Where a simulation lives. It takes its views from a `Memory` and gives its steps to a `Machine`,
// and so has one copy of its logic for the GPU and the CPU.
#pragma once
#include <functional>
#include <muda_like/fuse.cuh>
#include <optional>

#include "kernels/engine.hpp"

namespace physics {

using namespace muda_like;

/// Owns arrays on one side, which last as long as it does.
class Memory {
 public:
  explicit Memory(Device device) : device_{device} {}

  /// Returns `n` zeroed elements.
  template <class T>
  View<T> array(std::int64_t n, const char* name) {
    if (device_ == Device::gpu) return keep<DeviceBuffer<T>>(n, name).view();
    return View{keep<std::vector<T>>(static_cast<std::size_t>(n)).data(), n}.named(name);
  }

  /// Returns a copy of `values`.
  template <class T>
  View<T> array(const std::vector<T>& values, const char* name) {
    if (device_ == Device::gpu) return keep<DeviceBuffer<T>>(values, name).view();
    return View{keep<std::vector<T>>(values).data(), values.size()}.named(name);
  }

  template <class T, int Rank>
  View<T, Rank> array(Extent<Rank> extent, const char* name) {
    if (device_ == Device::gpu) return keep<DeviceBuffer<T>>(extent.size(), name).view(extent);
    return View{array<T>(extent.size(), name).data(), extent}.named(name);
  }

  /// Returns one zeroed value.
  template <class T>
  View<T, 0> value(const char* name) {
    return array<T>(1, name).element(0);
  }

 private:
  template <class Owner, class... A>
  Owner& keep(const A&... arguments) {
    auto owner = std::make_shared<Owner>(arguments...);
    owners_.push_back(owner);
    return *owner;
  }

  Device device_;
  std::vector<std::shared_ptr<void>> owners_;
};

/// Runs a time step a given number of times, and waits for that. The machine that made it, and what
/// the step's views refer to, must outlive it.
using Runner = std::function<void(std::int64_t)>;

/// Runs steps on one side: on a stream of its own, or by `on_host`.
class Machine {
 public:
  explicit Machine(Device device) {
    if (device == Device::gpu) stream_.emplace();
  }

  [[nodiscard]] bool is_gpu() const { return stream_.has_value(); }
  /// Returns the stream, which on the CPU nothing uses.
  [[nodiscard]] StreamView stream() const { return stream_ ? stream_->view() : StreamView{}; }

  /// Runs the steps and waits for them.
  void run(const Step auto&... steps) const {
    if (!is_gpu()) return on_host(steps...);
    on(stream()).then(steps...).synchronize();
  }

  template <class T, int Rank>
  [[nodiscard]] std::vector<std::remove_const_t<T>> read(View<T, Rank> view) const {
    std::vector<std::remove_const_t<T>> values(static_cast<std::size_t>(view.size()));
    run(Copy{view, values});
    return values;
  }
  template <class T>
  [[nodiscard]] std::remove_const_t<T> get(View<T, 0> view) const {
    return read(view)[0];
  }

  /// Returns the runner of a step that only the GPU can run. It cannot be fused, and is long enough
  /// to be replayed one time step at a time.
  template <Step S>
  [[nodiscard]] Runner gpu_runner(Engine engine, const S& given) const {
    AnyStep step = given;
    if (engine == Engine::fused) throw std::invalid_argument{"this method cannot be fused"};
    if (engine != Engine::stream)
      step = [graph = std::make_shared<Graph>(step)](StreamView s) { (*graph)(s); };
    return [this, step](std::int64_t n) { on(stream()).then(Repeat{n, step}).synchronize(); };
  }

  /// Does the same for a step that either side can run.
  template <Step S>
  [[nodiscard]] Runner unfused_runner(Engine engine, const S& step) const {
    if (is_gpu()) return gpu_runner(engine, step);
    return [step](std::int64_t n) { on_host(Repeat{n, step}); };
  }

  /// Returns the runner of a step under any engine. `fastest` says which that is.
  template <Step S>
  [[nodiscard]] Runner runner(Engine engine, Engine fastest, const S& step) const {
    if (engine == Engine::fastest) engine = fastest;
    if (!is_gpu() || engine == Engine::stream) return unfused_runner(engine, step);
    if (engine == Engine::fused)
      return
          [this, step](std::int64_t n) { on(stream()).then(Fuse{Repeat{n, step}}).synchronize(); };
    return [this, step, graph = std::shared_ptr<Graph>{},
            recorded = std::int64_t{-1}](std::int64_t n) mutable {
      if (n != recorded) graph = std::make_shared<Graph>(Repeat{n, step});
      recorded = n;
      on(stream()).then(*graph).synchronize();
    };
  }

 private:
  std::optional<Stream> stream_;
};

}  // namespace physics
