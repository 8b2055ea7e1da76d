// Collision candidates by sweep and prune: work whose size only the GPU knows.
#include <algorithm>
#include <cstdio>
#include <muda_like/muda_like.cuh>
#include <random>

using namespace muda_like;

int main() try {
  constexpr int n = 100'000;
  constexpr float reach = 0.002F;
  std::mt19937 random{1};
  std::normal_distribution<float> place;  // Crowded in the middle, so the lists are uneven.
  std::vector<float2> points(n);
  for (float2& point : points) point = {place(random), place(random)};
  std::ranges::sort(points, {}, &float2::x);

  const Stream stream;
  const DeviceBuffer<float2> centres(points, "centres");
  const View<const float2> p = centres;
  const auto near_in_x = [p] __device__(int i) {
    int count = 0;
    while (i + count + 1 < n && p(i + count + 1).x - p(i).x < reach) ++count;
    return count;
  };

  AppendList<int2> pairs(100, "pairs");
  for (;;) {
    const auto keep_if_near_in_y = [p, list = pairs.view()] __device__(int i, int k) {
      if (fabsf(p(i + k + 1).y - p(i).y) < reach) list.push({i, i + k + 1});
    };
    on(stream).then(NestedFor{n, near_in_x, keep_if_near_in_y});
    const std::int64_t lost = pairs.peak(stream) - pairs.capacity();
    if (lost <= 0) break;
    std::printf("%lld pairs did not fit: growing the list\n", static_cast<long long>(lost));
    pairs.reserve(pairs.capacity() + lost, stream);
    pairs.clear(stream);
  }

  DeviceVar<int> touching;
  on(stream).then(
      ParallelFor{pairs, [p, list = pairs.view(), count = touching.data()] __device__(int i) {
                    const float2 a = p(list(i).x);
                    const float2 b = p(list(i).y);
                    if (hypotf(a.x - b.x, a.y - b.y) < reach) atomicAdd(count, 1);
                  }});
  // A disc covers pi / 4 of the square around it.
  const double share = touching.get(stream) / static_cast<double>(pairs.size(stream));
  std::printf("%d pairs touch, %.3f of the candidates\n", touching.get(stream), share);
  return share > 0.76 && share < 0.81 ? 0 : 1;
} catch (const Error& error) {
  std::fprintf(stderr, "%s\n", error.what());
  return 1;
}
