// A fused sum in a debug build of relocatable device code, where nothing is inlined.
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
  return direct == 100'000 && fused == direct ? 0 : 1;
} catch (const Error& error) {
  std::fprintf(stderr, "%s\n", error.what());
  return 1;
}
