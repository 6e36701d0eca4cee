/* Error codes that are kept and checked, while errors are fatal. */
#include "../common.h"

static void die(int code) {
  fprintf(stderr, "error %d\n", code);
  exit(1);
}

int main(void) {
  start();
  double u[402], v[402], w[400];
  int i, k, errors = 0;
  fill(u, 402), fill(v, 402), fill(w, 400);
  int code = MPI_Sendrecv(&u[400], 1, MPI_DOUBLE, down, 0, u, 1, MPI_DOUBLE, up, 0, WORLD, IGNORE); // expect patch
  if (code != MPI_SUCCESS) die(code);
  if (up != MPI_PROC_NULL) {
    code = MPI_Send(&u[1], 1, MPI_DOUBLE, up, 1, WORLD); // expect patch
    if (code) return code;
  }
  if (MPI_Recv(&u[401], 1, MPI_DOUBLE, down, 1, WORLD, IGNORE)) // expect patch
    die(1);
  for (i = 1; i <= 400; i++) {
    k = i - 1;
    v[i] = u[k] + u[k + 2];
  }
  u[0] = v[0] = 0;
  if (size > 1)
    if ((code = MPI_Sendrecv(v, 400, MPI_DOUBLE, after, 2, u, 400, MPI_DOUBLE, before, 2, WORLD, IGNORE)) != MPI_SUCCESS) // expect patch
      die(code);
  for (i = 0; i < 400; i++) w[i] += v[i];
  u[0] += 1;
  MPI_Request pair[2];
  errors += MPI_Irecv(v, 400, MPI_DOUBLE, before, 3, WORLD, &pair[0]);
  errors += MPI_Isend(u, 400, MPI_DOUBLE, after, 3, WORLD, &pair[1]);
  errors += MPI_Waitall(2, pair, MPI_STATUSES_IGNORE); // expect patch: `errors` is read
  for (i = 0; i < 400; i++) w[i] *= u[i];
  w[0] = errors + code;
  show(u, sizeof u), show(v, sizeof v), show(w, sizeof w);
  return MPI_Finalize();
}
