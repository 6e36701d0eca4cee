/* What looks like a swap leaves both pointers on one array. */
#include "../common.h"

int main(void) {
  start();
  double a[400], b[400], c[400];
  fill(a, 400), fill(b, 400), fill(c, 400);
  double *u = b, *v = c, *old;
  for (int step = 0; step < 3; step++) {
    MPI_Sendrecv(a, 400, MPI_DOUBLE, after, 0, u, 400, MPI_DOUBLE, before, 0, WORLD, IGNORE); // expect refused: may be the same memory
    for (int i = 0; i < 400; i++) v[i] += 1;
    old = u, u = v, v = old;
    u = b;
  }
  show(a, sizeof a), show(b, sizeof b), show(c, sizeof c);
  return MPI_Finalize();
}
