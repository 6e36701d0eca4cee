/* A flat grid behind an index macro, with the greatest change as its residual. */
#include "../common.h"

#define AT(i, j) ((i) * (m + 2) + (j))
#define SWAP(a, b) do { spare = a; a = b; b = spare; } while (0)

int main(void) {
  start();
  int n = 5 + rank, m = 300 + size;
  double *u = calloc((n + 2) * (m + 2), sizeof *u), *v = calloc((n + 2) * (m + 2), sizeof *v), *spare;
  fill(u, (n + 2) * (m + 2));
  for (int step = 0; step < 3; step++) {
    double change = 0;
    /* Trade rows with both neighbours. */
    MPI_Sendrecv(&u[AT(1, 1)], m, MPI_DOUBLE, up, 0, &u[AT(n + 1, 1)], m, MPI_DOUBLE, down, 0, WORLD, IGNORE); // expect patch
    MPI_Sendrecv(&u[AT(n, 1)], m, MPI_DOUBLE, down, 1, &u[AT(0, 1)], m, MPI_DOUBLE, up, 1, WORLD, IGNORE); // expect patch
    for (int i = 1; i < n + 1; i++) {
      for (int j = 1; j <= m; j++) {
        v[AT(i, j)] = 0.25 * (u[AT(i - 1, j)] + u[AT(i + 1, j)] + u[AT(i, j - 1)] + u[AT(i, j + 1)]);
        change = fmax(change, fabs(v[AT(i, j)] - u[AT(i, j)]));
      }
    }
    SWAP(u, v);
    double residual = change;
    show(&residual, sizeof residual);
  }
  show(u, (n + 2) * (m + 2) * sizeof *u);
  return MPI_Finalize();
}
