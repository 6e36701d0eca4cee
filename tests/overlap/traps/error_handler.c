/* Errors are returned, and one that a wait would find is counted. */
#include "../common.h"

int main(void) {
  start();
  MPI_Comm_set_errhandler(WORLD, MPI_ERRORS_RETURN);
  double a[400], b[400], c[400];
  fill(a, 400), fill(b, 400), fill(c, 400);
  int code = MPI_Sendrecv(a, 400, MPI_DOUBLE, after, 0, b, 300, MPI_DOUBLE, before, 0, WORLD, IGNORE); // expect refused: errors may not be fatal
  for (int i = 0; i < 400; i++) c[i] = sqrt(fabs(c[i]));
  fill(b, 400);
  c[0] = code != MPI_SUCCESS;
  int unread;
  unread = MPI_Sendrecv(a, 400, MPI_DOUBLE, after, 0, b, 400, MPI_DOUBLE, before, 0, WORLD, IGNORE); // expect patch
  for (int i = 0; i < 400; i++) c[i] = sqrt(fabs(c[i]));
  show(a, sizeof a), show(b, sizeof b), show(c, sizeof c);
  return MPI_Finalize();
}
