// Three kernels of a hydrodynamics code on a staggered grid, which read 8 to 13 arrays each. They
// are written once for any kind of array.
#pragma once
#include "tools/benchmarks/race.cuh"
#include "tools/benchmarks/stencils.cuh"

namespace bench {

/// Each is an array of two axes with ghost cells. Those that end in 1 are the results.
template <class Array>
struct Fields {
  Array density, pressure, viscosity, volume, area_x, area_y, u, v, sound, energy;
  Array u1, v1, energy1, density1;
};

/// The pressure of four cells accelerates the node between them.
template <class Array>
struct Accelerate : Fields<Array> {
  __device__ void operator()(int x, int y) const {
    const Fields<Array>& f = *this;
    const auto mass = [&](int i, int j) { return f.density(i, j) * f.volume(i, j); };
    const auto stress = [&](int i, int j) { return f.pressure(i, j) + f.viscosity(i, j); };
    const double k = 0.002 / (mass(x - 1, y - 1) + mass(x, y - 1) + mass(x, y) + mass(x - 1, y));
    const double ne = stress(x, y);
    const double nw = stress(x - 1, y);
    const double se = stress(x, y - 1);
    const double sw = stress(x - 1, y - 1);
    const double next_u =
        f.u(x, y) - k * (f.area_x(x, y) * (ne - nw) + f.area_x(x, y - 1) * (se - sw));
    const double next_v =
        f.v(x, y) - k * (f.area_y(x, y) * (ne - se) + f.area_y(x - 1, y) * (nw - sw));
    f.u1(x, y) = next_u;
    f.v1(x, y) = next_v;
  }
};

/// A cell's change of volume does work on it.
template <class Array>
struct Compress : Fields<Array> {
  __device__ void operator()(int x, int y) const {
    const Fields<Array>& f = *this;
    const auto across = [&](int i) {
      return f.area_x(i, y) * (f.u(i, y) + f.u(i, y + 1) + f.u1(i, y) + f.u1(i, y + 1));
    };
    const auto up = [&](int j) {
      return f.area_y(x, j) * (f.v(x, j) + f.v(x + 1, j) + f.v1(x, j) + f.v1(x + 1, j));
    };
    const double flux = 0.00025 * (across(x + 1) - across(x) + up(y + 1) - up(y));
    const double room = f.volume(x, y);
    const double rho = f.density(x, y);
    const double e = f.energy(x, y) - (f.pressure(x, y) + f.viscosity(x, y)) / rho * flux / room;
    f.energy1(x, y) = e;
    f.density1(x, y) = rho * room / (room + flux);
  }
};

/// Gives the inverse of the longest time step that a cell allows.
template <class Array>
struct Speed : Fields<Array> {
  __device__ double operator()(int x, int y) const {
    const Fields<Array>& f = *this;
    const double c = sqrt(f.sound(x, y) * f.sound(x, y) + 2 * f.viscosity(x, y) / f.density(x, y));
    const auto across = [&](int i) { return fabs(f.area_x(i, y) * (f.u(i, y) + f.u(i, y + 1))); };
    const auto up = [&](int j) { return fabs(f.area_y(x, j) * (f.v(x, j) + f.v(x + 1, j))); };
    const double flow = fmax(fmax(across(x), across(x + 1)), fmax(up(y), up(y + 1)));
    return fmax(c / 0.7, flow / f.volume(x, y));
  }
};

/// Returns the three kernels as steps.
template <bool checked, class Array>
Ways hydro_steps(const Fields<Array>& f, Region<2> cells, DeviceVar<double>& speed) {
  return {ParallelFor{cells, Built<Accelerate<Array>, checked>{{f}}},
          ParallelFor{cells, Built<Compress<Array>, checked>{{f}}},
          Maximum{cells, Built<Speed<Array>, checked>{{f}}, speed}};
}

Ways checked_hydro(const Fields<StridedView<double, 2>>& fields, Region<2> cells,
                   DeviceVar<double>& speed);

}  // namespace bench
