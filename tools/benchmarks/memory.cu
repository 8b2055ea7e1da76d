// Filling buffers, and making temporary ones.
#define MUDA_LIKE_CHECKS 0
#include "tools/benchmarks/plain.cuh"

namespace bench {
namespace {

template <class Word, int words>
struct Wide {
  Word of[words];
};

template <class Word, int words>
struct HoldsPattern {
  __device__ bool operator()(int i) const { return values[i] == static_cast<Word>(1 + i % words); }
  const Word* values;
};

/// Returns the times to fill 96 MB and to memset them.
template <class Word, int words>
Pair fill(StreamView s) {
  Wide<Word, words> value{};
  for (int i = 0; i < words; ++i) value.of[i] = static_cast<Word>(1 + i);
  DeviceBuffer<decltype(value)> buffer(96'000'000 / sizeof value);
  const auto bytes = static_cast<std::size_t>(buffer.size()) * sizeof value;
  const Graph ours{Repeat{20, Fill{buffer, value}}};
  const Graph theirs{Repeat{
      20, [&](StreamView stream) { check(cudaMemsetAsync(buffer.data(), 0, bytes, stream)); }}};
  const Pair us = compare(5, wall_of(s, ours), wall_of(s, theirs));
  on(s).then(Fill{buffer, value});
  verify_each(s, static_cast<int>(bytes / sizeof(Word)),
              HoldsPattern<Word, words>{buffer.data()->of}, "Fill");
  return us.per(20);
}

void fills(StreamView s) {
  const std::vector all{fill<char, 1>(s),   fill<short, 1>(s),  fill<char, 3>(s),
                        fill<float, 1>(s),  fill<double, 1>(s), fill<float, 3>(s),
                        fill<double, 3>(s), fill<float, 9>(s),  fill<char, 71>(s),
                        fill<double, 9>(s)};
  report_speedup("Fill, the worst of 1 to 72 bytes / memset", "us",
                 std::ranges::min(all, {}, [](Pair us) { return us.baseline / us.library; }));
}

/// A pool that keeps what is freed, as the library's does.
std::shared_ptr<CUmemPoolHandle_st> warm_pool() {
  cudaMemPoolProps properties{};
  properties.allocType = cudaMemAllocationTypePinned;
  properties.location = {cudaMemLocationTypeDevice, 0};
  cudaMemPool_t pool = nullptr;
  std::uint64_t all = UINT64_MAX;
  check(cudaMemPoolCreate(&pool, &properties));
  check(cudaMemPoolSetAttribute(pool, cudaMemPoolAttrReleaseThreshold, &all));
  return {pool, cudaMemPoolDestroy};
}

struct Element {
  __device__ float operator()(int i) const { return values[i]; }
  const float* values;
};

void temporaries(StreamView s, cudaMemPool_t pool) {
  constexpr int n = 1 << 18;
  DeviceVar<float> total;
  float value = 0;
  const auto use = [&](float* values) {
    value = value < 9 ? value + 1 : 1;
    on(s).then(Fill{View{values, n}, value}, Sum{n, Element{values}, total});
  };
  const auto sample = [&](auto time_step) {
    return [&, time_step] {
      const double us = wall(s, [&] { time_step(), s.synchronize(); }, 50)();
      verify(total.get(s) == value * n, "a temporary");
      return us;
    };
  };
  const auto ours = [&] {
    auto buffer = DeviceBuffer<float>::temporary(n, s);
    use(buffer.data());
  };
  const auto by_hand = [&] {
    float* values = nullptr;
    check(cudaMallocFromPoolAsync(&values, n * sizeof(float), pool, s));
    use(values);
    check(cudaFreeAsync(values, s));
  };
  report("a 1 MB temporary in each time step / a warm pool", "us",
         compare(31, sample(ours), sample(by_hand)));
}

}  // namespace

void memory() {
  const Stream stream = Stream::non_blocking();
  const auto pool = warm_pool();
  fills(stream);
  temporaries(stream, pool.get());
}

}  // namespace bench
