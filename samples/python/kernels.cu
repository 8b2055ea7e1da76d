// The compiled half of the sample. muda_like_sample/__init__.py finds the caller's stream.
#include "array.cuh"

namespace sample {
namespace {

StreamView stream_at(std::uintptr_t handle) {
  return reinterpret_cast<cudaStream_t>(handle);  // NOLINT(performance-no-int-to-ptr)
}

struct Diffuse {
  __host__ __device__ void operator()(int x, int y) const {
    const float around = u(x - 1, y) + u(x + 1, y) + u(x, y - 1) + u(x, y + 1);
    next(x, y) = u(x, y) + rate * (around - 4 * u(x, y));
  }

  StridedView<const float, 2> u;
  StridedView<float, 2> next;
  float rate;
};

void diffuse(nb::handle given, std::int64_t steps, float rate, std::uintptr_t handle) {
  const Array<float, 2> u{given, "u"};
  const Extent<2> shape = u.view.extent();
  if (shape[0] < 3 || shape[1] < 3)
    throw std::invalid_argument{"u must have a shape of at least (3, 3)"};
  const Region inside{{1, shape[0] - 1}, {1, shape[1] - 1}};
  const auto run = [&](float* room) {
    const auto next = View{room, inside.extent()}.with_origin(1, 1);
    on(u.place.executor(stream_at(handle)))
        .then(Repeat{steps, ParallelFor{inside, Diffuse{u.view, next, rate}},
                     Copy{next, u.view.slice(inside)}});
  };
  const nb::gil_scoped_release others_may_run;
  if (u.place.is_gpu) {  // A temporary never waits, and a graph that is being captured keeps it.
    auto room = DeviceBuffer<float>::temporary(inside.size(), stream_at(handle));
    run(room.data());
  } else {
    run(std::vector<float>(inside.size()).data());
  }
}

struct SumRow {
  __host__ __device__ void operator()(auto& team, std::int64_t row) const {
    const float sum = team.sum(u.extent()[0], [&](std::int64_t x) { return u(x, row); });
    team.once([&] { out(row) = sum; });
  }

  StridedView<const float, 2> u;
  StridedView<float> out;
};

void row_sums(nb::handle given, nb::handle result, std::uintptr_t handle) {
  const Array<const float, 2> u{given, "u"};
  const Array<float, 1> out{result, "out"};
  const std::int64_t rows = u.view.extent()[1];
  if (out.place != u.place)
    throw std::invalid_argument{"u is on device " + u.place.name() + ", but out is on " +
                                out.place.name()};
  if (out.view.size() != rows) {
    throw std::invalid_argument{"out must have the shape (" + std::to_string(rows) + ",), not (" +
                                std::to_string(out.view.size()) + ",)"};
  }
  const nb::gil_scoped_release others_may_run;
  on(u.place.executor(stream_at(handle)))
      .then(ParallelFor{teams<32>(rows), SumRow{u.view, out.view}});
}

}  // namespace
}  // namespace sample

NB_MODULE(_kernels, module) {
  const nanobind::exception<muda_like::Error> error{module, "Error", PyExc_RuntimeError};
  module.def("diffuse", sample::diffuse, nanobind::arg().none(), nanobind::arg(), nanobind::arg(),
             nanobind::arg());
  module.def("row_sums", sample::row_sums, nanobind::arg().none(), nanobind::arg().none(),
             nanobind::arg());
  module.def("throw_if_faulted", muda_like::throw_if_faulted);
}
