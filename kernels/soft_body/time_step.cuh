// One time step of the soft body, as steps. Nothing in it needs the host: the number of contacts,
// of Newton's iterations, of the solver's passes and of halvings are all decided on the device.
#pragma once
#include <bit>
#include <muda_like/algorithms.cuh>
#include <muda_like/fuse.cuh>

#include "kernels/soft_body/assembly.cuh"
#include "kernels/soft_body/newton.cuh"

namespace physics::soft_body {

using namespace muda_like;

/// Returns the number of bits in the numbers below `n`.
inline int bits_below(std::uint64_t n) { return static_cast<int>(std::bit_width(n - 1)); }

inline auto find_contacts(const Body& b) {
  const AppendView<unsigned> found = b.triplets.found;
  return Sequence{
      Clear{found}, ParallelFor{b.primitives(), FindContact{b}},
      SortKeys{found.items(), b.triplets.contacts}.count(found).bits(bits_below(b.primitives()))};
}

inline auto differentiate(const Body& b) {
  return Sequence{ParallelFor{4 * b.tetrahedra(), DifferentiateElement{b}},
                  ParallelFor{b.nodes(), DifferentiateNode{b}},
                  ParallelFor{b.triplets.found, DifferentiateContact{b}}};
}

inline auto assemble(const Body& b) {
  const Triplets& t = b.triplets;
  const int bits = bits_below(std::uint64_t{1} * b.nodes() * b.nodes());
  return Sequence{
      SortPairs{t.keys, t.sorted_keys, t.ids, t.order}.count(b.triplet_count).bits(bits),
      Runs{t.sorted_keys, t.starts, b.block_count}.count(b.triplet_count),
      SegmentedSum{b.block_count, t.starts, SortedTriplet{b}, b.system.entries},
      ParallelFor{b.block_count, PlaceBlock{b}}};
}

inline auto measure_energy(const Body& b) {
  return Sum{b.tetrahedra() + b.primitives(), Energy{b}, b.trial_energy};
}

inline auto begin_step(const Body& b) { return ParallelFor{b.nodes(), BeginStep{b}}; }

/// Says how the loops of a time step run: here, all on the device. The benchmarks have another
/// driver, in which the host runs them.
struct OnDevice {
  /// Returns steps that have no loop between them.
  static auto straight(const Step auto&... steps) { return Sequence{steps...}; }
  static auto loop(const auto& test, const Step auto&... steps) { return While{test, steps...}; }
  static auto solve(const LinearSystem& system) { return Cooperative{system.width(), system}; }
};

template <class Driver = OnDevice>
auto time_step(const Body& b, Timer (&timers)[stages], const Driver& driver = {}) {
  const Timed search{
      timers[line_search],
      driver.straight(Minimum{b.primitives(), SafeLength{b}, b.least},
                      Maximum{b.nodes(), VelocityChange{b}, b.greatest}, Once{BeginSearch{b}}),
      driver.loop(IsSearching{b}, measure_energy(b), Once{JudgeLength{b}}),
      ParallelFor{b.nodes(), Move{b}}};
  return Sequence{driver.straight(begin_step(b), measure_energy(b)),
                  driver.loop(IsIterating{b},
                              driver.straight(Timed{timers[contacts], find_contacts(b)},
                                              Timed{timers[derivatives], differentiate(b)},
                                              Timed{timers[assembly], assemble(b)}),
                              Timed{timers[solve], driver.solve(b.system)}, search),
                  driver.straight(Minimum{b.tetrahedra(), VolumeRatio{b}, b.least},
                                  Once{CheckInversion{b}}, ParallelFor{b.nodes(), EndStep{b}})};
}

}  // namespace physics::soft_body
