/* A bar, with two allocations that are swapped. Ranks have 0, 1, 2 or many cells. */
#include "../common.h"

int main(void) {
  start();
  for (int cells = 0; cells < 40; cells += cells < 4 ? 1 : 30) {
    int n = cells + (rank + 1) % 2;
    double *u = malloc((n + 2) * sizeof *u), *v = malloc((n + 2) * sizeof *v);
    fill(u, n + 2);
    fill(v, n + 2);
    for (int step = 0; step < 3; step++) {
      MPI_Sendrecv(&u[1], 1, MPI_DOUBLE, up, 0, &u[0], 1, MPI_DOUBLE, up, 0, WORLD, IGNORE); // expect patch
      MPI_Sendrecv(&u[n], 1, MPI_DOUBLE, down, 0, &u[n + 1], 1, MPI_DOUBLE, down, 0, WORLD, IGNORE); // expect patch
      for (int i = 1; i <= n; i++) v[i] = (u[i - 1] + u[i] + u[i + 1]) / 3;
      double *old = u;
      u = v;
      v = old;
    }
    show(u, (n + 2) * sizeof *u);
  }
  return MPI_Finalize();
}
