/* A solver's loop: work, a halo exchange and a reduction in each step. Options are NAME=NUMBER:
 *   steps, work (thousands of operations a step), halo (doubles), start (steps' worth of set-up),
 *   chunks (of input, which rank 0 works on and hands out before the loop),
 *   skew (percent more work on the last rank), heavy and every (so many steps' work on rank 0 every so
 *   many steps), phase (the step from which all ranks have twice the work), write (doubles a step, by
 *   MPI-IO), and slow (the step from which the last rank's work takes twice as long). */
#include <mpi.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static char **options;
static volatile double result;

static long option(const char *name, long usual) {
  size_t length = strlen(name);
  for (char **own = options; *own; own++)
    if (!strncmp(*own, name, length) && (*own)[length] == '=') return atol(*own + length + 1);
  return usual;
}

static void compute(long operations) {
  double x = result;
  for (long i = 0; i < operations; i++) x = x * 0.999999 + 1e-6;
  result = x;
}

int main(int argc, char **argv) {
  int rank, ranks;
  MPI_File file;
  MPI_Init(&argc, &argv);
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  MPI_Comm_size(MPI_COMM_WORLD, &ranks);
  options = argv + 1;
  long steps = option("steps", 100), work = 1000 * option("work", 1000), halo = option("halo", 1000);
  long heavy = option("heavy", 0), every = option("every", 10), write = option("write", 0);
  long phase = option("phase", steps), slow = rank == ranks - 1 ? option("slow", steps) : steps;
  double *out = calloc(halo + write, sizeof *out), *in = calloc(halo, sizeof *in), own = rank, sum = 0;
  if (rank == ranks - 1) work += work * option("skew", 0) / 100;
  if (write) MPI_File_open(MPI_COMM_WORLD, "steps.out", MPI_MODE_CREATE | MPI_MODE_WRONLY, MPI_INFO_NULL, &file);
  compute(work * option("start", 0));
  for (long chunk = option("chunks", 0); chunk > 0; chunk--) {
    if (rank == 0) compute(10 * work);
    MPI_Bcast(out, halo, MPI_DOUBLE, 0, MPI_COMM_WORLD);
  }
  for (long step = 0; step < steps; step++) {
    compute(work * (1 + (step >= phase) + (step >= slow) + (rank == 0 && step % every == every - 1) * heavy));
    for (int side = 1; side >= -1; side -= 2)
      MPI_Sendrecv(out, halo, MPI_DOUBLE, (rank + side + ranks) % ranks, 0, in, halo, MPI_DOUBLE,
                   (rank - side + ranks) % ranks, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
    MPI_Allreduce(&own, &sum, 1, MPI_DOUBLE, MPI_SUM, MPI_COMM_WORLD);
    if (write) {
      MPI_File_write_at(file, rank * write * sizeof *out, out, write, MPI_DOUBLE, MPI_STATUS_IGNORE);
      MPI_File_sync(file);
    }
  }
  if (write) MPI_File_close(&file);
  if (rank == 0) printf("done: %g\n", sum);
  MPI_Finalize();
}
