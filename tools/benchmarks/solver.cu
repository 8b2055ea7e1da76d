// One description of conjugate gradients under each engine.
#include "muda_like/fuse.cuh"
#include "tools/benchmarks/plain_solver.cuh"

namespace bench {
namespace {

struct Scalars {
  double rr, beta;
  int k;
};

/// The same solver as a team function.
struct InTeam {
  __device__ void operator()(auto& team) const {
    team.for_each(q.n, [&](int i) { q.reset(i); });
    Scalars now{1.0 * q.n, 0, 0};
    while (now.k < plain::iterations && now.rr > 1e-200) {
      team.for_each(q.n, [&](int i) { q.redirect(i, now.beta); });
      const double alpha = now.rr / team.sum(q.n, [&](int i) { return q.multiply(i); });
      const double next = team.sum(q.n, [&](int i) { return q.advance(i, alpha); });
      now = {next, next / now.rr, now.k + 1};
    }
    if (team.rank() == 0) *result = now;
  }

  plain::Poisson q;
  View<Scalars, 0> result;
};

void solve(int side, const std::string& size) {
  const int n = side * side;
  const Stream stream = Stream::non_blocking();
  DeviceBuffer<double> vectors(5 * n);
  const auto part = [&](int i) { return vectors.view().subview(i * n, n).data(); };
  const plain::Poisson q{side, n, part(0), part(1), part(2), part(3), part(4)};
  DeviceVar<Scalars> scalars;
  DeviceVar<double> new_rr;
  DeviceVar<double> p_dot_ap;
  const auto state = scalars.view();
  const auto next = new_rr.view();
  const auto pap = p_dot_ap.view();

  // The pass ends with a sum, a Once and the test, which then share one barrier or one kernel.
  const Sequence steps{
      ParallelFor{n, [=] __device__(int i) { q.reset(i); }},
      Once{[=] __device__ { *state = {1.0 * q.n, 0, 0}; }},
      While{[=] __device__ { return state->k < plain::iterations && state->rr > 1e-200; },
            ParallelFor{n, [=] __device__(int i) { q.redirect(i, state->beta); }},
            Sum{n, [=] __device__(int i) { return q.multiply(i); }, p_dot_ap},
            Sum{n, [=] __device__(int i) { return q.advance(i, state->rr / *pap); }, new_rr},
            Once{[=] __device__ { *state = {*next, *next / state->rr, state->k + 1}; }}}};
  const Graph graph{steps};
  const Fuse fuse{steps};
  const Cooperative team{n, InTeam{q, state}};

  const int blocks = std::min((n + 511) / 512, 4 * sms());
  plain::test_on_host(q, blocks, stream, 1);
  const double expected = plain::read(q, 2 * plain::iterations, stream);
  const auto sample = [&](auto timed, bool is_plain = false) {
    return [&, timed, is_plain] {
      on(stream)
          .then(Fill{scalars, Scalars{}}, Fill{vectors.view().subview(4 * n, n), 0})
          .synchronize();
      const double us = timed();
      const double got =
          is_plain ? plain::read(q, 2 * plain::iterations, stream) : scalars.get(stream).rr;
      verify(std::abs(got / expected - 1) < 1e-6, "conjugate gradients");
      return us / plain::iterations;
    };
  };
  std::vector<Sampler> samplers{
      sample(wall_of(stream, steps)),
      sample(wall_of(stream, graph)),
      sample(wall_of(stream, fuse)),
      sample(wall_of(stream, team)),
      sample(wall(stream, [&] { plain::test_on_host(q, blocks, stream, 1); }), true),
      sample(wall(stream, [&] { plain::test_on_host(q, blocks, stream, 10); }), true)};
  enum Way : std::uint8_t { bare, in_graph, in_fuse, in_team, naive, on_the_host, fused };
  for (const auto& way : plain::fused(q, blocks, stream))
    samplers.emplace_back(sample(wall(stream, way), true));
  const std::vector<double> us = medians(9, samplers);
  const double by_hand = *std::min_element(us.begin() + fused, us.end());
  const std::string name = "CG of " + size;
  const bool fits_cluster = n <= 16'384;
  if (!fits_cluster) {
    report(name + " on a stream / tested every tenth pass", "us", {us[bare], us[on_the_host]});
    report(name + " in a Graph / tested every tenth pass", "us", {us[in_graph], us[on_the_host]});
  }
  report(name + " in Fuse / fused by hand", "us", {us[in_fuse], by_hand});
  report(name + " in Cooperative / fused by hand", "us", {us[in_team], by_hand},
         fits_cluster ? at_most(1.1) : Target{});
  if (side == 256)
    report_speedup(name + " in Fuse / naive test on each pass", "us", {us[in_fuse], us[naive]});
}

}  // namespace

void solver() {
  solve(64, "4,096");
  solve(128, "16,384");
  solve(256, "65,536");
  solve(1620, "2,624,400");
}

}  // namespace bench
