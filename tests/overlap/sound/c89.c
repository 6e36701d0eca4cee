/* Declarations only at the top of blocks, as in C89. */
#include "../common.h"

#define CELLS 600

int main(void) {
  static double u[CELLS + 2], next[CELLS + 2], got[CELLS];
  int i, step = 0;
  MPI_Request pending[2];
  start();
  fill(u, CELLS + 2);
  while (step++ < 3) {
    MPI_Status status;
    u[1] += step;
    if (rank < size - 1) MPI_Send(&u[CELLS], 1, MPI_DOUBLE, down, 0, WORLD); // expect patch
    if (rank > 0) MPI_Recv(&u[0], 1, MPI_DOUBLE, up, 0, WORLD, &status); // expect patch
    for (i = 1; i <= CELLS; i++) next[i] = (u[i - 1] + u[i]) / 2;
    for (i = 1; i <= CELLS; i++) u[i] = next[i];
  }
  MPI_Irecv(got, CELLS, MPI_DOUBLE, before, 1, WORLD, &pending[0]);
  MPI_Isend(u, CELLS, MPI_DOUBLE, after, 1, WORLD, &pending[1]);
  MPI_Waitall(2, pending, MPI_STATUSES_IGNORE); // expect patch
  for (i = 1; i <= CELLS; i++) next[i] = sqrt(fabs(u[i]));
  show(got, sizeof got);
  show(next, sizeof next);
  return MPI_Finalize();
}
