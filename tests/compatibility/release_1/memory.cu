// The owners and views of muda_like.cuh.
#define MUDA_LIKE_CHECKS 1
#include <muda_like/muda_like.cuh>

#include "expect.hpp"

using namespace muda_like;

namespace {

struct Pair {
  int a, b;
};

__global__ void push_three(AppendView<int> list, View<int, 0> refused) {
  for (int i = 0; i < 3; ++i) *refused += list.push(7) ? 0 : 1;
}

__global__ void inspect(AppendView<int> list, View<Pair, 0> out) {
  MUDA_LIKE_ASSERT(list.size() == list.capacity());
  out->a = list(1);
  out->b = static_cast<int>(*list.count());
}

void use_buffers(StreamView stream) {
  static_assert(std::is_same_v<DeviceBuffer<int>::value_type, int>);
  DeviceBuffer<int> none;
  DeviceBuffer<int> zeros(6, "zeros");
  DeviceBuffer<int> buffer(std::vector{1, 2, 3}, "buffer");
  EXPECT(none.empty() && zeros.to_host(stream) == std::vector(6, 0));
  buffer.reserve(8, stream);
  buffer.resize(4, stream);
  EXPECT(buffer.size() == 4 && buffer.capacity() == 8);
  EXPECT(buffer.clone(stream).to_host(stream) == std::vector{1, 2, 3, 0});
  buffer.resize_for_overwrite(2, stream);
  EXPECT(buffer.to_host(stream) == std::vector{1, 2});
  none.assign(std::vector{9}, stream);
  EXPECT(none.to_host(stream)[0] == 9 && none.view().data() == none.data());
  const View<int, 2> shaped = zeros.view(Extent{3, 2});
  const View<const int, 2> read_only = std::as_const(zeros).view(Extent{3, 2});
  EXPECT(shaped.data() == read_only.data() && std::as_const(zeros).view().size() == 6);
  buffer.free(stream);
  EXPECT(buffer.empty());

  DeviceVar deduced{5};
  static_assert(std::is_same_v<decltype(deduced)::value_type, int>);
  EXPECT(deduced.get(stream) == 5 && deduced.view().data() == deduced.data());
  deduced.set(6, stream);
  EXPECT(deduced.get(stream) == 6);
  deduced.free(stream);
}

void use_views() {
  PinnedBuffer<int> pinned(std::vector{0, 1, 2, 3, 4, 5}, "pinned");
  const PinnedBuffer<PinnedBuffer<int>::value_type> zeros(2);
  EXPECT(pinned.size() == 6 && pinned[4] == 4 && pinned.end() - pinned.begin() == 6);
  EXPECT(zeros[1] == 0 && zeros.view().data() == zeros.data() && zeros.end()[-1] == *zeros.begin());
  const View<int> flat = pinned;
  const View<const int> read_only = pinned.view();
  const View deduced{pinned.data(), 6};
  const Extent<3> extent{3, 1, 2};
  const View<int, 3> box{pinned.data(), extent};
  const View<int, 2> square{pinned.data(), Extent{2, 2}};
  const View<int, 0> one{pinned.data() + 5};
  static_assert(std::is_same_v<View<const int>::element_type, const int>);
  EXPECT(flat(1) == 1 && read_only(2) == 2 && deduced.size() == 6 && View<int>{}.size() == 0);
  EXPECT(box(1, 0, 1) == 4 && square(0, 1) == 2 && *one == 5 && flat.subview(2, 3)(0) == 2);
  EXPECT(extent.size() == 6 && extent[2] == 2 && extent.sizes[0] == 3 && box.extent()[0] == 3);
}

void use_lists(StreamView stream) {
  AppendList<AppendList<int>::value_type> list(2, "list");
  DeviceVar<int> refused;
  DeviceVar<Pair> seen;
  Kernel{stream, push_three}(list, refused).kernel(1, 1, inspect)(list.view(), seen);
  EXPECT(refused.get(stream) == 1 && seen.get(stream).a == 7 && seen.get(stream).b == 2);
  EXPECT(list.size(stream) == 2 && list.overflow(stream) == 1 && list.capacity() == 2);
  list.reserve(3, stream);
  EXPECT(list.to_host(stream) == std::vector{7, 7} && list.capacity() == 3);
  list.clear(stream);
  EXPECT(list.size(stream) == 0 && list.overflow(stream) == 0);
  list.free(stream);
}

}  // namespace

void use_memory() {
  const Stream stream;
  use_buffers(stream);
  use_views();
  use_lists(stream);
}
