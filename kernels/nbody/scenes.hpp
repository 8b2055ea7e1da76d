#pragma once
#include <algorithm>
#include <cmath>
#include <numbers>
#include <random>

#include "kernels/nbody/nbody.hpp"

namespace physics::nbody {

// The "n-body" problem of the Computer Language Benchmarks Game, and its published energies after
// 0 and 1,000 steps of 0.01 years.
constexpr double solar_energy_at_start = -0.169075164;
constexpr double solar_energy_after_1000 = -0.169087605;

// A Plummer sphere with G = M = 1.
constexpr double plummer_energy = -0.25;
constexpr double plummer_half_mass_radius = 0.76857;

template <class Real>
void add(System<Real>& system, Vec3<double> at, Vec3<double> velocity, double mass) {
  const auto narrow = [](Vec3<double> v) { return Vec3<Real>{Real(v.x), Real(v.y), Real(v.z)}; };
  system.bodies.push_back({narrow(at), Real(mass)});
  system.velocities.push_back(narrow(velocity));
}

/// The four giant planets, then the Sun, in AU and years.
template <class Real>
System<Real> solar_system() {
  struct Planet {
    Vec3<double> at, per_day;
    double solar_masses;
  };
  constexpr Planet planets[] = {
      {{4.84143144246472090e+00, -1.16032004402742839e+00, -1.03622044471123109e-01},
       {1.66007664274403694e-03, 7.69901118419740425e-03, -6.90460016972063023e-05},
       9.54791938424326609e-04},
      {{8.34336671824457987e+00, 4.12479856412430479e+00, -4.03523417114321381e-01},
       {-2.76742510726862411e-03, 4.99852801234917238e-03, 2.30417297573763929e-05},
       2.85885980666130812e-04},
      {{1.28943695621391310e+01, -1.51111514016986312e+01, -2.23307578892655734e-01},
       {2.96460137564761618e-03, 2.37847173959480950e-03, -2.96589568540237556e-05},
       4.36624404335156298e-05},
      {{1.53796971148509165e+01, -2.59193146099879641e+01, 1.79258772950371181e-01},
       {2.68067772490389322e-03, 1.62824170038242295e-03, -9.51592254519715870e-05},
       5.15138902046611451e-05}};
  constexpr double sun = 4 * std::numbers::pi * std::numbers::pi;
  System<Real> system;
  Vec3<double> recoil{};
  for (const Planet& planet : planets) {
    add(system, planet.at, planet.per_day * 365.24, planet.solar_masses * sun);
    recoil += planet.per_day * (-365.24 * planet.solar_masses);
  }
  add(system, {}, recoil, sun);
  return system;
}

/// Without the outermost 0.1% of the mass, which reaches to infinity.
template <class Real>
System<Real> plummer(int n) {
  constexpr double scale = 3 * std::numbers::pi / 16;
  std::mt19937_64 random{1};
  const auto uniform = [&] { return static_cast<double>(random() >> 11) * 0x1p-53; };
  const auto direction = [&] {
    const double z = 2 * uniform() - 1;
    const double angle = 2 * std::numbers::pi * uniform();
    const double ring = std::sqrt(1 - z * z);
    return Vec3<double>{ring * std::cos(angle), ring * std::sin(angle), z};
  };
  System<Real> system;
  for (int i = 0; i < n; ++i) {
    const double r = scale / std::sqrt(std::pow(0.999 * uniform(), -2.0 / 3) - 1);
    // Speed as a fraction q of the escape speed has the density q^2 (1 - q^2)^3.5, under 0.1.
    double q = uniform();
    while (0.1 * uniform() > q * q * std::pow(1 - q * q, 3.5)) q = uniform();
    const Vec3<double> at = direction() * r;
    add(system, at, direction() * (q * std::sqrt(2 / std::hypot(r, scale))), 1.0 / n);
  }
  return system;
}

constexpr double galaxy_softening = 0.1;

/// Two exponential discs around heavy cores, on a close, nearly parabolic pass.
template <class Real>
System<Real> galaxies(int n) {
  constexpr double core = 0.45;
  constexpr double disc = 0.05;
  constexpr double scale = 0.25;
  std::mt19937_64 random{1};
  std::gamma_distribution<double> radius{2, scale};
  std::uniform_real_distribution<double> turn{0, 2 * std::numbers::pi};
  std::normal_distribution<double> height{0, 0.01};
  System<Real> system;
  for (int i = 0; i < n; ++i) {
    const double side = i % 2 == 0 ? 1 : -1;
    const Vec3<double> centre = Vec3<double>{2.5, 0, 0} * side;
    const Vec3<double> drift = Vec3<double>{-0.24, 0.15, 0} * side;
    if (i < 2) {
      add(system, centre, drift, core);
      continue;
    }
    const double tilt = side > 0 ? 0.1 : 0.7;
    const auto tilted = [&](double x, double y, double z) {
      return Vec3<double>{x, y * std::cos(tilt) - z * std::sin(tilt),
                          y * std::sin(tilt) + z * std::cos(tilt)};
    };
    const double r = radius(random);
    const double angle = turn(random);
    const double inside = core + disc * (1 - (1 + r / scale) * std::exp(-r / scale));
    const double speed = r * std::sqrt(inside / std::pow(std::hypot(r, galaxy_softening), 3));
    add(system, centre + tilted(r * std::cos(angle), r * std::sin(angle), height(random)),
        drift + tilted(-std::sin(angle), std::cos(angle), 0) * speed, 2 * disc / (n - 2));
  }
  return system;
}

/// For bodies of equal mass around the origin.
template <class Real>
double half_mass_radius(const System<Real>& system) {
  std::vector<double> squares;
  squares.reserve(system.bodies.size());
  for (const Body<Real>& body : system.bodies) squares.push_back(body.at.dot(body.at));
  const auto middle = squares.begin() + std::ssize(squares) / 2;
  std::nth_element(squares.begin(), middle, squares.end());
  return std::sqrt(*middle);
}

}  // namespace physics::nbody
