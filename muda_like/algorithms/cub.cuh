#pragma once
#include "muda_like/engine/kernel_step.cuh"
#include "muda_like/memory/storage.cuh"

namespace muda_like {

/// A step that runs any two-phase CUB call. `call(void* scratch, size_t& bytes, cudaStream_t)` must
/// return CUB's status. It is called once for the size of its scratch memory, and once with memory
/// that no other call shares. Running the step throws if that memory cannot be had or if CUB fails.
template <class Call>
  requires std::is_invocable_r_v<cudaError_t, Call&, void*, std::size_t&, cudaStream_t>
class [[nodiscard]] Cub : public detail::NamedStep<Cub<Call>> {
  using detail::NamedStep<Cub>::where_;

 public:
  [[nodiscard]] explicit Cub(Call call, detail::Where where = {})
      : detail::NamedStep<Cub>{"Cub", where}, call_{std::move(call)} {}

  void operator()(StreamView stream) const {
    const detail::EnqueueScope scope{stream, "a CUB step", where_};
    cudaGetLastError();  // CUB would return an older error as its own.
    std::size_t bytes = 0;
    detail::check(call_(nullptr, bytes, stream.get()), "CUB", where_);
    const auto run = [&](void* scratch) {
      detail::run_named(stream, this->name_, where_,
                        [&] { detail::check(call_(scratch, bytes, stream.get()), "CUB", where_); });
    };
    // With nothing to store, CUB only needs an address that is not null.
    bytes == 0 ? run(&bytes) : run(detail::Scratch{bytes, stream, where_}.get());
    detail::finish_if_synchronous(stream, where_);
  }

 private:
  mutable Call call_;
};

namespace detail {

template <class T>
using ValueOf = std::remove_const_t<ElementOf<T>>;

/// A body as CUB gets it: as plain bytes, and with the result type that a device lambda hides. CUB
/// copies its functors in device code, which drops the call if a copy constructor is host code.
template <class Result, class F>
struct CubBody {
  explicit CubBody(const F& body) {
    std::memcpy(static_cast<void*>(&f), static_cast<const void*>(std::addressof(body)), sizeof(F));
  }

  template <class... A>
  __host__ __device__ Result operator()([[maybe_unused]] const A&... arguments) const {
#ifdef __CUDA_ARCH__
    return detail::call_with_values<Result>(f.get(), arguments...);
#else
    std::abort();
#endif
  }

  BytesOf<F> f;
};

/// Calls `call(n)` with `n` in 32 bits where it fits, because CUB then picks faster kernels.
template <class Call>
cudaError_t with_narrow_count(std::int64_t n, Call call) {
  return n <= INT32_MAX ? call(static_cast<int>(n)) : call(n);
}

/// Whether an algorithm allows its output to be its input.
enum class InPlace : bool { no, yes };

/// The input and the output of an algorithm. Throws unless they have one size and do not overlap.
template <class In, class Out>
struct InputOutput {
  template <class From, class To>
  InputOutput(From&& from, To&& to, InPlace in_place, Where where)
      : in{detail::flat(std::forward<From>(from))}, out{detail::flat(std::forward<To>(to))} {
    if (in.size() != out.size()) {
      raise(where, format("an input of %lld elements and an output of %lld: the sizes must match",
                          in.size(), out.size()));
    }
    const bool same =
        static_cast<const void*>(in.data()) == out.data() && sizeof(In) == sizeof(Out);
    if (detail::overlap(in, out) && !(same && in_place == InPlace::yes)) {
      raise(where, "the input and the output overlap");
    }
  }

  void require_gpu_memory(const Where& site) const { detail::require_for_gpu(site, in, out); }

  View<const In> in;
  View<Out> out;
};

}  // namespace detail
}  // namespace muda_like
