// An executor's choice of a GPU, and the steps' refusal of the host's memory there.
#include "muda_like/fuse.cuh"
#include "muda_like/portable.cuh"
#include "tests/support/host.cuh"

namespace {

struct GivesOne {
  __host__ __device__ int operator()(auto... /*indices*/) const { return 1; }
};

}  // namespace

TEST_CASE("the best executor is the CPU only if there is no GPU or no driver") {
  const Balanced balanced;
  CHECK(Executor::best().is_gpu());
  const Pretend old_driver{state().counting, cudaErrorInsufficientDriver};
  CHECK_ERROR("too old", static_cast<void>(Executor::best()));
  state().counting = cudaErrorSystemDriverMismatch;
  CHECK_ERROR("cudaGetDeviceCount", static_cast<void>(Executor::best()));
  state().counting = cudaErrorNoDevice;
  CHECK(!Executor::best().is_gpu());
  state().counting = cudaErrorInsufficientDriver;
  const Pretend no_driver{state().driver, 0};
  CHECK(!Executor::best().is_gpu());
}

TEST_CASE("without OpenMP the host has one thread") {
  CHECK(Executor::host().threads() == 1);
  CHECK_ERROR("-Xcompiler=-fopenmp", static_cast<void>(Executor::host(2)));
}

TEST_CASE("an executor and its arena keep to the device on which it was made") {
  const Balanced balanced;
  cudaSetDevice(1);
  std::optional<Executor> first = Executor::gpu();
  cudaSetDevice(0);
  Arena memory{*first};
  const cudaStream_t stream = first->stream();
  first.reset();
  state().worked_on.clear();
  const auto x = memory.array(iota(4));
  const Executor exec = memory.executor();
  on(exec).then(exec.record(ParallelFor{4, GivesOne{}}));
  CHECK(exec.read(x) == iota(4));
  CHECK(exec.stream().get() == stream);
  CHECK(state().worked_on == std::set{1});
  CHECK(Executor::gpu({}).stream().get() == cudaStreamLegacy);
  CHECK_ERROR("sentinel", static_cast<void>(Executor::gpu(Stream::TailLaunch{})));
  CHECK_ERROR("is of device memory", static_cast<void>(Executor::host().read(x)));
}

TEST_CASE("every step refuses a view of the host's arena on a GPU") {
  const Executor gpu = Executor::gpu();
  Arena of_host{Executor::host()};
  Arena of_gpu{gpu};
  const auto far = of_host.array<int>(4, "far");
  const auto list = of_host.list<int>(4, "far");
  const auto near = of_gpu.array<int>(4);
  const auto refused_alone = [&](const Step auto& step) {
    CHECK_ERROR("\"far\" is of an Arena on the host", on(gpu.stream()).then(step));
  };
  const auto refused = [&](const Step auto& step) {
    refused_alone(step), refused_alone(Fuse{step});
  };
  refused(Fill{far, 1});
  refused(Fill{far.with_origin(1), 1});
  refused(Copy{far, near});
  refused(Copy{near, far}.count(2));
  refused(Sum{3, GivesOne{}, far.element(0)});
  refused(ParallelFor{list, GivesOne{}});
  refused(SegmentedSum{3, far, GivesOne{}, near});
  refused(Clear{list});
  refused_alone(Recurse{list, GivesOne{}});
  refused_alone(ParallelFor{teams<4>(far.element(0)), GivesOne{}});
  refused_alone(NestedFor{far.element(0), 3, GivesOne{}, GivesOne{}});
  CHECK_ERROR("\"renamed\" is of an Arena", static_cast<void>(gpu.read(far.named("renamed"))));
}
