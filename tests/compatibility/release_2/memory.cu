// Boxes, strided views, temporaries, allocators and their conversions.
#include <muda_like/interop.cuh>

#include "expect.hpp"

using namespace muda_like;

namespace {

struct Destructible {
  __host__ __device__ ~Destructible() {}  // NOLINT(modernize-use-equals-default)
  int value;
};

struct Counting {
  void* allocate(std::size_t bytes, cudaStream_t stream) {
    void* address = nullptr;
    ++live;
    return cudaMallocAsync(&address, bytes, stream) == cudaSuccess ? address : nullptr;
  }
  void deallocate(void* address, std::size_t /*bytes*/, cudaStream_t stream) {
    --live;
    cudaFreeAsync(address, stream);
  }
  int live = 0;
};

template <class T, int Rank>
std::int64_t last_stride(const StridedView<T, Rank>& view) {
  return view.stride(Rank - 1);
}

}  // namespace

template <>
inline constexpr bool muda_like::is_plain_element<Destructible> = true;

void use_views() {
  int cells[24] = {};
  const Extent<6> six{1, 2, 1, 3, 2, 2};
  const Region<2> box{{-1, 3}, {2, 8}};
  const Region whole = Extent{4, 6};
  EXPECT(six.size() == 24 && six.sizes[3] == 3 && whole.hi(1) == 6 && Region{{3, 3}}.size() == 0);
  EXPECT(box.lo(0) == -1 && box.hi(1) == 8 && box.extent()[1] == 6 && box.size() == 24);
  const View<int, 2> dense = View{cells, box.extent()}.named("cells");
  const auto shifted = dense.with_origin(-1, 2);
  shifted(0, 3) = 7;
  EXPECT(View{cells, six}(0, 1, 0, 2, 0, 0) == 7 && dense.region().size() == 24);
  EXPECT(*dense.element(1, 1) == 7 && dense.slice({{1, 2}, {1, 3}})(0, 0) == 7);
  EXPECT(shifted.slice(box).with_origin(5, 5).named("again")(6, 6) == 7);
  EXPECT(last_stride(shifted) == 4 && View<int, 0>{cells + 5}() == 7);

  const StridedView turned{cells, Extent{6, 4}, {4, 1}};
  const StridedView<const int, 2> constant = turned.named("turned").with_origin(1, 1);
  const StridedView converted = dense;
  const StridedView<int> none;
  static_assert(std::same_as<decltype(constant)::element_type, const int>);
  EXPECT(constant(2, 2) == 7 && *constant.element(2, 2) == 7 && constant.data() == cells);
  EXPECT(constant.region().lo(0) == 1 && constant.extent()[0] == 6 && constant.size() == 24);
  EXPECT(turned.slice({{1, 6}, {1, 4}})(0, 0) == 7 && converted(1, 1) == 7 && none.size() == 0);
  EXPECT(StridedView{cells + 5, Extent{9}, Extent{0}}(8) == 7);
}

void use_memory() {
  const Stream stream;
  Counting allocator;
  set_allocator(std::ref(allocator));
  {
    auto room = DeviceBuffer<int>::temporary(3, stream, "room");
    const StridedView<int> strided = room;
    on(stream).then(Fill{strided, 4});
    room.resize(4, stream);
    EXPECT(room.to_host(stream) == std::vector{4, 4, 4, 0} && allocator.live == 1);
  }
  set_allocator(Counting{});
  set_allocator(nullptr);
  release_cached_memory();
  EXPECT(allocator.live == 0 && DeviceBuffer<Destructible>(2).to_host(stream)[1].value == 0);

  AppendList<int> list(2);
  const AppendView<int> pushes = list;
  on(stream).then(ParallelFor{5, [=] __device__(int i) { pushes.push(i); }}, Clear{list});
  EXPECT(list.peak(stream) == 5 && list.size(stream) == 0 && pushes.items().size() == 2);
}

void use_interop() {
  int cells[6] = {0, 1, 2, 3, 4, 5};
  const auto span = to_mdspan(StridedView{cells, Extent{2, 3}, {3, 1}});
  const StridedView<int, 2> back = to_view(span);
  EXPECT(span.stride(0) == 3 && back(1, 2) == 5);
}
