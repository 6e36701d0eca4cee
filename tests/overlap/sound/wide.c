/* A halo of two cells, sent in odd and even order, in a static function with plain parameters. */
#include "../common.h"

typedef double real;

static void trade(real **a, real **b) {
  real *old = *a;
  *a = *b;
  *b = old;
}

static real mean(real a, real b) { return (a + b) / 2; }

static void smooth(real *u, real *v, int n) {
  if (rank % 2 == 0) {
    MPI_Send(u + n, 2, MPI_DOUBLE, down, 0, WORLD); // expect patch
    MPI_Recv(u, 2, MPI_DOUBLE, up, 0, WORLD, IGNORE); // expect patch
  } else {
    MPI_Recv(u, 2, MPI_DOUBLE, up, 0, WORLD, IGNORE); // expect patch
    MPI_Send(u + n, 2, MPI_DOUBLE, down, 0, WORLD); // expect patch
  }
  for (int i = 2; i < n + 2; i++) v[i] = mean(u[i - 2], u[i]) + u[i - 1];
}

int main(void) {
  start();
  double a[34], b[34], *u = a, *v = b;
  fill(a, 34);
  fill(b, 34);
  for (int n = 2; n < 30; n += n < 6 ? 1 : 20) {
    smooth(u, v, n);
    trade(&u, &v);
  }
  show(u, sizeof a);
  return MPI_Finalize();
}
