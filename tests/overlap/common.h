/* What the test programs share. In them, `expect` after a call gives its verdict and words of its reason. */
#ifndef COMMON_H
#define COMMON_H
#include <math.h>
#include <mpi.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define WORLD MPI_COMM_WORLD
#define IGNORE MPI_STATUS_IGNORE

/* `up` and `down` are on a line, `before` and `after` on a ring. */
static int rank, size, up, down, before, after;

static void start(void) {
  MPI_Init(NULL, NULL);
  MPI_Comm_rank(WORLD, &rank);
  MPI_Comm_size(WORLD, &size);
  up = rank > 0 ? rank - 1 : MPI_PROC_NULL;
  down = rank < size - 1 ? rank + 1 : MPI_PROC_NULL;
  before = (rank + size - 1) % size;
  after = (rank + 1) % size;
}

static void fill(double *values, int count) {
  for (int i = 0; i < count; i++) values[i] = sin(1 + i + 17.0 * rank + count);
}

/* Prints a digest of every rank's bits. */
static void show(const void *values, size_t bytes) {
  unsigned long own = 5381, all[64];
  for (size_t i = 0; i < bytes; i++) own = own * 1000003 ^ ((const unsigned char *)values)[i];
  MPI_Gather(&own, 1, MPI_UNSIGNED_LONG, all, 1, MPI_UNSIGNED_LONG, 0, WORLD);
  for (int i = 0; i < size && rank == 0; i++) printf("%d/%d %lx\n", i, size, all[i]);
}
#endif
