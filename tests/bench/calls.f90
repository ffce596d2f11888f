! As calls.c, through `use mpi`.
program calls
  use mpi
  implicit none
  integer, parameter :: repeats = 2000, rounds = 300
  integer :: comm, error, round, i, requests(2)
  double precision :: start, send = huge(0d0), exchange = huge(0d0), outbox = 0, inbox

  call MPI_Init(error)
  call MPI_Comm_dup(MPI_COMM_WORLD, comm, error)
  do round = 1, rounds
    start = MPI_Wtime()
    do i = 1, repeats
      call MPI_Send(outbox, 1, MPI_DOUBLE_PRECISION, MPI_PROC_NULL, 0, comm, error)
    end do
    send = min(send, 1d9 * (MPI_Wtime() - start) / repeats)
    start = MPI_Wtime()
    do i = 1, repeats
      call MPI_Irecv(inbox, 1, MPI_DOUBLE_PRECISION, 0, 0, comm, requests(1), error)
      call MPI_Isend(outbox, 1, MPI_DOUBLE_PRECISION, 0, 0, comm, requests(2), error)
      call MPI_Waitall(2, requests, MPI_STATUSES_IGNORE, error)
    end do
    exchange = min(exchange, 1d9 * (MPI_Wtime() - start) / (3 * repeats))
  end do
  print *, 'nanoseconds', send, exchange
  call MPI_Finalize(error)
end program
