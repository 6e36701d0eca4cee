/* Statuses that are never read, set again first, or read only after the wait. */
#include "../common.h"

static MPI_Status unread[2];

int main(void) {
  start();
  double a[400], b[400], c[400];
  int count;
  fill(a, 400), fill(b, 400), fill(c, 400);
  MPI_Status status, counted;
  MPI_Sendrecv(a, 400, MPI_DOUBLE, down, 0, b, 400, MPI_DOUBLE, up, 0, WORLD, &unread[1]); // expect patch
  for (int i = 0; i < 400; i++) c[i] += a[i];
  c[0] = b[0];
  if (size > 1)
    MPI_Sendrecv(c, 400, MPI_DOUBLE, down, 0, b, 400, MPI_DOUBLE, up, 0, WORLD, &status); // expect patch
  for (int i = 0; i < 400; i++) a[i] += c[i];
  a[0] = b[0];
  MPI_Sendrecv(a, 400, MPI_DOUBLE, after, rank, b, 400, MPI_DOUBLE, (rank + size - 1) % size, MPI_ANY_TAG, WORLD, &status); // expect patch: `status` is read
  for (int i = 0; i < 400; i++) c[i] += a[i];
  c[0] = status.MPI_TAG + 9 * status.MPI_SOURCE;
  a[0] = b[0];
  MPI_Sendrecv(a, 300 + rank, MPI_DOUBLE, down, 0, b, 400, MPI_DOUBLE, up, 0, WORLD, &counted); // expect patch: MPI_Get_count
  for (int i = 0; i < 400; i++) c[i] += a[i];
  MPI_Get_count(&counted, MPI_DOUBLE, &count);
  MPI_Request pair[2];
  MPI_Irecv(b, 400, MPI_DOUBLE, before, 3, WORLD, &pair[0]);
  MPI_Isend(a, 400, MPI_DOUBLE, after, 3, WORLD, &pair[1]);
  MPI_Waitall(2, pair, unread); // expect patch
  for (int i = 0; i < 400; i++) c[i] += count;
  show(a, sizeof a), show(b, sizeof b), show(c, sizeof c);
  return MPI_Finalize();
}
