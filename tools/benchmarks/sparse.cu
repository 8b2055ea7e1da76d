// A sparse matrix times a vector, against the algorithm of cuSPARSE that is reproducible too.
#define MUDA_LIKE_CHECKS 0
#include <cusparse.h>

#include <random>

#include "tools/benchmarks/plain.cuh"

namespace bench {
namespace {

void check_sparse(cusparseStatus_t status) {
  verify(status == CUSPARSE_STATUS_SUCCESS, cusparseGetErrorString(status));
}

struct Matrix {
  __device__ double operator()(int /*row*/, int k) const { return values(k) * x(columns(k)); }

  View<int> starts, columns;
  View<double> values, x, y;
};

/// Returns the call of cuSPARSE, with its analysis of the matrix done and its memory ready.
std::function<void()> by_cusparse(StreamView stream, const Matrix& m) {
  struct Call {
    ~Call() {
      cusparseDestroyDnVec(x);
      cusparseDestroyDnVec(y);
      cusparseDestroySpMat(matrix);
      cusparseDestroy(handle);
    }

    cusparseHandle_t handle{};
    cusparseSpMatDescr_t matrix{};
    cusparseDnVecDescr_t x{}, y{};
    DeviceBuffer<char> work;
  };
  const auto call = std::make_shared<Call>();
  const std::int64_t rows = m.y.size();
  check_sparse(cusparseCreate(&call->handle));
  check_sparse(cusparseSetStream(call->handle, stream));
  check_sparse(cusparseCreateCsr(&call->matrix, rows, rows, m.values.size(), m.starts.data(),
                                 m.columns.data(), m.values.data(), CUSPARSE_INDEX_32I,
                                 CUSPARSE_INDEX_32I, CUSPARSE_INDEX_BASE_ZERO, CUDA_R_64F));
  check_sparse(cusparseCreateDnVec(&call->x, rows, m.x.data(), CUDA_R_64F));
  check_sparse(cusparseCreateDnVec(&call->y, rows, m.y.data(), CUDA_R_64F));
  const auto with_operands = [call](auto function, auto* last) {
    const double one = 1;
    const double zero = 0;
    check_sparse(function(call->handle, CUSPARSE_OPERATION_NON_TRANSPOSE, &one, call->matrix,
                          call->x, &zero, call->y, CUDA_R_64F, CUSPARSE_SPMV_CSR_ALG2, last));
  };
  std::size_t bytes = 0;
  with_operands(cusparseSpMV_bufferSize, &bytes);
  call->work.resize(bytes + 1, stream);
  with_operands(cusparseSpMV_preprocess, call->work.data());
  return [=] { with_operands(cusparseSpMV, call->work.data()); };
}

/// `length` turns a number from 0 to 1 into the length of a row.
Pair multiply(StreamView stream, int rows, double (*length)(double)) {
  std::mt19937 random{1};
  std::vector<int> bounds{0};
  for (int row = 0; row < rows; ++row) {
    bounds.push_back(bounds.back() +
                     static_cast<int>(length(std::uniform_real_distribution<>{1e-12, 1}(random))));
  }
  DeviceBuffer<int> starts(bounds);
  DeviceBuffer<int> columns(bounds.back());
  DeviceBuffer<double> values(bounds.back());
  DeviceBuffer<double> x(rows);
  DeviceBuffer<double> y(rows);
  const Matrix m{starts, columns, values, x, y};
  const auto size = [m] __device__(int row) { return m.starts(row + 1) - m.starts(row); };
  on(stream).then(Fill{values, 1}, Fill{x, 2},
                  NestedFor{rows, size, [=] __device__(int row, int j) {
                              m.columns(m.starts(row) + j) = min(row, rows - 4 * size(row)) + 4 * j;
                            }});
  const auto is_right = [=] __device__(int row) { return m.y(row) == 2 * size(row); };
  const auto sample = [&](const std::function<void()>& enqueue) {
    return [&, enqueue] {
      on(stream).then(Fill{y, -1}).synchronize();
      const double us = wall(stream, enqueue, 8)();
      verify_each(stream, rows, is_right, "a sparse product");
      return us;
    };
  };
  return compare(7, sample([&] { on(stream).then(SegmentedSum{rows, starts, m, y}); }),
                 sample(by_cusparse(stream, m)));
}

}  // namespace

void sparse() {
  constexpr int rows = 1 << 20;
  const Stream stream = Stream::non_blocking();
  const auto power_law = [](double u) { return std::min(1e5, 4 / std::pow(u, 1 / 1.2)); };
  const Pair uneven = multiply(stream, rows, power_law);
  report("sparse product, rows of 5 / cuSPARSE", "us",
         multiply(stream, 4 * rows, [](double) { return 5.0; }));
  report("sparse product, rows of 4 to 60 / cuSPARSE", "us",
         multiply(stream, rows, [](double u) { return 4 + 57 * u; }));
  report("sparse product, power-law rows / cuSPARSE", "us", uneven);
}

}  // namespace bench
