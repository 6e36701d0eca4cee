// Vectors, a reference to one, and a namespace.
#include <mpi.h>
#include <vector>

namespace heat {
void step(std::vector<double> &u, int n, int up, int down) {
  std::vector<double> next(n + 2);
  MPI_Sendrecv(&u[1], 1, MPI_DOUBLE, up, 0, u.data() + n + 1, 1, MPI_DOUBLE, down, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE); // expect possible
  for (int i = 1; i <= n; ++i) next[i] = u[i + 1] - u[i];
  double &first = u[0];
  MPI_Recv(u.data(), 1, MPI_DOUBLE, up, 1, MPI_COMM_WORLD, MPI_STATUS_IGNORE); // expect refused: another name
  for (int i = 1; i <= n; ++i) next[i] += first;
  u.swap(next);
}
}
