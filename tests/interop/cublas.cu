#include <cublas_v2.h>

#include "tests/support/gpu.cuh"

TEST_CASE("cuBLAS joins a chain and a Graph and a loop") {
  const Stream stream;
  cublasHandle_t blas = nullptr;
  REQUIRE(cublasCreate(&blas) == CUBLAS_STATUS_SUCCESS);
  DeviceBuffer<float> x(1000);
  DeviceBuffer<float> y(1000);
  DeviceVar<int> pass;
  const Sequence steps{
      Fill{x, 2}, [&](StreamView s) {
        const float three = 3;
        cublasSetStream(blas, s);
        CHECK(cublasSaxpy(blas, 1000, &three, x.data(), 1, y.data(), 1) == CUBLAS_STATUS_SUCCESS);
      }};
  const Graph graph{steps};
  const While thrice{Below{pass.view(), 3}, graph, Once{Add{pass.view()}}};
  on(stream).then(steps, graph);
  on(stream).then(thrice);
  CHECK(all_are(y.to_host(stream), 5 * 6));
  cublasDestroy(blas);
}
