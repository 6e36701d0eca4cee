/* A broadcast and an integer sum that all ranks reach. */
#include "../common.h"

static void scale(double *values, int count) {
  for (int i = 0; i < count; i++) values[i] *= 1.5;
}

int main(void) {
  start();
  double a[400], b[400], c[400];
  fill(a, 400), fill(b, 400), fill(c, 400);
  for (int step = 0; step < 2 * size; step++) {
    long own = rank + step, all;
    MPI_Bcast(a, 400, MPI_DOUBLE, step % size, WORLD); // expect patch
    scale(c, 400);
    b[step] += a[7];
    MPI_Allreduce(&own, &all, 1, MPI_LONG, MPI_SUM, WORLD); // expect patch
    scale(a, 400);
    b[0] += all;
  }
  show(a, sizeof a), show(b, sizeof b), show(c, sizeof c);
  return MPI_Finalize();
}
