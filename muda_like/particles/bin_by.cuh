#pragma once
#include <bit>

#include "muda_like/algorithms/sort.cuh"
#include "muda_like/particles/counting_sort.cuh"

namespace muda_like {
namespace detail {

/// The job (see counting_sort.cuh) of a `BinBy`.
template <class Bin>
struct BinJob {
  [[nodiscard]] __host__ __device__ int bin(int i) const {
    if (!detail::can_take<Bin>(i, where)) return -1;
    const auto given = detail::call_for_item(bin_of, i);
    static_assert(std::integral<decltype(given)>, "a bin must be an integer");
    if (std::is_signed_v<decltype(given)> && static_cast<std::int64_t>(given) < 0) return -1;
    if (static_cast<std::uint64_t>(given) < static_cast<std::uint64_t>(bins))
      return static_cast<int>(given);
    report_bad_count(where, {"item %lld has the bin %lld, but there are %lld bins", i,
                             static_cast<long long>(given), bins});
    return -1;
  }
  __host__ __device__ void put(int k, int i) const { order[k] = i; }

  Bin bin_of;
  int bins;
  int* order;
  Where where;
};

/// Gives an item its bin as its key. One that is left out, or past the count, sorts after all
/// others.
template <class Sort>
struct MakeKeys : Sort {
  __host__ __device__ void operator()(int i) const {
    const std::int64_t n = this->items.load();
    const int bin = this->items.template accepts<Takes<int>>(n, this->job.where, i == 0) && i < n
                        ? this->job.bin(i)
                        : -1;
    this->bin_of[i] = bin >= 0 ? bin : this->bins;
    this->spare[i] = i;
  }
};

struct FindStart {
  __host__ __device__ void operator()(int bin) const { starts[bin] = count_below(sorted, n, bin); }

  const int* sorted;
  int n;
  int* starts;
};

}  // namespace detail

/// A step that groups the items `i < n` by the integer `bin(i)`, which it calls once for each. Bin
/// `b` then holds `order(k)` for `starts(b) <= k < starts(b + 1)`, in ascending order, and there
/// are `starts.size() - 1` bins. A negative bin leaves the item out. One that is too large is an
/// error, as is an `n` past the size of `order`: the host throws at once, and a GPU at the next
/// `synchronize`.
///
/// `n` may be in device memory. `starts` and `order` are views or owners of `int` that do not
/// overlap.
template <class Range, detail::Body Bin>
class [[nodiscard]] BinBy : public detail::WithScratch<BinBy<Range, Bin>> {
  using detail::WithScratch<BinBy>::where_;
  using Sort = detail::CountingSort<Range, detail::BinJob<Bin>>;

 public:
  template <detail::ScalarCount N>
  [[nodiscard]] BinBy(N&& n, detail::BodyArgument<Bin> bin, View<int> starts, View<int> order,
                      detail::Where where = {})
      : detail::WithScratch<BinBy>{"BinBy", where},
        items_{detail::prefix_of(std::forward<N>(n), order.size(), 1, where_)},
        bin_{detail::body_of(bin)},
        starts_{starts},
        order_{order} {
    if (starts.size() < 1 || starts.size() > INT32_MAX || order.size() > INT32_MAX) {
      detail::raise(where_, detail::format("the starts need from 1 to 2147483647 elements and the "
                                           "order at most 2147483647, but they have %lld and %lld",
                                           starts.size(), order.size()));
    }
    if (detail::overlap(starts, order)) detail::raise(where_, "the starts and the order overlap");
  }

 private:
  friend class detail::WithScratch<BinBy>;

  void check_views(const auto& check) const { check(starts_, order_); }

  [[nodiscard]] Sort plan(detail::Carver& scratch) const {
    const auto bins = static_cast<int>(starts_.size() - 1);
    return {items_, starts_, {bin_, bins, order_.data(), where_.as_run()}, scratch, where_};
  }

  auto run(const Sort& sort, const auto& use) const {
    const detail::StepLabel label = this->label();
    if (sort.most <= detail::sort_chunk / 4 * std::int64_t{sort.bins})
      return use(detail::steps_of(sort, label));
    // So few bins would be crowded, and would keep the atomics waiting. But their numbers have so
    // few bits that a radix sort takes only a pass or two.
    const auto n = static_cast<int>(sort.most);
    const View sorted{reinterpret_cast<int*>(sort.placed), n};
    const SortPairs by_key{View{sort.bin_of, n}, sorted, View{sort.spare, n}, order_.subview(0, n)};
    use(Sequence{
        with_label(ParallelFor{n, detail::MakeKeys<Sort>{sort}}, label),
        with_label(by_key.bits(std::bit_width(static_cast<unsigned>(sort.bins) | 1)), label),
        with_label(ParallelFor{starts_.size(), detail::FindStart{sorted.data(), n, sort.starts}},
                   label)});
  }

  detail::Prefix<Range> items_;
  Bin bin_;
  View<int> starts_, order_;
};

template <detail::ScalarCount N, detail::Body Bin, class Starts, class Order>
BinBy(N&&, Bin, Starts&&, Order&&, detail::Where = {}) -> BinBy<detail::CountOf<N>, Bin>;

}  // namespace muda_like
