// Random programs, each with a sequential model. A fused program's shape is a type,
// so all programs share one skeleton, two loops deep, in which random `Repeat` counts switch each
// part off, on or into a loop.
#pragma once
#include <functional>
#include <random>

#include "muda_like/fuse.cuh"
#include "muda_like/particles.cuh"
#include "tests/support/gpu.cuh"

namespace {

constexpr int longest = 270'337;

/// Pointers to the same state on either side. Each operation below runs on both.
struct State {
  unsigned* arrays;  // Three, end to end.
  unsigned* scalars[2];
  unsigned* counters;
};

struct Operation {
  __host__ __device__ unsigned* array(int offset) const {
    return state.arrays + (which + offset) % 3 * longest;
  }
  __host__ __device__ unsigned& scalar() const {
    return *(salt % 2 ? state.scalars[1] : state.scalars[0]);
  }

  State state;
  int n, which;
  unsigned salt;
};

struct Mix : Operation {
  __host__ __device__ void operator()(int i) const {
    array(0)[i] = array(0)[i] * 3 + array(1)[n - 1 - i] + scalar() + salt;
  }
};
struct Term : Operation {
  __host__ __device__ unsigned operator()(int i) const { return (array(0)[i] ^ salt) + scalar(); }
};
struct Stir : Operation {
  __host__ __device__ void operator()() const { scalar() = scalar() * 5 + array(0)[n / 2] + 1; }
};
/// A sum and a loop in a team. It serves `Cooperative`, and as world 0 of `teams`.
struct InTeam : Operation {
  __host__ __device__ void operator()(auto& team, int /*world*/ = 0) const {
    const unsigned total = team.sum(n, Term{*this});
    team.for_each(n, [&](int i) { array(0)[i] += array(1)[n - 1 - i] + total; });
    team.once(Stir{*this});
  }
};
struct RowTerm : Operation {
  __host__ __device__ unsigned operator()(int row, int k) const {
    return array(1)[k] * salt + row + scalar();
  }
};
/// Item `i` of a binary tree of `n` nodes holds its node, and adds its parent's value to its own.
struct Descend : Operation {
  __host__ __device__ void operator()(int i) const {
    const int node = list(i);
    for (int child = 2 * node; child < 2 * node + 2 && child < n; ++child) list.push(child);
    array(0)[node] += array(0)[node / 2] * 3;
  }
  AppendView<int> list;
};
struct Plant {
  __host__ __device__ void operator()() const {
    if (n > 1) list.push(1);
  }
  AppendView<int> list;
  int n;
};
struct Coin : Operation {
  __host__ __device__ bool operator()() const {
    return (scalar() + array(0)[n / 2] + salt) % 3 != 0;
  }
};
struct GoesOn : Operation {
  __host__ __device__ bool operator()() const {
    return state.counters[n] < salt % 4 && (scalar() + salt) % 8 != 0;
  }
};
struct Constant {
  __host__ __device__ bool operator()() const { return value; }
  bool value;
};
struct Count : Operation {
  __host__ __device__ void operator()() const { ++state.counters[n]; }
};

struct BinOf : Operation {
  [[nodiscard]] __host__ __device__ int bins() const {
    return static_cast<int>(1 + salt / 2 % (salt % 2 != 0 ? 7 : 4000));
  }
  __host__ __device__ int operator()(int i) const {
    return static_cast<int>(array(0)[i] % (bins() + 1)) - 1;
  }
};
struct AddInOrder : Operation {
  __host__ __device__ void operator()(int k) const {
    scatter_add(array(1)[k / 3], order[k] * (k + salt));
  }
  const int* order;
};
/// The points are on a lattice of half units, in a box of 32 by 8 that is periodic along x.
struct PointOf : Operation {
  __host__ __device__ float2 operator()(int i) const {
    return {static_cast<float>(array(0)[i] % 64) / 2,
            static_cast<float>(array(0)[i] / 64 % 16) / 2};
  }
};
struct AddToNear : PointOf {
  // NOLINTNEXTLINE(bugprone-derived-method-shadowing-base-method)
  __host__ __device__ void operator()(int i) const {
    cells.for_each_near(PointOf::operator()(i),
                        [&](int j, float2 /*d*/) { scatter_add(array(2)[j], i + salt); });
  }
  CellList<float, 2> cells;
};

/// The memory of the steps for particles.
struct Particles {
  static constexpr int most = 1025;

  explicit Particles(Arena& memory)
      : starts{memory.array<int>(4001)},
        order{memory.array<int>(longest)},
        cells{memory, most, {1.2F, {0, 0}, {32, 8}, {true, false}}} {}

