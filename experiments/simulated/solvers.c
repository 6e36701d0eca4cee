/* Small solvers with different patterns of communication, for a power of two of ranks. */
#include <math.h>
#include <mpi.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define WORLD MPI_COMM_WORLD
static int rank, ranks;

static double *zeros(int count) { return calloc(count, sizeof(double)); }
static int neighbour(int step) { return rank + step >= 0 && rank + step < ranks ? rank + step : MPI_PROC_NULL; }

static double total(double own) {
  double sum;
  MPI_Allreduce(&own, &sum, 1, MPI_DOUBLE, MPI_SUM, WORLD);
  return sum;
}

/* Fills the layers before and after a rank's own `count` values. */
static void exchange(double *own, int count, int layer) {
  MPI_Request requests[4];
  MPI_Irecv(own - layer, layer, MPI_DOUBLE, neighbour(-1), 0, WORLD, requests);
  MPI_Irecv(own + count, layer, MPI_DOUBLE, neighbour(1), 0, WORLD, requests + 1);
  MPI_Isend(own, layer, MPI_DOUBLE, neighbour(-1), 0, WORLD, requests + 2);
  MPI_Isend(own + count - layer, layer, MPI_DOUBLE, neighbour(1), 0, WORLD, requests + 3);
  MPI_Waitall(4, requests, MPI_STATUSES_IGNORE);
}

/* Conjugate gradients on a five-point Laplacian: small halos, and two reductions a step. */
static double poisson(void) {
  int width = 1024, count = width * width / ranks;
  double *x = zeros(count), *r = zeros(count), *q = zeros(count), *p = zeros(count + 2 * width) + width;
  for (int i = 0; i < count; i++) r[i] = p[i] = 1;
  double norm = total(count);
  for (int step = 0; step < 15; step++) {
    double curvature = 0, next = 0;
    exchange(p, count, width);
    for (int i = 0; i < count; i++) {
      q[i] = 4 * p[i] - p[i - 1] - p[i + 1] - p[i - width] - p[i + width];
      curvature += p[i] * q[i];
    }
    double length = norm / total(curvature);
    for (int i = 0; i < count; i++) x[i] += length * p[i], r[i] -= length * q[i], next += r[i] * r[i];
    next = total(next);
    for (int i = 0; i < count; i++) p[i] = r[i] + next / norm * p[i];
    norm = next;
  }
  return norm + total(x[0]);
}

/* Heat in a bar that is cut into slabs: large halos, and no reduction. */
static double heat(void) {
  int width = 64, layer = width * width, count = 512 * layer / ranks;
  double *u = zeros(count + 2 * layer) + layer, *v = zeros(count + 2 * layer) + layer;
  for (int i = 0; i < count; i++) u[i] = i % 7;
  for (int step = 0; step < 20; step++) {
    double *old = u;
    exchange(u, count, layer);
    for (int i = 0; i < count; i++)
      v[i] = 0.4 * u[i] + 0.1 * (u[i - 1] + u[i + 1] + u[i - width] + u[i + width] + u[i - layer] + u[i + layer]);
    u = v, v = old;
  }
  return total(u[0]);
}

/* The edit distance of two strings, as a wavefront: ranks wait for the pipeline to fill. */
static double alignment(void) {
  enum { LENGTH = 8192, BLOCK = 128 };
  int columns = LENGTH / ranks, first = rank * columns, edge[BLOCK], *row = malloc((columns + 1) * sizeof(int));
  for (int j = 0; j <= columns; j++) row[j] = first + j;
  for (int top = 0; top < LENGTH; top += BLOCK) {
    for (int i = 0; i < BLOCK; i++) edge[i] = top + i + 1;
    MPI_Recv(edge, BLOCK, MPI_INT, neighbour(-1), 0, WORLD, MPI_STATUS_IGNORE);
    for (int i = 0; i < BLOCK; i++) {
      int diagonal = row[0];
      row[0] = edge[i];
      for (int j = 1; j <= columns; j++) {
        int changed = diagonal + ((top + i) * 7 % 5 != (first + j) % 4);
        int skipped = 1 + (row[j] < row[j - 1] ? row[j] : row[j - 1]);
        diagonal = row[j];
        row[j] = changed < skipped ? changed : skipped;
      }
      edge[i] = row[columns];
    }
    MPI_Send(edge, BLOCK, MPI_INT, neighbour(1), 0, WORLD);
  }
  return total(rank == ranks - 1 ? row[columns] : 0);
}

/* Bodies on a line, whose forces are summed over a triangle of pairs: a steady imbalance. */
static double bodies(void) {
  int count = 4096, share = count / ranks;
  double *x = zeros(count), *own = zeros(count), *force = zeros(count);
  for (int i = 0; i < count; i++) x[i] = i + sin(i);
  for (int step = 0; step < 4; step++) {
    memset(own, 0, count * sizeof(double));
    for (int i = rank * share; i < (rank + 1) * share; i++)
      for (int j = 0; j < i; j++) {
        double gap = x[j] - x[i], soft = gap * gap + 1, pull = gap / (soft * sqrt(soft));
        own[i] += pull, own[j] -= pull;
      }
    MPI_Allreduce(own, force, count, MPI_DOUBLE, MPI_SUM, WORLD);
    for (int i = 0; i < count; i++) x[i] += 0.01 * force[i];
  }
  return x[0];
}

int main(int argc, char **argv) {
  const char *names[] = {"poisson", "heat", "alignment", "bodies"};
  double (*solvers[])(void) = {poisson, heat, alignment, bodies};
  MPI_Init(&argc, &argv);
  MPI_Comm_rank(WORLD, &rank);
  MPI_Comm_size(WORLD, &ranks);
  for (int i = 0; i < 4; i++) {
    if (strcmp(argv[1], names[i])) continue;
    double answer = solvers[i]();
    if (rank == 0) printf("%s: %g\n", names[i], answer);
  }
  return MPI_Finalize();
}
