/* Floating-point sums, across ranks and across a loop that would be split. */
#include "../common.h"

int main(void) {
  start();
  double a[400], b[400], c[400];
  fill(a, 400), fill(b, 400), fill(c, 400);
  double sum = 0, all;
  MPI_Sendrecv(&a[398], 1, MPI_DOUBLE, after, 0, &a[0], 1, MPI_DOUBLE, before, 0, WORLD, IGNORE); // expect on-request: `sum`
  for (int i = 1; i < 399; i++) sum += a[i - 1] * a[i];
  MPI_Allreduce(&sum, &all, 1, MPI_DOUBLE, MPI_SUM, WORLD); // expect on-request: floating-point
  for (int i = 0; i < 400; i++) c[i] = sqrt(fabs(c[i]));
  b[0] = all;
  show(a, sizeof a), show(b, sizeof b), show(c, sizeof c);
  return MPI_Finalize();
}
