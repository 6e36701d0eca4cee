/* A function reads the buffer through a global, and another is not in sight. */
#include "../common.h"

void cblas_dscal(int, double, double *, int);
static double *kept;

static double peek(int i) { return kept[i]; }

int main(void) {
  start();
  double a[400], b[400], c[400];
  fill(a, 400), fill(b, 400), fill(c, 400);
  kept = b;
  MPI_Sendrecv(a, 400, MPI_DOUBLE, after, 0, b, 400, MPI_DOUBLE, before, 0, WORLD, IGNORE); // expect refused: may be the same memory
  for (int i = 0; i < 400; i++) c[i] = peek(i);
  MPI_Sendrecv(a, 400, MPI_DOUBLE, after, 0, b, 400, MPI_DOUBLE, before, 0, WORLD, IGNORE); // expect refused: what `cblas_dscal` does
  cblas_dscal(400, 2, c, 1);
  show(a, sizeof a), show(b, sizeof b), show(c, sizeof c);
  return MPI_Finalize();
}
