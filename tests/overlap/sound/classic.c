/* Fixed arrays, old-style counters, sends and receives under conditions, and an unused status. */
#include "../common.h"

#define ROWS 6
#ifndef COLUMNS
#define COLUMNS 200
#endif

int main(void) {
  start();
  static double x[ROWS + 2][COLUMNS], next[ROWS + 2][COLUMNS];
  int i, j, step;
  MPI_Status status;
  fill(&x[0][0], (ROWS + 2) * COLUMNS);
  for (step = 0; step < 3; step++) {
    if (rank < size - 1)
      MPI_Send(x[ROWS], COLUMNS, MPI_DOUBLE, rank + 1, 0, WORLD); // expect patch
    if (rank > 0)
      MPI_Recv(x[0], COLUMNS, MPI_DOUBLE, rank - 1, 0, WORLD, &status); // expect patch
    if (rank > 0) MPI_Send(x[1], COLUMNS, MPI_DOUBLE, rank - 1, 1, WORLD); // expect patch
    if (rank < size - 1) MPI_Recv(x[ROWS + 1], COLUMNS, MPI_DOUBLE, rank + 1, 1, WORLD, &status); // expect patch
    for (i = 1; i <= ROWS; i++)
      for (j = 1; j < COLUMNS - 1; j++)
        next[i][j] = (x[i][j + 1] + x[i][j - 1] + x[i + 1][j] + x[i - 1][j]) / 4;
    for (i = 1; i <= ROWS; i++)
      for (j = 1; j < COLUMNS - 1; j++) x[i][j] = next[i][j];
  }
  show(x, sizeof x);
  return MPI_Finalize();
}
