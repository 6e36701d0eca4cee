/* The status is read, and so is the return value. */
#include "../common.h"

int main(void) {
  start();
  double a[400], b[400], c[400];
  fill(a, 400), fill(b, 400), fill(c, 400);
  MPI_Status status;
  MPI_Send(a, 9, MPI_DOUBLE, after, rank, WORLD); // expect refused: status
  MPI_Recv(b, 400, MPI_DOUBLE, before, MPI_ANY_TAG, WORLD, &status); // expect refused: status
  for (int i = 0; i < 400; i++) c[i] = sqrt(fabs(c[i]));
  c[0] = status.MPI_TAG;
  int code = MPI_Sendrecv(a, 400, MPI_DOUBLE, after, 0, b, 400, MPI_DOUBLE, before, 0, WORLD, IGNORE); // expect refused: return value
  for (int i = 0; i < 400; i++) c[i] = sqrt(fabs(c[i]));
  c[1] = code;
  show(a, sizeof a), show(b, sizeof b), show(c, sizeof c);
  return MPI_Finalize();
}
