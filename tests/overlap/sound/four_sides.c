/* Halos on all four sides, the columns as a vector type, in grids down to one cell. */
#include "../common.h"

static void solve(int n, int m) {
  double (*u)[m + 2] = calloc(n + 2, sizeof *u), (*v)[m + 2] = calloc(n + 2, sizeof *v);
  MPI_Datatype column;
  MPI_Type_vector(n, 1, m + 2, MPI_DOUBLE, &column);
  MPI_Type_commit(&column);
  fill(u[0], (n + 2) * (m + 2));
  MPI_Sendrecv(&u[1][1], m, MPI_DOUBLE, up, 0, &u[n + 1][1], m, MPI_DOUBLE, down, 0, WORLD, IGNORE); // expect patch
  MPI_Sendrecv(&u[n][1], m, MPI_DOUBLE, down, 1, &u[0][1], m, MPI_DOUBLE, up, 1, WORLD, IGNORE); // expect patch
  MPI_Sendrecv(&u[1][1], 1, column, before, 2, &u[1][m + 1], 1, column, after, 2, WORLD, IGNORE); // expect patch
  MPI_Sendrecv(&u[1][m], 1, column, after, 3, &u[1][0], 1, column, before, 3, WORLD, IGNORE); // expect patch
  for (int i = 1; i <= n; i++)
    for (int j = 1; j <= m; j++) v[i][j] = u[i - 1][j] + 2 * u[i + 1][j] + 3 * u[i][j - 1] + 5 * u[i][j + 1];
  show(v, (n + 2) * sizeof *v);
  MPI_Type_free(&column);
}

int main(void) {
  start();
  for (int n = 1; n < 6; n++)
    for (int m = 1; m < 6; m++) solve(n, m);
  return MPI_Finalize();
}
