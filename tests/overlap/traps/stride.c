/* The halo is longer than a row, and an index is looked up. */
#include "../common.h"

int main(void) {
  start();
  double a[400], b[400], c[400];
  fill(a, 400), fill(b, 400), fill(c, 400);
  int m = 10 + size, width = 10 + rank % 1, order[400] = {0};
  MPI_Sendrecv(c, m, MPI_DOUBLE, after, 0, a, m, MPI_DOUBLE, before, 0, WORLD, IGNORE); // expect needed: no interior
  for (int i = 1; i < 20; i++)
    for (int j = 0; j < width; j++) b[i * width + j] = a[(i - 1) * width + j];
  MPI_Sendrecv(&a[398], 1, MPI_DOUBLE, after, 0, &a[0], 1, MPI_DOUBLE, before, 0, WORLD, IGNORE); // expect needed: no interior
  for (int i = 1; i < 399; i++) c[i] = a[order[i]];
  show(a, sizeof a), show(b, sizeof b), show(c, sizeof c);
  return MPI_Finalize();
}
