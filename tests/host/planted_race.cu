// Shows that ThreadSanitizer sees the races of a body at all.
#include "tests/support/sides.cuh"

TEST_CASE("a body that adds without an atomic is a race") {
  Side side;
  const auto total = side.value<int>();
  run(ParallelFor{1000, [=] __host__ __device__(int i) { *total += i; }});
  CHECK(*total != 0);
}
