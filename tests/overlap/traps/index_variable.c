/* An index in a variable, which is not what it was last set to. */
#include "../common.h"

int main(void) {
  start();
  double u[402], v[402];
  int i, k = 0, shift;
  fill(u, 402), fill(v, 402);
  MPI_Sendrecv(&u[400], 1, MPI_DOUBLE, after, 0, u, 1, MPI_DOUBLE, before, 0, WORLD, IGNORE); // expect needed: no interior
  for (i = 1; i <= 400; i++) { k = i; if (i == 9) k = 0; v[i] += u[k]; }
  MPI_Sendrecv(&u[399], 1, MPI_DOUBLE, after, 0, u, 1, MPI_DOUBLE, before, 0, WORLD, IGNORE); // expect needed: no interior
  for (k = 0, i = 1; i <= 400; i++) { v[i] += u[k]; k = i; }
  MPI_Sendrecv(&u[398], 1, MPI_DOUBLE, after, 0, u, 1, MPI_DOUBLE, before, 0, WORLD, IGNORE); // expect needed: no interior
  for (i = 1; i <= 400; i++) { k = 0; if (i % 2) { k = i; } v[i] += u[k]; }
  MPI_Sendrecv(&u[397], 1, MPI_DOUBLE, after, 0, u, 1, MPI_DOUBLE, before, 0, WORLD, IGNORE); // expect needed: no interior
  for (i = 1; i <= 400; i++) { shift = i % 2; k = shift; shift = i; v[i] += u[k]; }
  MPI_Sendrecv(&u[396], 1, MPI_DOUBLE, after, 0, u, 1, MPI_DOUBLE, before, 0, WORLD, IGNORE); // expect refused: out of the loop
  for (i = 1; i <= 400; i++) { k = 400 - i; v[i] += u[k]; }
  v[0] = k;
  show(u, sizeof u), show(v, sizeof v);
  return MPI_Finalize();
}
