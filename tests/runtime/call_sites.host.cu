// Errors name a true line, although nvcc shifts the lines after a lambda that is written in place.
#include "muda_like/fuse.cuh"
#include "tests/support/host.cuh"

namespace {

std::string at(int line) { return "call_sites.host.cu:" + std::to_string(line) + ": "; }

Error blamed_for(int which) {
  std::vector<int> one(1);
  std::vector<int> two(2);
  const auto named = [] __device__(int) {};
  const ParallelFor early{-2, [] __device__(int) {}};
  const ParallelFor plain{-3, named};
  const Chain chain = on({});
  try {
    if (which == 0) on({}).then(ParallelFor{-1, [] __device__(int) {}});
    if (which == 1) on({}).then(Once{[] __device__ {}}, Copy{one, two});
    if (which == 2) on({}).then(early.named("flux"));
    if (which == 3) on({}).then(plain);
    if (which == 4) chain.then(Once{[] __device__ {}}, ParallelFor{-4, named});
    if (which == 5) Kernel{1, 5000, named}(1);
    if (which == 6) Kernel{1, 5000, [] __device__ {}}();
    if (which == 7) const Sequence both{Once{[] __device__ {}}, Copy{one, two}};
  } catch (const Error& error) {
    return error;
  }
  return {cudaSuccess, "(nothing was thrown)"};
}

}  // namespace

TEST_CASE("no message names a line that a lambda has shifted") {
  const int lines[] = {17, 18, 19, 14, 15, 22};
  for (int which = 0; which < 6; ++which) CHECK_MENTIONS(blamed_for(which), at(lines[which]));
  CHECK_MENTIONS(blamed_for(2), "(ParallelFor \"flux\", made in blamed_for of ");
  CHECK_MENTIONS(blamed_for(6), "call_sites.host.cu: a block of 5000");
  CHECK_MENTIONS(blamed_for(6), "(in blamed_for of ");
  CHECK_MENTIONS(blamed_for(7), "call_sites.host.cu: Copy from 1");
}

TEST_CASE("no message points into the library") {
  DeviceVar<int> gone;
  gone.free({});
  CHECK(std::string{error_of([&] { return gone.view(); }).what()}.starts_with("the DeviceVar"));
  CHECK_ERROR(at(__LINE__) + "the DeviceVar", on({}).then(Fill{gone, 1}));
  const Error error = error_of([] { Sequence{HostCall{[] {}}}(Stream::TailLaunch{}); });
  CHECK(std::string{error.what()}.starts_with("this needs a real stream"));
}

TEST_CASE("Fuse checks a block size") {
  CHECK_ERROR("a block of 5000",
              on({}).then(Fuse{ParallelFor{1, [] __device__(int) {}}.block(5000)}));
}

TEST_CASE("a chain's lambda does not shift the line of its later links") {
  const auto idle = [] __device__ {};
  const Error error = error_of(
      [&] { Kernel{Pause{0}}().kernel(1, 1, [] __device__ {})().kernel(1, 5000, idle)(); });
  CHECK_MENTIONS(error, at(__LINE__ - 1));
}
