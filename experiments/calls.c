/* Prints the nanoseconds of one MPI call on one rank: the best of many batches, for each of three loops. */
#include <mpi.h>
#include <stdio.h>
#include <time.h>

enum { BATCHES = 100, ROUNDS = 1000 };

static double now(void) {
  struct timespec time;
  clock_gettime(CLOCK_MONOTONIC, &time);
  return time.tv_sec + 1e-9 * time.tv_nsec;
}

int main(int argc, char **argv) {
  double out = 1, in;
  MPI_Request requests[2];
  MPI_Init(&argc, &argv);
  for (int loop = 0; loop < 3; loop++) {
    double best = 1;
    for (int batch = 0; batch < BATCHES; batch++) {
      double start = now();
      for (int round = 0; round < ROUNDS; round++) {
        /* Work between calls makes the profiler time a stretch, which is its dearest path. */
        if (loop == 2) {
          double began = now(), ended;
          while ((ended = now()) < began + 2e-6) continue;
          start += ended - began;
        }
        if (loop != 1) {
          MPI_Allreduce(&out, &in, 1, MPI_DOUBLE, MPI_SUM, MPI_COMM_WORLD);
          continue;
        }
        MPI_Irecv(&in, 1, MPI_DOUBLE, 0, 0, MPI_COMM_WORLD, &requests[0]);
        MPI_Isend(&out, 1, MPI_DOUBLE, 0, 0, MPI_COMM_WORLD, &requests[1]);
        MPI_Waitall(2, requests, MPI_STATUSES_IGNORE);
      }
      double each = (now() - start) / ROUNDS / (loop == 1 ? 3 : 1);
      if (each < best) best = each;
    }
    printf("ns %.1f\n", 1e9 * best);
  }
  MPI_Finalize();
}
