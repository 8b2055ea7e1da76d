#include <cooperative_groups.h>

#include "tests/support/gpu.cuh"

namespace {

__global__ void count_threads(int* count) { atomicAdd(count, 1); }
__global__ void digit(View<int, 0> to, int d) { *to = *to * 10 + d; }
__global__ void saxpy(float a, View<const float> x, View<float> y) {
  y(threadIdx.x) += a * x(threadIdx.x);
}

__global__ void last_shared_byte(int bytes, int* out) {
  extern __shared__ char dynamic[];
  __shared__ volatile int four_bytes;
  four_bytes = 40;
  dynamic[bytes - 1] = 2;
  __syncthreads();
  *out = four_bytes + dynamic[bytes - 1];
}

__global__ void many_registers(volatile float* data) {
  float held[100];
#pragma unroll
  for (int i = 0; i < 100; ++i) held[i] = data[i];
#pragma unroll
  for (int i = 0; i < 100; ++i) data[i] = held[99 - i];
}

__global__ void count_then_check(int* count) {
  atomicAdd(count, 1);
  const auto grid = cooperative_groups::this_grid();
  grid.sync();
  MUDA_LIKE_ASSERT(*static_cast<volatile int*>(count) == static_cast<int>(grid.size()));
}

__global__ void cluster_size(int* out) {
#if __CUDA_ARCH__ >= 900
  *out = static_cast<int>(cooperative_groups::this_cluster().num_blocks());
#endif
}

#if !defined(__CUDA_ARCH__) || __CUDA_ARCH__ >= 900
__cluster_dims__(2)
#endif
    __global__ void count_in_pairs(int* count) {
  atomicAdd(count, 1);
}

struct FiveKilobytes {
  int words[1280];
};
__global__ void last_word(FiveKilobytes big, int* out) { *out = big.words[1279]; }

}  // namespace

TEST_CASE("the six forms launch the shapes that they name") {
  const Stream stream;
  DeviceVar<int> count;
  Kernel{count_threads}(count.data());
  Kernel{stream, count_threads}(count.data());
  Kernel{2, 5, count_threads}(count.data());
  Kernel{Extent{2, 5}, dim3{5, 2}, 16, count_threads}(count.data());
  Kernel{10L, 100U, stream, count_threads}(count.data());
  Kernel{10, 1000, 0, 0, count_threads}(count.data());
  Kernel{0, 32, stream, count_threads}(count.data());
  CHECK(count.get(stream) == 11112);
}

TEST_CASE("arguments convert and lambdas run") {
  const Stream stream;
  DeviceBuffer<float> x(iota<float>(4));
  DeviceBuffer<float> y(4);
  const auto add = [] __device__(View<float> v, float a) { v(threadIdx.x) += a; };
  const View<float> ys = y;
  const auto twice = [ys] __host__ __device__(int i) { ys(i) *= 2; };
  Kernel{1, 4, stream, saxpy}(2, x, y).kernel(1, 4, add)(y, 1).kernel(1, 1, 0, twice)(3);
  CHECK(y.to_host(stream) == std::vector<float>{1, 3, 5, 14});
  on(stream).then(ParallelFor{2, twice});
  CHECK(y.to_host(stream) == std::vector<float>{2, 6, 5, 14});

  DeviceVar<int> out;
  FiveKilobytes big{};
  big.words[1279] = 9;
  Kernel{stream, last_word}(big, out.data());
  CHECK(out.get(stream) == 9);
  CHECK_ERROR(": the argument 4294967296 does not fit",
              Kernel{stream, twice}(1LL << 32).synchronize());
}

TEST_CASE("fixed launches and sentinels on the host keep their order") {
  static Stream stream = Stream::non_blocking();
  DeviceVar<int> order;
  on(stream).then(Once{Pause{20}});
  fixed::Kernel<1, 1, stream, digit>(order, 1);
  fixed::Kernel<1, dim3{1}, Stream::TailLaunch{}, digit>(order, 2).kernel(1, 1, digit)(order, 3);
  fixed::Kernel<1U, 1, Stream::Default{}, digit>(order, 4);
  Kernel{Stream::FireAndForget{}, digit}(order, 5).synchronize();
  on(Stream::TailLaunch{}).then(Once{Digit{order.view(), 6}});
  CHECK(order.get({}) == 123456);
}

TEST_CASE("shared memory is opted into up to the device's limit") {
  const Stream stream;
  DeviceVar<int> out;
  int most = 0;
  cudaFuncAttributes attributes{};
  cudaDeviceGetAttribute(&most, cudaDevAttrMaxSharedMemoryPerBlockOptin, 0);
  cudaFuncGetAttributes(&attributes, last_shared_byte);
  const int room = most - static_cast<int>(attributes.sharedSizeBytes);
  for (const int bytes : {48 * 1024, room, 100}) {
    out.set(0, stream);
    Kernel{1, 1, bytes, stream, last_shared_byte}(bytes, out.data());
    CHECK(out.get(stream) == 42);
  }
  CHECK_ERROR(detail::format("%lld bytes of shared memory were requested beside %lld static bytes, "
                             "and %lld are available",
                             room + 1, most - room, most),
              Kernel{1, 1, room + 1, stream, last_shared_byte}(1, out.data()));
}

TEST_CASE("a launch past the kernel's or the device's limit names it") {
  const Stream stream;
  DeviceBuffer<float> data(100);
  DeviceVar<int> count;
  cudaFuncAttributes heavy{};
  cudaFuncGetAttributes(&heavy, many_registers);
  CHECK_ERROR("registers a thread has a limit of " + std::to_string(heavy.maxThreadsPerBlock),
              Kernel{1, 1024, stream, many_registers}(data.data()));
  CHECK_ERROR("kernel ", fixed::Kernel<1, 1024, Stream::Default{}, many_registers>(data.data()));
  const int most = detail::properties_of(count_then_check, 0, {}).resident_threads / 256;
  CHECK_ERROR("over the limit of " + std::to_string(most),
              Kernel{most + 1, 256, stream, count_then_check}.cooperative()(count.data()));
  // The limit is that of the whole GPU, of which a green context has only a part.
  const int fitting = small_gpu_size() != 0 ? small_gpu_size() : most;
  Kernel{fitting, 256, stream, count_then_check}.cooperative()(count.data());
  CHECK(count.get(stream) == fitting * 256);
  CHECK(cudaGetLastError() == cudaSuccess);

  if (!detail::properties_of(cluster_size, 0, {}).has_sm90_ptx) return;
  Kernel{8, 1, stream, cluster_size}.cluster(dim3{4}).named("clustered")(count.data());
  CHECK(count.get(stream) == 4);
  Kernel{2, 3, 16, stream, count_in_pairs}(count.data());
  CHECK(count.get(stream) == 4 + 6);
  CHECK_ERROR("limit is 8", Kernel{32, 1, stream, cluster_size}.cluster(32)(count.data()));
}

TEST_CASE("an older CUDA error is not blamed on a launch") {
  const Stream stream;
  DeviceVar<int> count;
  count_threads<<<1, 2000>>>(count.data());
  REQUIRE(cudaPeekAtLastError() != cudaSuccess);
  Kernel{1, 3, stream, count_threads}(count.data()).synchronize();
  CHECK(count.get(stream) == 3);
  cudaGetLastError();
}
