/* Requests that are counted as they are started, and a wait whose statuses are read. */
#include "../common.h"

int main(void) {
  start();
  double a[400], b[400], c[400];
  fill(a, 400), fill(b, 400), fill(c, 400);
  MPI_Request requests[2];
  MPI_Status statuses[2];
  int count = 0;
  if (rank > 0) MPI_Irecv(b, 400, MPI_DOUBLE, up, MPI_ANY_TAG, WORLD, &requests[count++]);
  if (rank < size - 1) MPI_Isend(a, 400, MPI_DOUBLE, down, 7, WORLD, &requests[count++]);
  // Both must be over.
  MPI_Waitall(count, requests, statuses); // expect patch
  for (int i = 0; i < 400; i++) c[i] = sqrt(fabs(c[i]));
  if (rank > 0) c[0] = statuses[0].MPI_TAG;
  show(a, sizeof a), show(b, sizeof b), show(c, sizeof c);
  return MPI_Finalize();
}
