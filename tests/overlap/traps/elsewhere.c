/* The loop is in the caller, or is shared between threads. */
#include "../common.h"

static double u[402], v[402];

static int halo(void) {
  int code = MPI_Sendrecv(&u[400], 1, MPI_DOUBLE, after, 0, u, 1, MPI_DOUBLE, before, 0, WORLD, IGNORE); // expect refused: `halo` returns
  return code;
}

int main(void) {
  start();
  fill(u, 402);
  for (int step = 0; step < 2; step++) {
    halo();
    for (int i = 1; i <= 400; i++) v[i] = u[i - 1];
    MPI_Sendrecv(&v[400], 1, MPI_DOUBLE, after, 0, v, 1, MPI_DOUBLE, before, 0, WORLD, IGNORE); // expect refused: OpenMP
#pragma omp parallel for
    for (int i = 1; i <= 400; i++) u[i] = v[i - 1];
  }
  show(u, sizeof u);
  return MPI_Finalize();
}
