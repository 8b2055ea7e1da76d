// The n-body sum shared between MPI ranks, a GPU each: mpirun -n RANKS sharded_nbody
// Each rank moves its own bodies, then an NCCL all-gather, as one more step, shows them to all.
#include <mpi.h>
#include <nccl.h>

#include "kernels/nbody/gravity.cuh"
#include "kernels/nbody/scenes.hpp"

using namespace muda_like;
using namespace physics::nbody;

void check(ncclResult_t result) {
  if (result != ncclSuccess) throw std::runtime_error{ncclGetErrorString(result)};
}

/// Picks this rank's GPU by its place on its machine, and joins the others.
ncclComm_t connect(int rank, int ranks) {
  MPI_Comm machine{};
  int device = 0;
  MPI_Comm_split_type(MPI_COMM_WORLD, MPI_COMM_TYPE_SHARED, 0, MPI_INFO_NULL, &machine);
  MPI_Comm_rank(machine, &device);
  if (cudaSetDevice(device) != cudaSuccess) {
    throw std::runtime_error{"no usable GPU number " + std::to_string(device)};
  }
  ncclUniqueId id{};
  if (rank == 0) check(ncclGetUniqueId(&id));
  MPI_Bcast(&id, sizeof id, MPI_BYTE, 0, MPI_COMM_WORLD);
  ncclComm_t peers = nullptr;
  check(ncclCommInitRank(&peers, ranks, id, rank));
  return peers;
}

double half_mass_radius_after_100_steps(int rank, int ranks, ncclComm_t peers) {
  const int share = 32'768 / ranks;
  const int first = rank * share;
  System<float> system = plummer<float>(share * ranks);
  const Stream stream;
  DeviceBuffer<Body<float>> bodies(system.bodies, "bodies");
  DeviceBuffer<physics::Vec3<float>> velocities(system.velocities, "velocities");
  const Motion<float> motion{bodies, velocities, 0.01F, 1e-4F};

  const Graph step{ParallelFor{share, [=] __device__(int i) { motion.kick_by_all(first + i); }},
                   ParallelFor{share, [=] __device__(int i) { motion.drift(first + i); }},
                   [&](StreamView s) {
                     check(ncclAllGather(bodies.data() + first, bodies.data(),
                                         share * sizeof(Body<float>), ncclChar, peers, s));
                   }};
  on(stream).then(Repeat{100, step});
  system.bodies = bodies.to_host(stream);
  return half_mass_radius(system);
}

int main(int argc, char** argv) try {
  int rank = 0;
  int ranks = 0;
  MPI_Init(&argc, &argv);
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  MPI_Comm_size(MPI_COMM_WORLD, &ranks);
  ncclComm_t peers = connect(rank, ranks);
  const double radius = half_mass_radius_after_100_steps(rank, ranks, peers);
  if (rank == 0) {
    std::printf("%d GPU(s): half-mass radius %.4f (theory %.4f)\n", ranks, radius,
                plummer_half_mass_radius);
  }
  check(ncclCommDestroy(peers));
  MPI_Finalize();
  return std::abs(radius - plummer_half_mass_radius) < 0.02 ? 0 : 1;
} catch (const std::exception& error) {
  std::fprintf(stderr, "%s\n", error.what());
  return MPI_Abort(MPI_COMM_WORLD, 1);
}
