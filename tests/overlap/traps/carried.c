/* Gauss-Seidel, a running value, a recurrence, and a counter that is read afterwards. */
#include "../common.h"

int main(void) {
  start();
  double a[400], b[400], c[400];
  fill(a, 400), fill(b, 400), fill(c, 400);
  double last = 0;
  int k;
  MPI_Sendrecv(&a[398], 1, MPI_DOUBLE, after, 0, &a[0], 1, MPI_DOUBLE, before, 0, WORLD, IGNORE); // expect refused: their order must stay
  for (int i = 1; i < 399; i++) a[i] = (a[i - 1] + a[i + 1]) / 2;
  MPI_Sendrecv(&a[398], 1, MPI_DOUBLE, after, 0, &a[0], 1, MPI_DOUBLE, before, 0, WORLD, IGNORE); // expect refused: `last` carries
  for (int i = 1; i < 399; i++) b[i] = last, last = a[i - 1];
  MPI_Sendrecv(&a[398], 1, MPI_DOUBLE, after, 0, &a[0], 1, MPI_DOUBLE, before, 0, WORLD, IGNORE); // expect refused: their order must stay
  for (int i = 1; i < 399; i++) c[i] = c[i - 1] + a[i - 1];
  MPI_Sendrecv(&a[398], 1, MPI_DOUBLE, after, 0, &a[0], 1, MPI_DOUBLE, before, 0, WORLD, IGNORE); // expect refused: `k` may be used after
  for (k = 1; k < 399; k++) b[k] = a[k - 1];
  c[0] = k;
  show(a, sizeof a), show(b, sizeof b), show(c, sizeof c);
  return MPI_Finalize();
}
