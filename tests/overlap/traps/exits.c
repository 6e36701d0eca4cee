/* A break, a goto and a return would each skip the wait. */
#include "../common.h"

int main(void) {
  start();
  double a[400], b[400], c[400];
  fill(a, 400), fill(b, 400), fill(c, 400);
  for (int step = 0; step < 3; step++) {
    MPI_Sendrecv(a, 400, MPI_DOUBLE, after, 0, b, 400, MPI_DOUBLE, before, 0, WORLD, IGNORE); // expect refused: early exit
    if (step == 1) break;
    for (int i = 0; i < 400; i++) c[i] = sqrt(fabs(c[i]));
  }
  MPI_Sendrecv(a, 400, MPI_DOUBLE, after, 0, b, 400, MPI_DOUBLE, before, 0, WORLD, IGNORE); // expect refused: early exit
  for (int i = 0; i < 400; i++)
    if (c[i] > 2) goto end;
  MPI_Sendrecv(a, 400, MPI_DOUBLE, after, 0, b, 400, MPI_DOUBLE, before, 0, WORLD, IGNORE); // expect refused: early exit
  for (int i = 0; i < 400; i++)
    if (c[i] > 2) return 1;
  end:
  show(a, sizeof a), show(b, sizeof b), show(c, sizeof c);
  return MPI_Finalize();
}
