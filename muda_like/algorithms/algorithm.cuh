// What the algorithms have in common. Each is described by a `Call`, which has these members:
//
//   size()                                        the length of its views;
//   operator()(scratch, bytes, stream, length, n) CUB's two-phase call on the first `length`
//                                                 elements, of which `n` says how many count;
//   when_empty()                                  a body that gives the result for no elements;
//   require_gpu_memory(where)                     the check of its views by `require_for_gpu`;
//   on_host(length, workers)                      the same work on the host.
//
// A call whose elements are independent has `body()`, for a loop over them, instead of
// `when_empty`.
#pragma once
#include "muda_like/algorithms/cub.cuh"
#include "muda_like/algorithms/size_classes.cuh"
#include "muda_like/steps/parallel_for.cuh"

namespace muda_like::detail {

template <class Call, class Range>
struct AlgorithmPart {
  auto run(HostTeam auto& team) const {
    team.note_step(&where);
    call.on_host(detail::items_for<Takes<std::int64_t>>(count, where), team.state().workers);
  }

  Call call;
  Prefix<Range> count;
  Where where;
};

template <class Call, class Range = HostCount>
class [[nodiscard]] Algorithm : public NamedStep<Algorithm<Call, Range>> {
  using NamedStep<Algorithm>::where_;

 public:
  Algorithm(const Call& call, Where where)
      : Algorithm{call, {{}, {{}, call.size()}, call.size()}, where} {}
  Algorithm(const Call& call, const Prefix<Range>& count, Where where)
      : NamedStep<Algorithm>{where.step, where}, call_{call}, count_{count} {}

  /// Returns a step that works on the first `n` elements, where `n` is an integer or a count in
  /// device memory. What the inputs hold past `n` does not matter, and what the outputs hold there
  /// afterwards is unspecified. If `n` is negative or past the views' size, an error is thrown: at
  /// once if the host can see it, and else by the next `synchronize`, with `n` taken as zero.
  template <ScalarCount N>
  [[nodiscard]] Algorithm<Call, CountOf<N>> count(N&& n) const {
    const auto first = detail::prefix_of(std::forward<N>(n), call_.size(), 1, where_);
    return with_label(Algorithm<Call, CountOf<N>>{call_, first, where_}, this->label());
  }

  /// Returns a sort that looks only at the lowest `k` bits of its integer keys, which is faster.
  /// Throws if `k` is negative or more than a key has.
  [[nodiscard]] Algorithm bits(std::integral auto k) const
    requires requires { &Call::keep_bits; }
  {
    Algorithm step = *this;
    step.call_.keep_bits(static_cast<std::int64_t>(k), where_);
    return step;
  }

  void operator()(StreamView stream) const {
    call_.require_gpu_memory(where_);
    count_.require_gpu_memory(where_);
    if constexpr (Range::on_device && requires { call_.body(); }) {
      with_label(ParallelFor{count_, call_.body()}, this->label())(stream);
    } else if constexpr (Range::on_device) {
      const EnqueueScope scope{stream, "a CUB step", where_};
      detail::run_named(stream, this->name_, where_,
                        [&] { detail::run_by_class(call_, count_, stream, where_.as_run()); });
    } else {
      const auto whole = [this](void* scratch, std::size_t& bytes, cudaStream_t on) {
        return call_(scratch, bytes, on, count_.load(), WholeLength{});
      };
      with_label(Cub{whole}, this->label())(stream);
    }
  }

  /// Returns the step's part for `on_host`. It cannot be fused.
  [[nodiscard]] auto fused() const {
    return detail::host_only(AlgorithmPart<Call, Range>{call_, count_, where_.as_run()});
  }

 private:
  Call call_;
  Prefix<Range> count_;
};

}  // namespace muda_like::detail
