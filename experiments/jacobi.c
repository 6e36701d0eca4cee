/* Jacobi sweeps on a periodic grid that is cut into rows. Its arguments are a rank's rows, the columns,
   the steps, and `blocking`, `by-hand` or `alone`. It prints the seconds and a digest of the grid. */
#include <mpi.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define AT(i, j) ((i) * m + (j))
#define WORLD MPI_COMM_WORLD

/* The one that mpick patches. */
static void blocking(double *restrict u, double *restrict v, int n, int m, int up, int down) {
  MPI_Sendrecv(&u[AT(1, 0)], m, MPI_DOUBLE, up, 0, &u[AT(n + 1, 0)], m, MPI_DOUBLE, down, 0, WORLD, MPI_STATUS_IGNORE);
  MPI_Sendrecv(&u[AT(n, 0)], m, MPI_DOUBLE, down, 1, &u[AT(0, 0)], m, MPI_DOUBLE, up, 1, WORLD, MPI_STATUS_IGNORE);
  for (int i = 1; i <= n; i++)
    for (int j = 1; j < m - 1; j++) v[AT(i, j)] = 0.25 * (u[AT(i - 1, j)] + u[AT(i + 1, j)] + u[AT(i, j - 1)] + u[AT(i, j + 1)]);
}

static void row(const double *restrict u, double *restrict v, int i, int m) {
  for (int j = 1; j < m - 1; j++) v[AT(i, j)] = 0.25 * (u[AT(i - 1, j)] + u[AT(i + 1, j)] + u[AT(i, j - 1)] + u[AT(i, j + 1)]);
}

static void by_hand(double *restrict u, double *restrict v, int n, int m, int up, int down) {
  MPI_Request requests[4];
  int done = 0;
  MPI_Irecv(&u[AT(n + 1, 0)], m, MPI_DOUBLE, down, 0, WORLD, &requests[0]);
  MPI_Irecv(&u[AT(0, 0)], m, MPI_DOUBLE, up, 1, WORLD, &requests[1]);
  MPI_Isend(&u[AT(1, 0)], m, MPI_DOUBLE, up, 0, WORLD, &requests[2]);
  MPI_Isend(&u[AT(n, 0)], m, MPI_DOUBLE, down, 1, WORLD, &requests[3]);
  for (int i = 2; i < n; i++) {
    row(u, v, i, m);
    if (!done && i % 4 == 0) MPI_Testall(4, requests, &done, MPI_STATUSES_IGNORE);
  }
  MPI_Waitall(4, requests, MPI_STATUSES_IGNORE);
  row(u, v, 1, m);
  row(u, v, n, m);
}

int main(int argc, char **argv) {
  int rank, size, n = atoi(argv[1]), m = atoi(argv[2]), steps = atoi(argv[3]);
  MPI_Init(&argc, &argv);
  MPI_Comm_rank(WORLD, &rank);
  MPI_Comm_size(WORLD, &size);
  int is_alone = !strcmp(argv[4], "alone");
  int up = is_alone ? MPI_PROC_NULL : (rank + size - 1) % size, down = is_alone ? MPI_PROC_NULL : (rank + 1) % size;
  double *u = malloc((n + 2) * m * sizeof *u), *v = malloc((n + 2) * m * sizeof *v), began = 0;
  for (int k = 0; k < (n + 2) * m; k++) u[k] = v[k] = (k + rank) % 17;
  /* The first steps open the connection. */
  for (int step = -3; step < steps; step++) {
    if (step == 0) began = MPI_Wtime();
    (strcmp(argv[4], "by-hand") ? blocking : by_hand)(u, v, n, m, up, down);
    double *old = u;
    u = v;
    v = old;
  }
  double seconds = MPI_Wtime() - began;
  unsigned long digest = 0, bits;
  for (int k = m; k < (n + 1) * m; k++) digest = digest * 1000003 ^ *(unsigned long *)memcpy(&bits, &u[k], sizeof bits);
  if (rank == 0) printf("%f %lx\n", seconds, digest);
  return MPI_Finalize();
}
