/* Runs one section of HPC Challenge, whose own main runs them all. */
#include <hpcc.h>

int main(int argc, char **argv) {
  HPCC_Params params;
  MPI_Init(&argc, &argv);
  if (HPCC_Init(&params)) return 1;
  if (!strcmp(argv[1], "hpl")) HPL_main(argc, argv, &params.HPLrdata, &params.Failure);
  if (!strcmp(argv[1], "ptrans")) PTRANS(&params);
  if (!strcmp(argv[1], "fft")) HPCC_MPIFFT(&params);
  MPI_Finalize();
  return params.Failure;
}
