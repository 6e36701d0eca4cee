! Makes a known number of calls on two ranks, through the binding that BINDING names: 77, 90 or 2008.
program calls
#if BINDING == 2008
  use mpi_f08
  implicit none
  type(MPI_Request) :: requests(2)
  type(MPI_File) :: file
#elif BINDING == 90
  use mpi
  implicit none
  integer :: requests(2), file
#else
  implicit none
  include 'mpif.h'
  integer :: requests(2), file
#endif
  integer :: rank, other, error, i
  integer(kind=MPI_OFFSET_KIND) :: offset
  double precision :: mine(100), theirs(100)

  call MPI_Init(error)
  call MPI_Comm_rank(MPI_COMM_WORLD, rank, error)
  other = 1 - rank
  mine = rank + 1
  do i = 1, 10
    call MPI_Irecv(theirs, 25, MPI_DOUBLE_PRECISION, other, 0, MPI_COMM_WORLD, requests(1), error)
    call MPI_Isend(mine, 25, MPI_DOUBLE_PRECISION, other, 0, MPI_COMM_WORLD, requests(2), error)
    call MPI_Waitall(2, requests, MPI_STATUSES_IGNORE, error)
    call MPI_Allreduce(mine, theirs, 3, MPI_DOUBLE_PRECISION, MPI_SUM, MPI_COMM_WORLD, error)
  end do
  if (rank == 0) call MPI_Send(mine, 40, MPI_DOUBLE_PRECISION, 1, 1, MPI_COMM_WORLD, error)
  if (rank == 1) call MPI_Recv(theirs, 100, MPI_DOUBLE_PRECISION, 0, 1, MPI_COMM_WORLD, MPI_STATUS_IGNORE, error)
  call MPI_Alltoall(mine, 4, MPI_DOUBLE_PRECISION, theirs, 4, MPI_DOUBLE_PRECISION, MPI_COMM_WORLD, error)
  call MPI_Barrier(MPI_COMM_WORLD, error)
  offset = 800 * rank
  call MPI_File_open(MPI_COMM_WORLD, 'data', MPI_MODE_CREATE + MPI_MODE_WRONLY, MPI_INFO_NULL, file, error)
  call MPI_File_write_at_all(file, offset, mine, 100, MPI_DOUBLE_PRECISION, MPI_STATUS_IGNORE, error)
  call MPI_File_close(file, error)
  if (rank == 1) print '(a, f6.1)', 'sum', sum(theirs(1:40))
  call MPI_Finalize(error)
end program
