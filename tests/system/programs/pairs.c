/* Each rank talks only to the one half a world away, which block placement puts on another node.
   It prints its rank, its host, how many ranks MPI finds there, and the CPUs that it may use. */
#define _GNU_SOURCE
#include <mpi.h>
#include <sched.h>
#include <stdio.h>
#include <unistd.h>

static char out[1 << 20], in[1 << 20];

int main(int argc, char **argv) {
  int rank, ranks, neighbours;
  char host[256];
  cpu_set_t cpus;
  MPI_Comm node;
  MPI_Init(&argc, &argv);
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  MPI_Comm_size(MPI_COMM_WORLD, &ranks);
  MPI_Comm_split_type(MPI_COMM_WORLD, MPI_COMM_TYPE_SHARED, 0, MPI_INFO_NULL, &node);
  MPI_Comm_size(node, &neighbours);
  int partner = (rank + ranks / 2) % ranks;
  for (int step = 0; step < 8; step++)
    MPI_Sendrecv(out, sizeof out, MPI_CHAR, partner, 0, in, sizeof in, MPI_CHAR, partner, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
  gethostname(host, sizeof host);
  sched_getaffinity(0, sizeof cpus, &cpus);
  unsigned long mask = 0;
  for (int cpu = 0; cpu < 64; cpu++) mask |= (unsigned long)!!CPU_ISSET(cpu, &cpus) << cpu;
  printf("seat %d %s %d %lx\n", rank, host, neighbours, mask);
  MPI_Finalize();
}
