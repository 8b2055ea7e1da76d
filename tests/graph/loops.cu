#include "tests/support/gpu.cuh"

TEST_CASE("While makes exact passes when nested and when launched twice") {
  const Stream stream;
  DeviceVar<int> outer;
  DeviceVar<int> inner;
  DeviceVar<int> total;
  const auto nest = [&](int rounds, int passes) {
    return Sequence{Fill{outer, 0},
                    While{Below{outer.view(), rounds}, Once{Add{outer.view()}}, Fill{inner, 0},
                          While{Below{inner.view(), passes}, Once{Add{total.view()}},
                                Once{Add{inner.view()}}}}};
  };
  Graph graph{nest(1, 1)};
  for (const auto& [rounds, passes] : {std::pair{0, 5}, {3, 0}, {3, 5}}) {
    total.set(0, stream);
    const auto steps = nest(rounds, passes);
    graph.update(steps);
    on(stream).then(steps, steps, graph, graph);
    CHECK(total.get(stream) == 4 * rounds * passes);
  }
}

TEST_CASE("a test sees the sum and the Once that end a pass") {
  const Stream stream;
  DeviceVar<int> sum;
  DeviceVar<int> passes;
  const Sum grow{100'000, [s = sum.view()] __device__(int i) { return i == 99'999 ? *s + 1 : 0; },
                 sum};
  const Once copy{[s = sum.view(), p = passes.view()] __device__ { *p = *s; }};
  on(stream).then(While{Below{sum.view(), 5}, grow});
  CHECK(sum.get(stream) == 5);
  on(stream).then(While{Below{passes.view(), 9}, grow, copy});
  CHECK(sum.get(stream) == 9);

  const DeviceVar<int> negative{-1};
  const While bad{Below{passes.view(), 12}, Sum{negative, [] __device__(int) { return 1; }, sum},
                  Once{Add{passes.view()}}};
  CHECK_ERROR("faults of this kind: 3", on(stream).then(bad).synchronize());
}

TEST_CASE("If takes one branch") {
  const Stream stream;
  DeviceVar<int> order;
  const auto digit = [&](int d) { return Once{Digit{order.view(), d}}; };
  const Graph two{digit(2)};
  const If choose{Below{order.view(), 1}, digit(1), two};
  on(stream).then(choose, choose, If{Below{order.view(), 0}, digit(9)},
                  Graph{If{Below{order.view(), 100}, digit(3)}, choose},
                  If{Below{order.view(), 10'000}, Sequence{}});
  CHECK(order.get(stream) == 1232);
}

TEST_CASE("what CUDA forbids in a body is named") {
  const Stream stream;
  DeviceVar<int> count;
  std::vector<int> pageable(1);
  const Below few{count.view(), 3};
  const Once add{Add{count.view()}};
  const auto refused = [&](const char* cause, auto step) {
    CHECK_ERROR(cause, on(stream).then(While{few, step, add}));
    CHECK_ERROR(cause, const Graph graph{While{few, add, If{few, step}}});
    CHECK_ERROR(cause, const Graph graph{While{few, If{few, add}, step, add}});
    stream.begin_capture();
    CHECK_ERROR(cause, on(stream).then(While{few, step, add}));
    error_of([&] { static_cast<void>(stream.end_capture()); });
  };
  refused("a HostCall", HostCall{[] {}});
  refused("pageable", Copy{count, pageable});
  refused("an allocation", [](StreamView) { const DeviceBuffer<int> buffer(1); });
  refused("an allocation", [](StreamView s) {
    void* memory = nullptr;
    cudaMallocAsync(&memory, 8, s);
    cudaFreeAsync(memory, s);
  });
  refused("cudaStreamSynchronize", [](StreamView s) { cudaStreamSynchronize(s); });
  // In a green context, CUDA does not report this call.
  if (small_gpu_size() == 0)
    refused("cudaDeviceSynchronize", [](StreamView) { cudaDeviceSynchronize(); });
  on(stream).then(While{few, add});
  CHECK(count.get(stream) == 3);
}
