/* The root's broadcast matches another call on the other ranks. */
#include "../common.h"

int main(void) {
  start();
  double a[400], b[400], c[400];
  fill(a, 400), fill(b, 400), fill(c, 400);
  if (rank == 0) MPI_Bcast(b, 400, MPI_DOUBLE, 0, WORLD); // expect needed: `b` is read
  a[0] = b[0];
  MPI_Bcast(b, 400, MPI_DOUBLE, 0, WORLD); // expect refused: not every rank
  for (int i = 0; i < 400; i++) c[i] = sqrt(fabs(c[i]));
  a[1] = b[1];
  if (rank != 0) MPI_Bcast(b, 400, MPI_DOUBLE, 0, WORLD); // expect refused: `show`
  show(a, sizeof a), show(b, sizeof b), show(c, sizeof c);
  return MPI_Finalize();
}
