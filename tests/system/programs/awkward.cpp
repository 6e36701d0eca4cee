// What could go wrong for a library between a program and its MPI. Prints "well" if nothing has.
#define OMPI_SKIP_MPICXX
#include <mpi.h>
#include <sys/wait.h>
#include <unistd.h>

#include <cerrno>
#include <cfenv>
#include <cstdio>
#include <cstdlib>
#include <thread>
#include <vector>

static int barriers_seen;

// As another profiling tool would.
extern "C" int MPI_Barrier(MPI_Comm comm) {
  barriers_seen++;
  return PMPI_Barrier(comm);
}

static void throw_error(MPI_Comm *, int *code, ...) { throw *code; }

static void exchange(int tag) {
  int out[2] = {}, in[2];
  for (int i = 0; i < 500; i++)
    MPI_Sendrecv(out, 2, MPI_INT, 0, tag, in, 2, MPI_INT, 0, tag, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
}

int main(int argc, char **argv) {
  int level, faults = 0;
  MPI_Init_thread(&argc, &argv, MPI_THREAD_MULTIPLE, &level);
  std::vector<std::thread> threads;
  for (int tag = 0; tag < 4; tag++) threads.emplace_back(exchange, tag);
  for (auto &thread : threads) thread.join();

  // Each of these barriers ends a window, and some save the record.
  for (int i = 0; i < 6; i++) {
    usleep(110000);
    std::feclearexcept(FE_ALL_EXCEPT);
    errno = EDOM;
    MPI_Barrier(MPI_COMM_WORLD);
    faults += errno != EDOM || std::fetestexcept(FE_ALL_EXCEPT);
  }

  MPI_Errhandler handler;
  MPI_Comm_create_errhandler(throw_error, &handler);
  MPI_Comm_set_errhandler(MPI_COMM_WORLD, handler);
  try {
    MPI_Send(&level, 1, MPI_INT, 99, 0, MPI_COMM_WORLD);
    faults++;
  } catch (int) {
  }
  MPI_Bcast(&level, 1, MPI_INT, 0, MPI_COMM_WORLD);
  if (fork() == 0) std::exit(0);
  wait(nullptr);
  MPI_Barrier(MPI_COMM_WORLD);
  std::puts(faults == 0 && barriers_seen == 7 ? "well" : "broken");
  MPI_Finalize();
}
