// Published centreline velocities, from public transcriptions of:
//   U. Ghia, K. N. Ghia, C. T. Shin (1982), J. Comput. Phys. 48(3), 387-411, Tables I and II.
//   O. Botella, R. Peyret (1998), Computers & Fluids 27, 421, Tables 9 and 10, mirrored to this
//   lid.
#include <algorithm>
#include <array>
#include <cmath>

#include "kernels/cavity/cavity.hpp"

namespace physics::cavity {
namespace {

using Column = std::array<double, 15>;

// u is given on x = 0.5 at these y, and v on y = 0.5 at these x.
constexpr Column ys{0.0547, 0.0625, 0.0703, 0.1016, 0.1719, 0.2813, 0.4531, 0.5000,
                    0.6172, 0.7344, 0.8516, 0.9531, 0.9609, 0.9688, 0.9766};
constexpr Column xs{0.0625, 0.0703, 0.0781, 0.0938, 0.1563, 0.2266, 0.2344, 0.5000,
                    0.8047, 0.8594, 0.9063, 0.9453, 0.9531, 0.9609, 0.9688};

struct Table {
  const char* source;
  double reynolds, tolerance;
  Column u, v;
};

constexpr Table tables[] = {
    {"Ghia et al.",
     100,
     0.015,
     {-0.03717, -0.04192, -0.04775, -0.06434, -0.10150, -0.15662, -0.21090, -0.20581, -0.13641,
      0.00332, 0.23151, 0.68717, 0.73722, 0.78871, 0.84123},
     {0.09233, 0.10091, 0.10890, 0.12317, 0.16077, 0.17507, 0.17527, 0.05454, -0.24533, -0.22445,
      -0.16914, -0.10313, -0.08864, -0.07391, -0.05906}},
    {"Ghia et al.",
     1000,
     0.025,
     {-0.18109, -0.20196, -0.22220, -0.29730, -0.38289, -0.27805, -0.10648, -0.06080, 0.05702,
      0.18719, 0.33304, 0.46604, 0.51117, 0.57492, 0.65928},
     {0.27485, 0.29012, 0.30353, 0.32627, 0.37095, 0.33075, 0.32235, 0.02526, -0.31966, -0.42665,
      -0.51550, -0.39188, -0.33714, -0.27669, -0.21388}},
    {"Botella and Peyret",
     1000,
     0.01,
     {-0.1812881, -0.2023300, -0.2228955, -0.3004561, -0.3885691, -0.2803696, -0.1081999,
      -0.0620561, 0.0570178, 0.1886747, 0.3372212, 0.4723329, 0.5169277, 0.5808359, 0.6644227},
     {0.2807056, 0.2962703, 0.3099097, 0.3330442, 0.3769189, 0.3339924, 0.3253592, 0.0257995,
      -0.3202137, -0.4264545, -0.5264392, -0.4103754, -0.3553213, -0.2936869, -0.2279225}}};

}  // namespace

float2 Flow::at(double x, double y) const {
  const double column = std::clamp(x * size - 0.5, 0.0, size - 1.001);
  const double row = std::clamp(y * size - 0.5, 0.0, size - 1.001);
  const auto mix = [](float2 a, float2 b, double position) {
    const auto t = static_cast<float>(position - std::floor(position));
    return float2{a.x + t * (b.x - a.x), a.y + t * (b.y - a.y)};
  };
  const float2* const corner =
      cells.data() + static_cast<std::ptrdiff_t>(row) * size + static_cast<int>(column);
  return mix(mix(corner[0], corner[1], column), mix(corner[size], corner[size + 1], column), row);
}

std::vector<Deviation> deviations(const Flow& flow, double reynolds) {
  std::vector<Deviation> all;
  for (const Table& table : tables) {
    if (table.reynolds != reynolds) continue;
    double worst = 0;
    for (std::size_t i = 0; i < ys.size(); ++i) {
      for (const double error :
           {flow.at(0.5, ys[i]).x - table.u[i], flow.at(xs[i], 0.5).y - table.v[i]}) {
        worst = std::isnan(error) ? INFINITY : std::max(worst, std::abs(error));
      }
    }
    all.push_back({table.source, worst, table.tolerance});
  }
  return all;
}

}  // namespace physics::cavity
