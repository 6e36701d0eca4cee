/* A function that does more than compute swaps the globals while the receive is under way. */
#include "../common.h"

static double *u, *v;

static void turn(void) {
  double *old = u;
  u = v;
  v = old;
  fflush(stdout);
}

int main(void) {
  start();
  u = calloc(400, sizeof *u), v = calloc(400, sizeof *v);
  double sum = 0;
  MPI_Request request;
  MPI_Irecv(u, 400, MPI_DOUBLE, MPI_PROC_NULL, 0, WORLD, &request);
  turn();
  MPI_Wait(&request, IGNORE); // expect refused: which transfers
  for (int i = 0; i < 400; i++) sum += v[i];
  show(&sum, sizeof sum);
  return MPI_Finalize();
}
