/* The buffer would be gone before the wait, and an inner name hides an outer one. */
#include "../common.h"

int main(void) {
  start();
  double a[400], b[400], c[400];
  fill(a, 400), fill(b, 400), fill(c, 400);
  if (rank == 0) {
    double note[2] = {1, 2};
    MPI_Send(note, 2, MPI_DOUBLE, down, 5, WORLD); // expect refused: would be gone
  }
  for (int i = 0; i < 400; i++) c[i] = sqrt(fabs(c[i]));
  MPI_Sendrecv(a, 400, MPI_DOUBLE, after, 0, b, 400, MPI_DOUBLE, before, 0, WORLD, IGNORE); // expect refused: may be the same memory
  {
    double *restrict c = b;
    for (int i = 0; i < 400; i++) c[i] = sqrt(fabs(c[i]));
  }
  if (rank == 1) MPI_Recv(a, 2, MPI_DOUBLE, 0, 5, WORLD, IGNORE); // expect refused: `show`
  show(a, sizeof a), show(b, sizeof b), show(c, sizeof c);
  return MPI_Finalize();
}
