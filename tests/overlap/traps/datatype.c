/* A datatype reaches from one array into another. */
#include "../common.h"

int main(void) {
  start();
  double a[400], b[400], c[400];
  fill(a, 400), fill(b, 400), fill(c, 400);
  MPI_Datatype far;
  MPI_Aint distance = (char *)c - (char *)b;
  MPI_Type_create_hindexed_block(1, 400, &distance, MPI_DOUBLE, &far);
  MPI_Type_commit(&far);
  MPI_Sendrecv(a, 400, MPI_DOUBLE, after, 0, b, 1, far, before, 0, WORLD, IGNORE); // expect refused: datatype
  for (int i = 0; i < 400; i++) c[i] = sqrt(fabs(c[i]));
  show(a, sizeof a), show(b, sizeof b), show(c, sizeof c);
  return MPI_Finalize();
}
