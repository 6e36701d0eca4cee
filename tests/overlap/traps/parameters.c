/* The caller passes one array twice. */
#include "../common.h"

void step(double *a, double *b, double *c) {
  MPI_Sendrecv(a, 400, MPI_DOUBLE, after, 0, b, 400, MPI_DOUBLE, before, 0, WORLD, IGNORE); // expect refused: may be the same memory
  for (int i = 0; i < 400; i++) c[i] = sqrt(fabs(c[i]));
}

int main(void) {
  start();
  double a[400], b[400], c[400];
  fill(a, 400), fill(b, 400), fill(c, 400);
  step(a, b, b);
  show(a, sizeof a), show(b, sizeof b), show(c, sizeof c);
  return MPI_Finalize();
}
