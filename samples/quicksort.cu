// Recursion on the GPU: fire-and-forget children sort the halves, and a tail launch, which runs
// after all of them and their descendants, checks the result.
#include <cstdio>
#include <muda_like/muda_like.cuh>
#include <random>

using namespace muda_like;

__global__ void quicksort(View<unsigned> v) {
  const auto n = static_cast<int>(v.size());
  if (n <= 64) {  // A launch costs more than this insertion sort.
    for (int i = 1; i < n; ++i) {
      const unsigned value = v(i);
      int j = i;
      for (; j > 0 && v(j - 1) > value; --j) v(j) = v(j - 1);
      v(j) = value;
    }
    return;
  }
  const unsigned pivot = v((n - 1) / 2);
  int right = n;
  for (int left = -1;;) {
    while (v(++left) < pivot) continue;
    while (v(--right) > pivot) continue;
    if (left >= right) break;
    const unsigned value = v(left);
    v(left) = v(right);
    v(right) = value;
  }
  Kernel{Stream::FireAndForget{}, quicksort}(v.subview(0, right + 1));
  Kernel{Stream::FireAndForget{}, quicksort}(v.subview(right + 1, n - right - 1));
}

__global__ void sort_and_check(View<unsigned> v) {
  // A chain that begins on FireAndForget goes on as tail launches.
  Kernel{Stream::FireAndForget{}, quicksort}(v).then(
      ParallelFor{v.size() - 1, [v](int i) { MUDA_LIKE_ASSERT(v(i) <= v(i + 1)); }});
}

int main() try {
  std::mt19937 random{1};
  std::vector<unsigned> values(20'000);
  for (unsigned& value : values) value = random() % 1'000'000;
  const Stream stream;
  DeviceBuffer<unsigned> buffer(values, "values");
  Kernel{stream, sort_and_check}(buffer);
  values = buffer.to_host(stream);  // Throws if any launch was lost.
  std::printf("sorted %zu values, from %u to %u\n", values.size(), values.front(), values.back());
} catch (const Error& error) {
  std::fprintf(stderr, "%s\n", error.what());
  return 1;
}
