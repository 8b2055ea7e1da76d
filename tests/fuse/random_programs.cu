// The random programs under each engine of the GPU. This file is linked into two shared libraries,
// which random_programs.cpp runs side by side.
#include "tests/fuse/random_programs.cuh"

namespace {

struct Machine {
  static AnyStep either(bool first, const AnyStep& a, const AnyStep& b) { return first ? a : b; }

  std::vector<int> starts = row_starts();
  DeviceBuffer<int> device_starts{starts};
  AppendList<int> list{1000};
  Stream stream = Stream::non_blocking();
  DeviceBuffer<unsigned> arrays{3 * longest};
  DeviceVar<unsigned> scalars[2];
  DeviceBuffer<unsigned> counters{3};
  Arena memory{Executor::gpu(stream)};
  Particles particles{memory};
  Timer timer;
  Graph updated{Sequence{}};
  std::vector<unsigned> model = std::vector<unsigned>(3 * longest + 5);
};

void check_program(Machine& m, unsigned seed) {
  Builder<false, Machine> plain{m, seed};
  Builder<false, Machine> other{m, seed, true};
  const auto fusable = plain.program();
  const auto resized = other.program();
  const auto forked = Builder<true, Machine>{m, seed}.program();
  const int reach = std::max(plain.reach(), other.reach());
  std::vector<unsigned> got(3 * reach + 2);
  // Each engine starts from the state that the one before left.
  const auto check = [&](const std::string& engine, const auto& step,
                         const Model* model = nullptr) {
    (model != nullptr ? *model : fusable.model)();
    on(m.stream).then(step);
    std::vector<unsigned> expected;
    for (int a = 0; a < 3; ++a) {
      on(m.stream).then(
          Copy{m.arrays.view().subview(a * longest, reach), View{&got[a * reach], reach}});
      expected.insert(expected.end(), &m.model[a * longest], &m.model[a * longest + reach]);
    }
    for (int s = 0; s < 2; ++s) {
      got[3 * reach + s] = m.scalars[s].get(m.stream);
      expected.push_back(m.model[3 * longest + s]);
    }
    if (got != expected)
      throw std::logic_error{engine + " is wrong for seed " + std::to_string(seed)};
  };
  check("fused", Fuse{fusable.step});
  for (const auto* program : {&resized, &fusable}) {
    m.updated.update(Fuse{program->step});
    check("updated", m.updated, &program->model);
  }
  if (!can_loop()) return;
  const auto particles = plain.particles();
  seed % 3 == 0 ? check("particles on a stream", particles.step, &particles.model)
                : check("particles in a graph", Graph{particles.step}, &particles.model);
  if (seed % 2 == 0) {
    check("stream", forked.step);
    check("graph", Graph{fusable.step});
  } else {
    check("stream", fusable.step);
    check("graph", Graph{forked.step});
  }
}

}  // namespace

/// Checks every `step`th program from `first` up to `end`, and throws at the first that is wrong.
extern "C" void check_random_programs(unsigned first, unsigned step, unsigned end) {
  Machine machine;
  for (unsigned seed = first; seed < end; seed += step) check_program(machine, seed);
}
