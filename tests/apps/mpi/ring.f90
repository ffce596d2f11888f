! As ring.c.
program ring
  use mpi_f08
  implicit none
  integer :: rank, ranks, i, total, outbox(3) = 0, inbox(3)
  call MPI_Init()
  call MPI_Comm_rank(MPI_COMM_WORLD, rank)
  call MPI_Comm_size(MPI_COMM_WORLD, ranks)
  do i = 1, 10
    call MPI_Sendrecv(outbox, 3, MPI_INTEGER, mod(rank + 1, ranks), 0, inbox, 3, MPI_INTEGER, &
                      MPI_ANY_SOURCE, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE)
  end do
  call MPI_Allreduce(ranks, total, 1, MPI_INTEGER, MPI_SUM, MPI_COMM_WORLD)
  if (rank == 0) print '(a, i0)', 'sum ', total
  call MPI_Finalize()
end program
