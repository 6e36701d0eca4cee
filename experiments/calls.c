/* Prints the nanoseconds of one MPI call on one rank: the best of many batches, for each of three loops. */
#include <mpi.h>
#include <stdio.h>

enum { BATCHES = 100, ROUNDS = 1000 };

int main(int argc, char **argv) {
  double out = 1, in;
  MPI_Request requests[2];
  MPI_Init(&argc, &argv);
  for (int loop = 0; loop < 3; loop++) {
    double best = 1;
    for (int batch = 0; batch < BATCHES; batch++) {
      double start = MPI_Wtime();
      for (int round = 0; round < ROUNDS; round++) {
        /* Work between calls makes the profiler time a stretch, which is its dearest path. */
        if (loop == 2)
          for (int i = 0; i < 1000; i++) *(volatile double *)&out = out * 0.999 + 0.001;
        if (loop != 1) {
          MPI_Allreduce(&out, &in, 1, MPI_DOUBLE, MPI_SUM, MPI_COMM_WORLD);
          continue;
        }
        MPI_Irecv(&in, 1, MPI_DOUBLE, 0, 0, MPI_COMM_WORLD, &requests[0]);
        MPI_Isend(&out, 1, MPI_DOUBLE, 0, 0, MPI_COMM_WORLD, &requests[1]);
        MPI_Waitall(2, requests, MPI_STATUSES_IGNORE);
      }
      double each = (MPI_Wtime() - start) / ROUNDS / (loop == 1 ? 3 : 1);
      if (each < best) best = each;
    }
    printf("ns %.1f\n", 1e9 * best);
  }
  MPI_Finalize();
}
