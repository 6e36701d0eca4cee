/* A table of rows that are allocated one by one. */
#include "../common.h"

static double **table(int rows, int columns) {
  double **all = malloc(rows * sizeof *all);
  for (int i = 0; i < rows; i++) all[i] = calloc(columns, sizeof(double));
  return all;
}

int main(void) {
  start();
  int n = 4 + rank, m = 20;
  double **u = table(n + 2, m), **v = table(n + 2, m);
  for (int i = 0; i < n + 2; i++) fill(u[i], m - i);
  for (int step = 0; step < 3; step++) {
    MPI_Sendrecv(u[1], m, MPI_DOUBLE, up, 0, u[n + 1], m, MPI_DOUBLE, down, 0, WORLD, IGNORE); // expect patch
    MPI_Sendrecv(u[n], m, MPI_DOUBLE, down, 0, u[0], m, MPI_DOUBLE, up, 0, WORLD, IGNORE); // expect patch
    for (int i = 1; i <= n; i++)
      for (int j = 1; j < m - 1; j++) v[i][j] = u[i - 1][j] - u[i + 1][j] + u[i][j - 1];
    double **old = u;
    u = v, v = old;
  }
  for (int i = 1; i < 5; i++) show(u[i], m * sizeof(double));
  return MPI_Finalize();
}
