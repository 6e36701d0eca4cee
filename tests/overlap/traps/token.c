/* A receive is the signal for the send after it. */
#include "../common.h"

int main(void) {
  start();
  double a[400], b[400], c[400];
  fill(a, 400), fill(b, 400), fill(c, 400);
  int token = 0, go = 1;
  MPI_Recv(&token, 1, MPI_INT, up, 0, WORLD, IGNORE); // expect refused: order of messages
  MPI_Send(&go, 1, MPI_INT, down, 0, WORLD); // expect patch
  for (int i = 0; i < 400; i++) c[i] = sqrt(fabs(c[i]));
  show(a, sizeof a), show(b, sizeof b), show(c, sizeof c);
  return MPI_Finalize();
}
