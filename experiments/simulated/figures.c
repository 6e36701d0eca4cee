/* Linked into a program under SimGrid, where no library can be preloaded. Each rank prints its
   simulated seconds, those in MPI, its sends and collectives, their bytes, and the bytes that left
   its node. Ranks fill nodes in order, RANKS_PER_NODE to each. */
#include <mpi.h>
#include <stdio.h>
#include <stdlib.h>

static double start, in_mpi, messages, bytes, network_bytes;
static int rank, ranks_per_node;

static double size(int count, MPI_Datatype type) {
  int each;
  PMPI_Type_size(type, &each);
  return (double)count * each;
}

static int is_remote(int peer, MPI_Comm comm) {
  if (comm != MPI_COMM_WORLD) {
    MPI_Group own, world;
    int local = peer;
    PMPI_Comm_group(comm, &own);
    PMPI_Comm_group(MPI_COMM_WORLD, &world);
    PMPI_Group_translate_ranks(own, 1, &local, world, &peer);
    PMPI_Group_free(&own);
    PMPI_Group_free(&world);
  }
  return peer / ranks_per_node != rank / ranks_per_node;
}

static void add_bytes(double amount, int peer, MPI_Comm comm) {
  bytes += amount;
  network_bytes += is_remote(peer, comm) ? amount : 0;
}

static void sent(int count, MPI_Datatype type, int peer, MPI_Comm comm) {
  if (peer == MPI_PROC_NULL) return;
  messages++;
  add_bytes(size(count, type), peer, comm);
}

/* The path of a reduction's or a broadcast's bytes is the library's choice, so none count as remote. */
static void joined(int count, MPI_Datatype type) {
  messages++;
  bytes += size(count, type);
}

static void exchanged(const int *counts, int stride, MPI_Datatype type, MPI_Comm comm) {
  int peers;
  double each = size(1, type);
  PMPI_Comm_size(comm, &peers);
  messages++;
  for (int peer = 0; peer < peers; peer++) add_bytes(each * counts[peer * stride], peer, comm);
}

#define TIMED(name, parameters, arguments, tally) \
  int MPI_##name parameters {                     \
    double before = PMPI_Wtime();                 \
    int result = PMPI_##name arguments;           \
    in_mpi += PMPI_Wtime() - before;              \
    tally;                                        \
    return result;                                \
  }
#define BUFFER(b, n, t) void *b, int n, MPI_Datatype t
#define SEND(name) TIMED(name, (const BUFFER(b, n, t), int p, int g, MPI_Comm c), (b, n, t, p, g, c), sent(n, t, p, c))
#define START(name) \
  TIMED(name, (const BUFFER(b, n, t), int p, int g, MPI_Comm c, MPI_Request *r), (b, n, t, p, g, c, r), sent(n, t, p, c))

SEND(Send)
SEND(Ssend)
START(Isend)
START(Issend)
TIMED(Recv, (BUFFER(b, n, t), int p, int g, MPI_Comm c, MPI_Status *s), (b, n, t, p, g, c, s), )
TIMED(Irecv, (BUFFER(b, n, t), int p, int g, MPI_Comm c, MPI_Request *r), (b, n, t, p, g, c, r), )
TIMED(Sendrecv, (const BUFFER(b, n, t), int p, int g, BUFFER(d, m, u), int q, int h, MPI_Comm c, MPI_Status *s),
      (b, n, t, p, g, d, m, u, q, h, c, s), sent(n, t, p, c))
TIMED(Iprobe, (int p, int g, MPI_Comm c, int *f, MPI_Status *s), (p, g, c, f, s), )
TIMED(Wait, (MPI_Request * r, MPI_Status *s), (r, s), )
TIMED(Waitall, (int n, MPI_Request *r, MPI_Status *s), (n, r, s), )
TIMED(Comm_split, (MPI_Comm c, int colour, int key, MPI_Comm *d), (c, colour, key, d), messages++)
TIMED(Barrier, (MPI_Comm c), (c), messages++)
TIMED(Bcast, (BUFFER(b, n, t), int p, MPI_Comm c), (b, n, t, p, c), joined(n, t))
TIMED(Reduce, (const void *a, BUFFER(b, n, t), MPI_Op o, int p, MPI_Comm c), (a, b, n, t, o, p, c), joined(n, t))
TIMED(Allreduce, (const void *a, BUFFER(b, n, t), MPI_Op o, MPI_Comm c), (a, b, n, t, o, c), joined(n, t))
TIMED(Alltoall, (const BUFFER(b, n, t), BUFFER(d, m, u), MPI_Comm c), (b, n, t, d, m, u, c), exchanged(&n, 0, t, c))
TIMED(Alltoallv,
      (const void *b, const int *n, const int *i, MPI_Datatype t, void *d, const int *m, const int *j, MPI_Datatype u, MPI_Comm c),
      (b, n, i, t, d, m, j, u, c), exchanged(n, 1, t, c))

int MPI_Init(int *argc, char ***argv) {
  int result = PMPI_Init(argc, argv);
  PMPI_Comm_rank(MPI_COMM_WORLD, &rank);
  ranks_per_node = atoi(getenv("RANKS_PER_NODE"));
  start = PMPI_Wtime();
  return result;
}

int MPI_Finalize(void) {
  printf("\nfigures %g %g %g %g %g\n", PMPI_Wtime() - start, in_mpi, messages, bytes, network_bytes);
  return PMPI_Finalize();
}