  View<int> starts, order;
  CellList<float, 2> cells;
};

using Model = std::function<void()>;

template <class S>
struct Part {
  S step;
  Model model;
};
template <class S>
Part(S, Model) -> Part<S>;

/// Rows of uneven lengths, many of them empty, that together have fewer items than an array.
std::vector<int> row_starts() {
  std::vector<int> starts{0};
  for (int row = 0; row < 8193; ++row)
    starts.push_back(starts.back() + (row == 40 ? 9000 : row % 3 * (row % 23)));
  return starts;
}

/// A `Machine` holds the state on one side, and the model's copy of it.
template <bool forks, class Machine>
class Builder {
 public:
  /// With `resized`, the program has the same steps at other sizes, and so other kinds of barrier.
  Builder(Machine& machine, unsigned seed, bool resized = false) : m_{machine}, random_{seed} {
    constexpr int limits[] = {3, 6, 6, 9, 9, 9, 11, 12};
    sizes_ = scaled(limits[(random_() + (resized ? 3 : 0)) % 8], 11);
  }

  [[nodiscard]] int reach() const { return sizes[sizes_ - 1] + 1; }

  /// Returns a block with the steps of teams around it. They run in only some programs, since a
  /// `SegmentedSum` makes a fused kernel span the GPU.
  auto program() {
    const auto [joint, joint_model] = pick();
    const Model in_team = [op = joint_model] {
      unsigned total = 0;
      for (int i = 0; i < op.n; ++i) total += Term{op}(i);
      for (int i = 0; i < op.n; ++i) op.array(0)[i] += op.array(1)[op.n - 1 - i] + total;
      Stir{op}();
    };
    const auto [rows, rows_model] = pick();
    const int count = std::min(rows.n, 8193);
    const Part segmented{
        SegmentedSum{count, m_.device_starts, RowTerm{rows}, View{rows.array(0), count}},
        Model{[op = RowTerm{rows_model}, count, &starts = m_.starts] {
          for (int row = 0; row < count; ++row) {
            op.array(0)[row] = 0;
            for (int k = starts[row]; k < starts[row + 1]; ++k) op.array(0)[row] += op(row, k);
          }
        }}};
    auto [tree, tree_model] = pick();
    tree.n = tree_model.n = std::min(tree.n, 1000);
    const Part recursed{Sequence{Clear{m_.list}, Once{Plant{m_.list, tree.n}},
                                 Recurse{m_.list, Descend{tree, m_.list}}},
                        Model{[op = tree_model] {
                          for (int node = 1; node < op.n; ++node)
                            op.array(0)[node] += op.array(0)[node / 2] * 3;
                        }}};
    auto before = sometimes(segmented);
    auto middle = block<2>();
    auto after = sometimes(recursed);
    if constexpr (forks) {
      return all(before, middle, after,
                 sometimes(Part{ParallelFor{teams<64>(1), InTeam{joint}}, in_team}));
    } else {
      return all(before, middle, after,
                 sometimes(Part{Cooperative{joint.n, InTeam{joint}}, in_team}));
    }
  }

  /// Returns a loop round the steps for particles, which cannot be fused.
  auto particles() {
    const auto [bin, bin_model] = pick();
    const Particles& p = m_.particles;
    const int bins = BinOf{bin}.bins();
    const Part binned{
        Sequence{BinBy{bin.n, BinOf{bin}, p.starts.subview(0, bins + 1), p.order},
                 ParallelFor{p.starts.element(bins), AddInOrder{bin, p.order.data()}}},
        Model{[op = BinOf{bin_model}] {
          std::vector<int> order = iota(op.n);
          std::erase_if(order, [&](int i) { return op(i) < 0; });
          std::ranges::stable_sort(order, {}, op);
          for (int k = 0; k < std::ssize(order); ++k)
            op.array(1)[k / 3] += order[k] * (k + op.salt);
        }}};
    auto [near, near_model] = pick();
    near.n = near_model.n = std::min(near.n, Particles::most);
    const Part searched{
        Sequence{p.cells.build(near.n, PointOf{near}),
                 ParallelFor{near.n, AddToNear{{near}, p.cells}}},
        Model{[op = PointOf{near_model}] {
          std::vector<float2> at(op.n);
          std::ranges::transform(iota(op.n), at.begin(), op);
          for (int i = 0; i < op.n; ++i) {
            const float2 own = at[i];
            const float2* other = at.data();
            for (int j = 0; j < op.n; ++j, ++other) {
              const float dy = own.y - other->y;
              if (dy * dy < 1.44F && hypotf(remainderf(own.x - other->x, 32), dy) < 1.2F)
                op.array(2)[j] += i + op.salt;
            }
          }
        }}};
    auto first = sometimes(binned);
    auto second = sometimes(searched);
    return all(binned, loop(1, all(second, first)));
  }

