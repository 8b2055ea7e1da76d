#include <numbers>

#include "kernels/multigrid/multigrid.hpp"
#include "kernels/multigrid/v_cycle.cuh"

namespace physics::multigrid {
namespace {

struct SquaredResidual : Level {
  __host__ __device__ double operator()(int x, int y, int z) const {
    const double left = residual(x, y, z);
    return left * left;
  }
};

/// Returns the whole solve, which writes the norm after each cycle to `norms`.
AnyPortableStep solve_by_cycles(Arena& memory, const std::vector<Level>& levels, View<double> norms,
                                View<int, 0> cycles) {
  const Level top = levels.back();
  const auto sum = memory.value<double>("sum");
  const Sum measure{top.inside(), SquaredResidual{top}, sum};
  const Once note{[=] __host__ __device__ { norms(++*cycles) = sqrt(*sum); }};
  const auto goes_on = [=] __host__ __device__ {
    return norms(*cycles) > tolerance * norms(0) && *cycles < most_cycles;
  };
  const AnyPortableStep cycle = whole_cycle(levels.data(), static_cast<int>(levels.size()));
  return memory.executor().record(Fill{top.u, 0}, Fill{cycles, -1}, measure, note,
                                  While{goes_on, cycle, measure, note});
}

/// The product of sines, from a table of one of them.
struct Exact {
  __host__ __device__ double operator()(int x, int y, int z) const {
    return sines(x) * sines(y) * sines(z);
  }
  View<const double> sines;
};

/// Sets the right-hand side, and returns the solution that it has.
Exact pose_problem(Arena& memory, const Level& top) {
  using std::numbers::pi;
  std::vector<double> sines(top.n + 1);
  for (int i = 0; i <= top.n; ++i) sines[i] = std::sin(pi * i / top.n);
  const Exact exact{memory.array(sines, "sines")};
  on(memory.executor())
      .then(ParallelFor{top.inside(), [=] __host__ __device__(int x, int y, int z) {
                          top.f(x, y, z) = 3 * pi * pi * exact(x, y, z);
                        }});
  return exact;
}

class Multigrid final : public Solver {
 public:
  Multigrid(Device device, int count) : exec_{executor_of(device)} {
    if (count < 1) throw std::invalid_argument{"a multigrid needs at least one level"};
    for (int n = 2; std::ssize(levels_) < count; n *= 2) {
      const Extent cube{n + 1, n + 1, n + 1};
      levels_.push_back({memory_.array<double>(cube, "u"), memory_.array<double>(cube, "f"),
                         memory_.array<double>(cube, "r"), n});
    }
    exact_ = pose_problem(memory_, levels_.back());
    solve_ = solve_by_cycles(memory_, levels_, norms_, cycles_);
  }

  void solve() override { on(exec_).then(solve_).synchronize(); }

  Solution solution() override {
    const Level top = levels_.back();
    const Exact exact = exact_;
    const auto off = [=]
        __host__ __device__(int x, int y, int z) { return fabs(top.u(x, y, z) - exact(x, y, z)); };
    on(exec_).then(Maximum{top.inside(), off, error_});
    const std::vector<double> norms = exec_.read(norms_.subview(0, exec_.read(cycles_) + 1));
    if (!(norms.back() <= tolerance * norms[0]))
      throw std::runtime_error{"the multigrid did not converge"};
    return {top.n + 1, norms, exec_.read(error_), exec_.read(top.u.subview(top.n / 2, 1))};
  }

 private:
  Executor exec_;
  Arena memory_{exec_};
  View<double> norms_ = memory_.array<double>(most_cycles + 1, "norms");
  View<int, 0> cycles_ = memory_.value<int>("cycles");
  View<double, 0> error_ = memory_.value<double>("error");
  std::vector<Level> levels_;
  Exact exact_;
  AnyPortableStep solve_;
};

}  // namespace

std::unique_ptr<Solver> make_solver(Device device, int levels) {
  return std::make_unique<Multigrid>(device, levels);
}

}  // namespace physics::multigrid
