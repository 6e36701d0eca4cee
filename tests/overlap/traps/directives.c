/* A preprocessor branch, a pragma, a volatile and a switch. */
#include "../common.h"

int main(void) {
  start();
  double a[400], b[400], c[400];
  fill(a, 400), fill(b, 400), fill(c, 400);
  volatile int ready = 1;
  MPI_Sendrecv(a, 400, MPI_DOUBLE, after, 0, b, 400, MPI_DOUBLE, before, 0, WORLD, IGNORE); // expect refused: preprocessor branch
#ifndef QUIET
  a[0] = b[0];
#endif
  for (int i = 0; i < 400; i++) c[i] = sqrt(fabs(c[i]));
  MPI_Sendrecv(a, 400, MPI_DOUBLE, after, 0, b, 400, MPI_DOUBLE, before, 0, WORLD, IGNORE); // expect refused: OpenMP
#pragma omp parallel for
  for (int i = 0; i < 400; i++) c[i] = sqrt(fabs(c[i]));
  MPI_Sendrecv(a, 400, MPI_DOUBLE, after, 0, b, 400, MPI_DOUBLE, before, 0, WORLD, IGNORE); // expect refused: volatile
  while (!ready) c[0]++;
  switch (size) {
  default:
    MPI_Sendrecv(a, 400, MPI_DOUBLE, after, 0, b, 400, MPI_DOUBLE, before, 0, WORLD, IGNORE); // expect needed: nothing follows
  case 0:
    for (int i = 0; i < 400; i++) c[i] = sqrt(fabs(c[i]));
  }
  show(a, sizeof a), show(b, sizeof b), show(c, sizeof c);
  return MPI_Finalize();
}
