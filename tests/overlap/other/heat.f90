! Columns as halos, an early wait, and a call that is not in sight.
subroutine step(u, v, w, m, n, left, right)
  use mpi
  implicit none
  integer, intent(in) :: m, n, left, right
  real(8), dimension(0:m+1, 0:n+1) :: u, v
  real(8) :: w(m)
  integer :: i, j, ierr, request, status(MPI_STATUS_SIZE)

  call MPI_Sendrecv(u(1, 1), m, MPI_DOUBLE_PRECISION, left, 0, & ! expect possible
                    u(1:m, n+1), m, MPI_DOUBLE_PRECISION, right, 0, MPI_COMM_WORLD, status, ierr)
  do j = 1, n
    do i = 1, m
      v(i, j) = 0.25d0 * (u(i-1, j) + u(i+1, j) + u(i, j-1) + u(i, j+1))
    end do
  end do

  call mpi_irecv(w, m, MPI_DOUBLE_PRECISION, left, 1, MPI_COMM_WORLD, request, ierr)
  call mpi_wait(request, MPI_STATUS_IGNORE, ierr) ! expect possible: `w` is read
  u = v
  v(1:m, 0) = w

  CALL MPI_SEND(w, m, MPI_DOUBLE_PRECISION, right, 1, MPI_COMM_WORLD, ierr) ! expect refused: what `solve` does
  call solve(u)
end subroutine