  template <int depth>
  auto block() {
    auto first = leaf();
    auto last = leaf();
    if constexpr (depth == 0) {
      return all(first, last);
    } else {
      auto looped = sometimes(loop(depth, block<depth - 1>()));
      auto branched = sometimes(branch(block<depth - 1>(), last));
      return all(first, looped, Part{Timed{m_.timer, branched.step}, branched.model});
    }
  }

 private:
  static constexpr int sizes[] = {0, 1, 2, 31, 32, 33, 511, 1024, 1025, 8192, 8193, longest - 1};

  /// The same operation on the machine's state and on the model's.
  std::pair<Operation, Operation> pick() {
    const int n = sizes[random_() % sizes_];
    const int which = static_cast<int>(random_() % 3);
    const unsigned salt = random_();
    unsigned* const tail = m_.model.data() + 3 * longest;
    const State device{
        m_.arrays.data(), {m_.scalars[0].data(), m_.scalars[1].data()}, m_.counters.data()};
    return {{device, n, which, salt},
            {{m_.model.data(), {tail, tail + 1}, tail + 2}, n, which, salt}};
  }

  template <class... S>
  static auto all(Part<S>... parts) {
    return Part{Sequence{parts.step...}, Model{[... models = parts.model] { (models(), ...); }}};
  }

  template <class S>
  auto sometimes(Part<S> part, bool may_be_many = false) {
    const int n =
        may_be_many && random_() % 256 == 0 ? scaled(1030, 3) : static_cast<int>(random_() % 5) / 2;
    return Part{Repeat{n, part.step}, Model{[n, model = part.model] {
                  for (int i = 0; i < n; ++i) model();
                }}};
  }

  auto leaf() {
    const auto [mix, mix_model] = pick();
    const auto [sum, sum_model] = pick();
    const auto [stir, stir_model] = pick();
    const Part mixed{ParallelFor{mix.n, Mix{mix}}, Model{[op = Mix{mix_model}] {
                       for (int i = 0; i < op.n; ++i) op(i);
                     }}};
    const Part summed{Sum{sum.n, Term{sum}, m_.scalars[sum.salt % 2]},
                      Model{[op = Term{sum_model}] {
                        unsigned total = 0;
                        for (int i = 0; i < op.n; ++i) total += op(i);
                        op.scalar() = total;
                      }}};
    // The sum leaves this array alone, so the two can be forked.
    const Part filled{Fill{View{sum.array(1), mix.n}, stir.salt},
                      Model{[to = sum_model.array(1), n = mix.n, value = stir.salt] {
                        std::fill_n(to, n, value);
                      }}};
    auto a = sometimes(mixed);
    auto b = sometimes(summed);
    auto c = sometimes(filled);
    auto d = sometimes(Part{Once{Stir{stir}}, Model{Stir{stir_model}}}, true);
    if constexpr (forks) {
      // Either side of this branch runs the fill, and the test reads nothing that the sum writes.
      const Constant coin{sum.salt % 3 == 0};
      const Fork inner{Sequence{}, If{coin, c.step, Fork{c.step, Sequence{}}}};
      const auto forked =
          Machine::either(sum.salt % 4 == 0, Fork{b.step, inner}, Fork{b.step, c.step});
      return all(a, Part{forked, all(b, c).model}, d);
    } else {
      return all(a, b, c, d);
    }
  }

  template <class S>
  auto loop(int depth, Part<S> body) {
    auto [op, model] = pick();
    op.n = model.n = depth;
    return Part{Sequence{Fill{View<unsigned>{m_.counters}.subview(depth, 1), 0},
                         While{GoesOn{op}, body.step, Once{Count{op}}}},
                Model{[host = model, run = body.model] {
                  for (host.state.counters[host.n] = 0; GoesOn{host}(); Count{host}()) run();
                }}};
  }

  template <class A, class B>
  auto branch(Part<A> yes, Part<B> no) {
    const auto [op, model] = pick();
    return Part{If{Coin{op}, yes.step, no.step},
                Model{[coin = Coin{model}, a = yes.model, b = no.model] { coin() ? a() : b(); }}};
  }

  Machine& m_;
  std::mt19937 random_;
  unsigned sizes_;
};

}  // namespace
