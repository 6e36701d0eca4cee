/* A step in a function that any file may call, with restrict parameters and an early wait. */
#include "../common.h"

void relax(double *restrict u, double *restrict v, int n, int m) {
  MPI_Request requests[4];
  MPI_Irecv(u, m, MPI_DOUBLE, up, 0, WORLD, &requests[0]);
  MPI_Irecv(u + (n + 1) * m, m, MPI_DOUBLE, down, 0, WORLD, &requests[1]);
  MPI_Isend(u + m, m, MPI_DOUBLE, up, 0, WORLD, &requests[2]);
  MPI_Isend(u + n * m, m, MPI_DOUBLE, down, 0, WORLD, &requests[3]);
  MPI_Waitall(4, requests, MPI_STATUSES_IGNORE); // expect patch
  for (int i = 1; i <= n; i++)
    for (int j = 1; j < m - 1; j++) {
      int k = i * m + j;
      v[k] = 0.25 * (u[k - m] + u[k + m] + u[k - 1] + u[k + 1]);
    }
}

int main(void) {
  start();
  int n = 1 + 3 * rank, m = 150;
  double *a = calloc((n + 2) * m, sizeof *a), *b = calloc((n + 2) * m, sizeof *b);
  fill(a, (n + 2) * m);
  relax(a, b, n, m);
  relax(b, a, n, m);
  show(a, (n + 2) * m * sizeof *a);
  return MPI_Finalize();
}
