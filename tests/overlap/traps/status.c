/* Statuses that are read, and that no wait could fill as the call does. */
#include "../common.h"

int main(void) {
  start();
  double a[400], b[400], c[400];
  fill(a, 400), fill(b, 400), fill(c, 400);
  MPI_Status status, many[2];
  MPI_Sendrecv(a, 400, MPI_DOUBLE, down, 7, b, 400, MPI_DOUBLE, up, MPI_ANY_TAG, WORLD, &status); // expect refused: MPI_PROC_NULL
  for (int i = 0; i < 400; i++) c[i] = sqrt(fabs(c[i]));
  c[0] = status.MPI_TAG + b[0];
  if (rank < 2)
    MPI_Sendrecv(a, 400, MPI_DOUBLE, 1 - rank, 8, b, 400, MPI_DOUBLE, (rank + 1) % 2, MPI_ANY_TAG, WORLD, &status); // expect refused: would empty it
  for (int i = 0; i < 400; i++) c[i] = sqrt(fabs(c[i]));
  c[1] = status.MPI_TAG + b[0];
  MPI_Sendrecv(a, 400, MPI_DOUBLE, after, 9, b, 400, MPI_DOUBLE, (before + size) % size, MPI_ANY_TAG, WORLD, &status); // expect needed: `status` is read
  for (int i = 0; i < 400; i++) c[i] += status.MPI_TAG;
  int next = 0;
  MPI_Sendrecv(a, 400, MPI_DOUBLE, after, 9, b, 400, MPI_DOUBLE, before, 9, WORLD, &many[next++]); // expect refused: not a plain variable
  for (int i = 0; i < 400; i++) c[i] = sqrt(fabs(c[i]));
  c[2] = next + b[0];
  show(a, sizeof a), show(b, sizeof b), show(c, sizeof c);
  return MPI_Finalize();
}
