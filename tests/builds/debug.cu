// Wide blocks and a fused sum in a debug build, where nothing is inlined. It is built with and
// without relocatable device code.
#include <muda_like/fuse.cuh>

using namespace muda_like;

namespace {

struct Six {
  __device__ Six operator+(Six other) const {
    for (int i = 0; i < 6; ++i) other.v[i] += v[i];
    return other;
  }
  double v[6];
};

}  // namespace

int main() try {
  DeviceVar<Six> total;
  const Sum sum{100'000, [] __device__(int) { return Six{{1}}; }, total};
  const double direct = total.get(on({}).then(sum).stream()).v[0];
  const double fused = total.get(on({}).then(Fill{total, Six{}}, Fuse{sum}).stream()).v[0];

  DeviceBuffer<int> buffer(1024);
  const View<int> x = buffer;
  const auto in_team = [=] __device__(auto& team, int) {
    const View<int> ones = team.template shared<int>(1024);
    team.for_each(Region{{0, 1024}}, [&](int j) { ones(j) = 1; });
    x(team.rank()) = team.sum(1024, [&](int j) { return ones(j); });
  };
  const auto bump = [=] __device__(int i) { ++x(i); };
  on({}).then(ParallelFor{teams<1024>(1, 4096), in_team}, ParallelFor{1024, bump}.block(1024),
              ParallelFor{x.region(), bump}.block(1024));
  Kernel{1, 1024, [=] __device__ { ++x(threadIdx.x); }}();
  return direct == 100'000 && fused == direct && buffer.to_host({})[1023] == 1027 ? 0 : 1;
} catch (const Error& error) {
  std::fprintf(stderr, "%s\n", error.what());
  return 1;
}
