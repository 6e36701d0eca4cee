/* Ranks leave a loop at different times, and make up for it in another. */
#include "../common.h"

int main(void) {
  start();
  double a[400], b[400], c[400];
  fill(a, 400), fill(b, 400), fill(c, 400);
  int made = 0, own = 1, all;
  while (made < 4) {
    if (made > rank) break;
    MPI_Allreduce(&own, &all, 1, MPI_INT, MPI_SUM, WORLD); // expect refused: not every rank
    for (int i = 0; i < 400; i++) c[i] = sqrt(fabs(c[i]));
    made++;
  }
  for (; made < 4; made++) MPI_Allreduce(&own, &all, 1, MPI_INT, MPI_SUM, WORLD); // expect needed: 
  show(a, sizeof a), show(b, sizeof b), show(c, sizeof c);
  return MPI_Finalize();
}
