/* Static global pointers from an allocator of the program's own, in three dimensions. */
#include "../common.h"

static double *u, *v;
static int nx, ny, nz;

static double *zeros(int count) { return calloc(count, sizeof(double)); }

static void advance(void) {
  MPI_Sendrecv(u + ny * nz, ny * nz, MPI_DOUBLE, up, 0, u + (nx + 1) * ny * nz, ny * nz, MPI_DOUBLE, down, 0, WORLD, IGNORE); // expect patch
  for (int i = 1; i <= nx; i++)
    for (int j = 1; j < ny - 1; j++)
      for (int k = 1; k < nz - 1; k++)
        v[(i * ny + j) * nz + k] = u[((i + 1) * ny + j) * nz + k] - u[(i * ny + j - 1) * nz + k + 1];
  double *old = u;
  u = v;
  v = old;
}

int main(void) {
  start();
  nx = 3 + rank, ny = 5, nz = 6;
  u = zeros((nx + 2) * ny * nz);
  v = zeros((nx + 2) * ny * nz);
  fill(u, (nx + 2) * ny * nz);
  advance();
  advance();
  show(u, (nx + 2) * ny * nz * sizeof *u);
  return MPI_Finalize();
}
