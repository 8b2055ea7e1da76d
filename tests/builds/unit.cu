#ifdef CUDA_API_PER_THREAD_DEFAULT_STREAM  // That unit is also the unchecked one.
#undef MUDA_LIKE_CHECKS
#define MUDA_LIKE_CHECKS 0
#endif

#include <muda_like/muda_like.cuh>

#include "tests/builds/units.hpp"

#ifndef UNIT
#define UNIT checked_unit
#endif

using namespace muda_like;

namespace {

__global__ void add_one(View<int, 0> count) { ++*count; }

struct Increment {
  __device__ void operator()() const {
#ifdef __CUDACC_RDC__
    Kernel{Stream::TailLaunch{}, add_one}(count);
#else
    ++*count;
#endif
  }
  View<int, 0> count;
};

}  // namespace

UnitReport UNIT() {
  DeviceVar<int> count;
  const Once increment{Increment{count.view()}};
  const Chain chain =
      Kernel{add_one}(count).then(Repeat{500, increment}, Graph{Repeat{500, increment}});
  const Chain fixed_chain = fixed::Kernel<1, 1, Stream::Default{}, add_one>(count);
  return {chain.stream(), fixed_chain.stream(),
          detail::properties_of(detail::once<Increment>, 0, {}).has_sm90_ptx, count.get({})};
}
