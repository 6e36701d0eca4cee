/* Linked into a program, this makes MPI as unhelpful as the standard allows. A receive buffer holds
   rubbish until its wait, a test never completes anything, and a buffer that is written too early
   ends the run. Reading too early then shows in the output. */
#include <mpi.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

typedef struct {
  MPI_Request *request;
  void *buffer;
  int count, bytes;
  MPI_Datatype type;
  /* What the buffer must still hold at the wait, and what it is then given. */
  char *expected, *arriving;
} Held;

static Held held[1024];
static int holding;

static char *packed(const Held *own) {
  int at = 0;
  char *bytes = malloc(own->bytes + 1);
  PMPI_Pack(own->buffer, own->count, own->type, bytes, own->bytes, &at, MPI_COMM_WORLD);
  return bytes;
}

static void unpack(const Held *own, const char *bytes) {
  int at = 0;
  if (own->bytes) PMPI_Unpack(bytes, own->bytes, &at, own->buffer, own->count, own->type, MPI_COMM_WORLD);
}

static Held *hold(const void *buffer, int count, MPI_Datatype type, MPI_Request *request) {
  Held *own = &held[holding++];
  PMPI_Type_size(type, &own->bytes);
  *own = (Held){request, (void *)buffer, count, own->bytes * count, type, NULL, NULL};
  own->expected = packed(own);
  return own;
}

static char *spoil(Held *own) {
  own->arriving = packed(own);
  memset(own->expected, 0x5a, own->bytes);
  unpack(own, own->expected);
  return own->arriving;
}

static void release(const MPI_Request *request) {
  for (int i = holding - 1; i >= 0; i--) {
    if (held[i].request != request) continue;
    char *now = packed(&held[i]);
    if (memcmp(now, held[i].expected, held[i].bytes)) {
      fprintf(stderr, "a buffer was written before its wait\n");
      PMPI_Abort(MPI_COMM_WORLD, 9);
    }
    if (held[i].arriving) unpack(&held[i], held[i].arriving);
    free(now), free(held[i].expected), free(held[i].arriving);
    held[i] = held[--holding];
  }
}

int MPI_Isend(const void *buffer, int count, MPI_Datatype type, int to, int tag, MPI_Comm comm, MPI_Request *request) {
  if (to != MPI_PROC_NULL) hold(buffer, count, type, request);
  return PMPI_Isend(buffer, count, type, to, tag, comm, request);
}

int MPI_Irecv(void *buffer, int count, MPI_Datatype type, int from, int tag, MPI_Comm comm, MPI_Request *request) {
  if (from == MPI_PROC_NULL) return PMPI_Irecv(buffer, count, type, from, tag, comm, request);
  Held *own = hold(buffer, count, type, request);
  return PMPI_Irecv(spoil(own), own->bytes, MPI_PACKED, from, tag, comm, request);
}

int MPI_Ibcast(void *buffer, int count, MPI_Datatype type, int root, MPI_Comm comm, MPI_Request *request) {
  int rank;
  PMPI_Comm_rank(comm, &rank);
  Held *own = hold(buffer, count, type, request);
  return PMPI_Ibcast(rank == root ? buffer : spoil(own), count, type, root, comm, request);
}

int MPI_Iallreduce(const void *given, void *result, int count, MPI_Datatype type, MPI_Op op, MPI_Comm comm, MPI_Request *request) {
  if (given != MPI_IN_PLACE) hold(given, count, type, request);
  return PMPI_Iallreduce(given, spoil(hold(result, count, type, request)), count, type, op, comm, request);
}

int MPI_Test(MPI_Request *request, int *flag, MPI_Status *status) { return *flag = 0; }

int MPI_Testall(int count, MPI_Request *requests, int *flag, MPI_Status *statuses) { return *flag = 0; }

int MPI_Wait(MPI_Request *request, MPI_Status *status) {
  int code = PMPI_Wait(request, status);
  release(request);
  return code;
}

int MPI_Waitall(int count, MPI_Request *requests, MPI_Status *statuses) {
  int code = PMPI_Waitall(count, requests, statuses);
  for (int i = 0; i < count; i++) release(&requests[i]);
  return code;
}

int MPI_Finalize(void) {
  if (holding) {
    fprintf(stderr, "a transfer was never waited for\n");
    PMPI_Abort(MPI_COMM_WORLD, 9);
  }
  return PMPI_Finalize();
}
