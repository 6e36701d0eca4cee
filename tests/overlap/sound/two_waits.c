/* Two single waits, before a loop with a private scalar and an integer count. */
#include "../common.h"

int main(void) {
  start();
  double a[400], b[400], c[400];
  fill(a, 400), fill(b, 400), fill(c, 400);
  MPI_Request in, out;
  double slope;
  int i, steep = 0;
  MPI_Irecv(&a[0], 1, MPI_DOUBLE, before, 0, WORLD, &in);
  MPI_Isend(&a[399], 1, MPI_DOUBLE, after, 0, WORLD, &out);
  MPI_Wait(&in, IGNORE); // expect patch
  MPI_Wait(&out, IGNORE); // expect patch
  for (i = 1; i < 400; ++i) {
    slope = a[i] - a[i - 1];
    if (slope < 0) continue;
    b[i] = slope;
    steep++;
  }
  c[0] = steep;
  show(a, sizeof a), show(b, sizeof b), show(c, sizeof c);
  return MPI_Finalize();
}
