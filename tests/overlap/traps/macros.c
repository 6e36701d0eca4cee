/* A macro renames the buffer, and another does so only in some builds. */
#include "../common.h"

#define OTHER b
#ifdef SAFE
#define CHOSEN c
#else
#define CHOSEN b
#endif

int main(void) {
  start();
  double a[400], b[400], c[400];
  fill(a, 400), fill(b, 400), fill(c, 400);
  MPI_Sendrecv(a, 400, MPI_DOUBLE, after, 0, b, 400, MPI_DOUBLE, before, 0, WORLD, IGNORE); // expect needed: `b` is read
  for (int i = 0; i < 400; i++) c[i] = OTHER[i];
  MPI_Sendrecv(a, 400, MPI_DOUBLE, after, 0, b, 400, MPI_DOUBLE, before, 0, WORLD, IGNORE); // expect refused: the macro `CHOSEN`
  for (int i = 0; i < 400; i++) a[0] += CHOSEN[i];
  show(a, sizeof a), show(b, sizeof b), show(c, sizeof c);
  return MPI_Finalize();
}
