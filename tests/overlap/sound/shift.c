/* Work that has nothing to do with the message, and names that the patch would have liked. */
#include "../common.h"

int main(void) {
  start();
  double a[400], b[400], c[400];
  fill(a, 400), fill(b, 400), fill(c, 400);
  int requests = 2, done = 3;
  if (size > 1) MPI_Sendrecv(a, 400, MPI_DOUBLE, after, 0, b, 400, MPI_DOUBLE, before, 0, WORLD, IGNORE); // expect patch
  for (int i = 0; i < 400; i++) c[i] = sqrt(fabs(c[i])); /* on its own */
  for (int i = 0; i < 400; i++) a[i] = b[i] * requests + done;
  show(a, sizeof a), show(b, sizeof b), show(c, sizeof c);
  return MPI_Finalize();
}
