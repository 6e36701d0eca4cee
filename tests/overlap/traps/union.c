/* A union, and a structure that points to the buffer. */
#include "../common.h"

int main(void) {
  start();
  double a[400], b[400], c[400];
  fill(a, 400), fill(b, 400), fill(c, 400);
  union { double x[400], y[400]; } both;
  struct { double *values; } view = {b};
  MPI_Sendrecv(a, 400, MPI_DOUBLE, after, 0, both.x, 400, MPI_DOUBLE, before, 0, WORLD, IGNORE); // expect refused: pointer that is not followed
  for (int i = 0; i < 400; i++) c[i] = both.y[i];
  MPI_Sendrecv(a, 400, MPI_DOUBLE, after, 0, b, 400, MPI_DOUBLE, before, 0, WORLD, IGNORE); // expect refused: may be the same memory
  for (int i = 0; i < 400; i++) c[i] += view.values[i];
  show(a, sizeof a), show(b, sizeof b), show(c, sizeof c);
  return MPI_Finalize();
}
