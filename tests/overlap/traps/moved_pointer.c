/* A pointer is swapped between the start and the wait, and a wait completes an earlier step's transfer. */
#include "../common.h"

int main(void) {
  start();
  double a[400], b[400], c[400];
  fill(a, 400), fill(b, 400), fill(c, 400);
  double *u = b, *v = c, *old;
  MPI_Request one, pair[2] = {MPI_REQUEST_NULL, MPI_REQUEST_NULL};
  MPI_Irecv(u, 400, MPI_DOUBLE, MPI_PROC_NULL, 0, WORLD, &one);
  old = u, u = v, v = old;
  MPI_Wait(&one, IGNORE); // expect refused: which transfers
  for (int i = 0; i < 400; i++) a[i] = v[i];
  for (int step = 0; step < 4; step++) {
    MPI_Irecv(u, 400, MPI_DOUBLE, MPI_PROC_NULL, 0, WORLD, &pair[step % 2]);
    MPI_Wait(&pair[(step + 1) % 2], IGNORE); // expect refused: which transfers
    for (int i = 0; i < 400; i++) a[i] += v[i];
    old = u, u = v, v = old;
  }
  show(a, sizeof a), show(b, sizeof b), show(c, sizeof c);
  return MPI_Finalize();
}
