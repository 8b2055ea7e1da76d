#include "tests/builds/units.hpp"

#include "muda_like/stream/stream.hpp"
#include "tests/support/testing.hpp"

// A green context has no per-thread default stream.
TEST_CASE("units with and without checks and the per-thread stream share a program" *
          doctest::skip(testing::small_gpu_size() != 0)) {
  const muda_like::Stream made_in_plain_cpp;
  for (const auto& [report, stream] :
       {std::pair{checked_unit(), cudaStreamLegacy}, {per_thread_unit(), cudaStreamPerThread}}) {
    CHECK(report.count == 1002);
    CHECK(report.default_stream == stream);
    CHECK(report.fixed_stream == stream);
  }
}

TEST_CASE("PTX for sm_80 gets no overlap") {
  const UnitReport report = sm_80_unit();
  CHECK_FALSE(report.overlaps);
  CHECK(report.count == 1002);
}

#ifdef WITH_DEVICE_LAUNCH
TEST_CASE("a static library launches from the device") {
  CHECK(device_launch_unit().count == 1002);
}
#endif
