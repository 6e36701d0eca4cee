/* Makes a known number of calls of known sizes on three ranks, and prints what it computed. */
#include <mpi.h>
#include <stdio.h>
#include <stdlib.h>

enum { RANKS = 3 };
static int rank, next, previous, out[4096], in[4096];
static long sum;
static MPI_Comm world;

static void note(void) {
  for (int i = 0; i < 64; i++) sum = (sum * 31 + in[i]) % 1000003;
}

static void point_to_point(void) {
  MPI_Request requests[2];
  MPI_Datatype strided;
  for (int i = 0; i < 10; i++) {
    MPI_Irecv(in, 25, MPI_INT, previous, 0, world, &requests[0]);
    MPI_Isend(out, 25, MPI_INT, next, 0, world, &requests[1]);
    MPI_Waitall(2, requests, MPI_STATUSES_IGNORE);
  }
  /* The receive has room for more than comes. */
  MPI_Type_vector(3, 2, 5, MPI_INT, &strided);
  MPI_Type_commit(&strided);
  if (rank == 0) MPI_Send(out, 2, strided, 2, 1, world);
  if (rank == 2) MPI_Recv(in, 999, MPI_INT, MPI_ANY_SOURCE, 1, world, MPI_STATUS_IGNORE);
  MPI_Type_free(&strided);
  MPI_Send(out, 50, MPI_INT, MPI_PROC_NULL, 1, world);
  note();

  MPI_Recv_init(in, 7, MPI_INT, previous, 2, world, &requests[0]);
  MPI_Send_init(out, 7, MPI_INT, next, 2, world, &requests[1]);
  for (int i = 0; i < 4; i++) {
    MPI_Startall(2, requests);
    MPI_Wait(&requests[0], MPI_STATUS_IGNORE);
    MPI_Wait(&requests[1], MPI_STATUS_IGNORE);
  }
  MPI_Request_free(&requests[0]);
  MPI_Request_free(&requests[1]);
  note();

  /* The second communicator may get the first one's handle, with its ranks in another order. */
  for (int shift = 1; shift <= 2; shift++) {
    MPI_Comm turned;
    int own = (rank + shift) % RANKS;
    MPI_Comm_split(world, 0, own, &turned);
    MPI_Sendrecv(out, 250, MPI_INT, (own + 2) % RANKS, 3, in, 250, MPI_INT, (own + 1) % RANKS, 3, turned,
                 MPI_STATUS_IGNORE);
    MPI_Comm_free(&turned);
  }
  note();
}

static void collectives(void) {
  int counts[RANKS] = {1, 2, 3}, starts[RANKS] = {0, 10, 20}, own[RANKS] = {rank + 1, rank + 1, rank + 1};
  MPI_Request request;
  MPI_Bcast(in, 11, MPI_INT, 1, world);
  MPI_Allreduce(MPI_IN_PLACE, in, 5, MPI_INT, MPI_MAX, world);
  MPI_Iallreduce(out, in, 6, MPI_INT, MPI_SUM, world, &request);
  MPI_Wait(&request, MPI_STATUS_IGNORE);
  MPI_Reduce(out, in, 9, MPI_INT, MPI_SUM, 0, world);
  note();
  /* What the standard says is ignored need not be valid. */
  MPI_Allgatherv(MPI_IN_PLACE, 77, MPI_DATATYPE_NULL, in, counts, starts, MPI_INT, world);
  if (rank == 0) {
    MPI_Gather(MPI_IN_PLACE, 77, MPI_DATATYPE_NULL, in, 4, MPI_INT, 0, world);
    MPI_Scatterv(out, counts, starts, MPI_INT, MPI_IN_PLACE, 77, MPI_DATATYPE_NULL, 0, world);
  } else {
    MPI_Gather(out, 4, MPI_INT, NULL, 77, MPI_DATATYPE_NULL, 0, world);
    MPI_Scatterv(NULL, NULL, NULL, MPI_DATATYPE_NULL, in, rank + 1, MPI_INT, 0, world);
  }
  note();
  MPI_Alltoall(out, 8, MPI_INT, in, 8, MPI_INT, world);
  MPI_Alltoallv(out, counts, starts, MPI_INT, in, own, starts, MPI_INT, world);
  MPI_Reduce_scatter(out, in, counts, MPI_INT, MPI_SUM, world);
  MPI_Barrier(world);
  note();
}

static void neighbours_and_windows(void) {
  int size = RANKS, wraps = 0, *exposed;
  MPI_Comm line;
  MPI_Win window;
  MPI_Cart_create(world, 1, &size, &wraps, 0, &line);
  MPI_Neighbor_alltoall(out, 16, MPI_INT, in, 16, MPI_INT, line);
  MPI_Win_allocate(400, sizeof(int), MPI_INFO_NULL, world, &exposed, &window);
  MPI_Win_fence(0, window);
  MPI_Put(out, 100, MPI_INT, next, 0, 100, MPI_INT, window);
  MPI_Win_fence(0, window);
  in[0] = exposed[99];
  MPI_Win_free(&window);
  note();
}

static void files(void) {
  MPI_File file;
  MPI_File_open(world, "data", MPI_MODE_CREATE | MPI_MODE_RDWR, MPI_INFO_NULL, &file);
  MPI_File_write_at_all(file, 4000 * rank, out, 1000, MPI_INT, MPI_STATUS_IGNORE);
  MPI_File_read_at(file, 4000 * rank, in, 30, MPI_INT, MPI_STATUS_IGNORE);
  MPI_File_close(&file);
}

/* A call that fails must fail as it would have, and moves nothing. */
static void errors(void) {
  int kind;
  MPI_Comm_set_errhandler(world, MPI_ERRORS_RETURN);
  MPI_Error_class(MPI_Ssend(out, 1, MPI_DATATYPE_NULL, next, 0, world), &kind);
  sum += kind == MPI_ERR_TYPE;
}

int main(int argc, char **argv) {
  MPI_Init(&argc, &argv);
  world = MPI_COMM_WORLD;
  MPI_Comm_rank(world, &rank);
  next = (rank + 1) % RANKS;
  previous = (rank + 2) % RANKS;
  for (int i = 0; i < 4096; i++) out[i] = i + 7 * rank;
  point_to_point();
  collectives();
  neighbours_and_windows();
  files();
  errors();
  if (rank == 1) printf("sum %ld\n", sum);
  MPI_Finalize();
  return argc > 1 ? atoi(argv[1]) : 0;
}
