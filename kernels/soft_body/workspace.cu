#include <numeric>

#include "kernels/soft_body/workspace.cuh"

namespace physics::soft_body {

Workspace::Workspace(const Executor& exec, const Scene& scene)
    : lasting_{exec}, growing_{exec}, body_{make_body(scene)} {}

void Workspace::grow() {
  const std::int64_t wanted = growing_.executor().read(counts_).peak();
  body_.triplets = make_triplets(body_.fixed_triplets(), 2 * wanted);
}

Body Workspace::make_body(const Scene& scene) {
  const std::vector<Vec>& rest = scene.mesh.positions;
  std::vector<Element> elements;
  std::vector<double> masses(rest.size());
  double volume = 0;
  for (const Tetrahedron corners : scene.mesh.tetrahedra) {
    const auto edge = [&](int a) { return rest.at(corners.node[a]) - rest.at(corners.node[0]); };
    const Mat3 edges = Mat3::of_rows(edge(1), edge(2), edge(3)).transposed();
    elements.push_back({corners, edges.inverse(), std::abs(edges.determinant()) / 6});
    volume += elements.back().volume;
    for (const int i : corners.node) masses[i] += scene.model.density * elements.back().volume / 4;
  }
  Arena& m = lasting_;
  const std::int64_t n = std::ssize(rest);
  const std::int64_t blocks = (most_neighbours + 1) * n;
  const Material material{scene.model};
  return {.model = scene.model,
          .material = material,
          .rounding = 1e-15 * material.lambda * volume,
          .elements = m.array(elements, "elements"),
          .surface = m.array(scene.mesh.surface, "surface"),
          .masses = m.array(masses, "masses"),
          .positions = m.array(rest, "positions"),
          .velocities = m.array<Vec>(n, "velocities"),
          .trial = m.array(rest, "trial positions"),
          .triplets = make_triplets(16 * std::ssize(elements) + n, scene.first_contacts),
          .system = {.tolerance = scene.model.linear_tolerance,
                     .most_passes = scene.model.most_passes,
                     .row_starts = m.array<int>(n + 1, "row starts"),
                     .columns = m.array<int>(blocks, "columns"),
                     .entries = m.array<Entry>(blocks, "blocks"),
                     .inverse_diagonal = m.array<Mat3>(n, "inverse diagonal"),
                     .gradient = m.array<Vec>(n, "gradient"),
                     .solution = m.array<double>(3 * n, "solution"),
                     .residual = m.array<double>(3 * n, "residual"),
                     .preconditioned = m.array<double>(3 * n, "preconditioned residual"),
                     .direction = m.array<double>(3 * n, "direction"),
                     .product = m.array<double>(3 * n, "product"),
                     .solved = m.value<Solved>("solved")},
          .triplet_count = m.value<int>("triplet count"),
          .block_count = m.value<int>("block count"),
          .trial_energy = m.value<double>("energy"),
          .least = m.value<double>("least"),
          .greatest = m.value<double>("greatest"),
          .force = m.value<Vec>("force"),
          .progress = m.value<Progress>("progress")};
}

Triplets Workspace::make_triplets(std::int64_t fixed, std::int64_t most_contacts) {
  const std::int64_t n = fixed + 9 * most_contacts;
  if (n >= INT32_MAX) throw std::length_error{"the Hessian would have over 2^31 triplets"};
  Arena& m = growing_ = Arena{lasting_.executor()};
  std::vector<int> ids(n);
  std::iota(ids.begin(), ids.end(), 0);
  counts_ = m.value<AppendCounts>("contacts");
  return {.found = {m.array<unsigned>(most_contacts, "contacts"), counts_},
          .contacts = m.array<unsigned>(most_contacts, "sorted contacts"),
          .entries = m.array<Entry>(n, "triplets"),
          .keys = m.array<std::uint64_t>(n, "keys"),
          .sorted_keys = m.array<std::uint64_t>(n, "sorted keys"),
          .ids = m.array(ids, "ids"),
          .order = m.array<int>(n, "order"),
          .starts = m.array<int>(n + 1, "starts")};
}

}  // namespace physics::soft_body
