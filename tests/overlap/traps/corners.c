/* The second message forwards what the first brought. */
#include "../common.h"

int main(void) {
  start();
  double a[400], b[400], c[400];
  fill(a, 400), fill(b, 400), fill(c, 400);
  MPI_Sendrecv(&a[398], 1, MPI_DOUBLE, after, 0, &a[0], 1, MPI_DOUBLE, before, 0, WORLD, IGNORE); // expect needed: `a` is read
  MPI_Sendrecv(&a[0], 1, MPI_DOUBLE, after, 0, &a[399], 1, MPI_DOUBLE, before, 0, WORLD, IGNORE); // expect patch
  for (int i = 1; i < 399; i++) b[i] = a[i - 1] + a[i + 1];
  show(a, sizeof a), show(b, sizeof b), show(c, sizeof c);
  return MPI_Finalize();
}
